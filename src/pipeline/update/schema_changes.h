#pragma once

#include <map>
#include <mutex>
#include <set>

#include "pipeline/update/flow_run.h"

namespace headrace::pipeline {

/// What an update does about changes of schema. Safe to share among threads.
class SchemaChanges {
 public:
  explicit SchemaChanges(const Shared& shared) : shared_(shared) {}

  /// Whether a flow that has ended with `error` is to be planned again, in this update.
  bool Restarts(const Flow& flow, const Error& error);

  /// Marks the tables of a new graph that such a restart is to refresh in full.
  void AddFullRefreshes(Graph& graph);

  /// Tells the event log and the summary of the planned tables whose columns change.
  void Report(const Graph& graph);

 private:
  Shared shared_;
  std::mutex mutex_;
  std::map<std::string, Schema> reported_;
  std::set<std::string> to_refresh_;
};

/// A property of a table: the least time between the full refreshes that a source may ask for.
inline constexpr const char* kAutoFullRefreshHours = "pipelines.autoFullRefresh.minIntervalHours";

/// Whether that property lets the stored table have one now.
bool IsRefreshDue(const Dataset& table);

/// Throws if a table that the flow reads whole has other columns than it was planned with.
void CheckTablesUnchanged(const Flow& flow);

}  // namespace headrace::pipeline
