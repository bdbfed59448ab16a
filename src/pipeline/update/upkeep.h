#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <stop_token>

#include "pipeline/graph/graph.h"

namespace headrace::pipeline {

/// Compacts the table if that is due, unless its properties forbid it.
void KeepCompact(const Dataset& table, const std::stop_token& stop);

/// Removes the files that have left a table longer ago than its retention, about once a day. It
/// keeps those that a flow of any pipeline in the warehouse has yet to read, for as long as the log
/// keeps their commits. Safe to share among threads. A failure is only a warning.
class AutoVacuum {
 public:
  explicit AutoVacuum(warehouse::Warehouse& warehouse) : warehouse_(warehouse) {}

  /// No flow may write to the table's helpers meanwhile, unless it holds the table's write mutex.
  void RunIfDue(const Dataset& table, const std::stop_token& stop);
  void RunIfDue(delta::Log& log, const std::stop_token& stop);

 private:
  using Clock = std::chrono::steady_clock;

  bool IsDue(const delta::Snapshot& table);
  /// The first version of the table whose commit some flow has not read.
  std::optional<int64_t> FirstUnread(const delta::Snapshot& table);

  warehouse::Warehouse& warehouse_;
  std::mutex mutex_;
  /// By root: before then, the table is not looked at.
  std::map<std::string, int64_t> due_millis_;
  /// By table id, as of `surveyed_`. Flows only move forward.
  std::map<std::string, int64_t> first_unread_;
  std::optional<Clock::time_point> surveyed_;
};

}  // namespace headrace::pipeline
