#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "base/scheduler.h"
#include "pipeline/definition.h"
#include "pipeline/update/event.h"

namespace headrace::pipeline {

/// Writes the events of one update to the pipeline's event log, a few at a time. Safe to share
/// among threads.
///
/// An event that tells of a commit is also in that commit's manifest, and the log records which
/// manifests it has taken. So a crash can lose the other events, but never counts of rows.
class EventLog {
 public:
  EventLog(warehouse::Warehouse& warehouse, const Definition& definition, std::string pipeline_id);

  /// Gives `event` its id, its time and its origin.
  void Stamp(Event& event);

  void Add(Event event);
  /// Leaves it out if the update has had the same one.
  void AddWarning(Event event);
  /// For the event of manifest `number` of the checkpoint `key`.
  void AddCommitted(Event event, const std::string& key, int64_t number);

  /// The last manifest of `key` whose event has been added, or written; -1 for none.
  int64_t LastAdded(const std::string& key);
  int64_t LastWritten(const std::string& key);

  /// Writes all events that have been added.
  void Flush();
  /// Starts a flush in the background if it has been a while. A failure is left to the next flush.
  void FlushIfDue();
  void Compact(const std::stop_token& stop);

 private:
  /// Commits those of `events` that the log lacks.
  void Write(std::span<const Event> events, std::map<std::string, delta::AppVersion> numbers);

  const Definition& definition_;
  delta::LogPtr log_;  // Null for a standalone query, which has only hooks.
  std::string pipeline_id_;
  std::string update_id_;

  std::recursive_mutex mutex_;
  std::vector<Event> waiting_;
  std::map<std::string, delta::AppVersion> waiting_numbers_;
  std::set<size_t> warning_hashes_;
  int64_t last_micros_ = 0;
  std::chrono::steady_clock::time_point flushed_ = std::chrono::steady_clock::now();

  /// Held while the log is written, and taken before `mutex_`, so that no Add waits for a commit.
  std::mutex write_mutex_;
  int64_t written_count_ = 0;
  /// Under `mutex_`. It comes last, so that it ends before the other members go.
  std::optional<BackgroundTask> flushing_;
};

}  // namespace headrace::pipeline
