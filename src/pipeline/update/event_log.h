#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <set>
#include <vector>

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

  void Flush();
  /// Flushes if it has been a while. A failure is left to the next flush.
  void FlushIfDue();
  void Compact(const std::stop_token& stop);

 private:
  const Definition& definition_;
  delta::LogPtr log_;  // Null for a standalone query, which has only hooks.
  std::string pipeline_id_;
  std::string update_id_;

  std::recursive_mutex mutex_;
  std::vector<Event> waiting_;
  std::map<std::string, delta::AppVersion> waiting_numbers_;
  std::set<size_t> warning_hashes_;
  int64_t written_count_ = 0;
  int64_t last_micros_ = 0;
  std::chrono::steady_clock::time_point flushed_ = std::chrono::steady_clock::now();
};

}  // namespace headrace::pipeline
