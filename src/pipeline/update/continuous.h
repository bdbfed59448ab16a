#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>

#include "pipeline/update/flow_run.h"
#include "pipeline/update/upkeep.h"

namespace headrace::pipeline {

/// Keeps flows up to date, each in a task of its own.
class Continuous {
 public:
  Continuous(const Shared& shared, AutoVacuum& vacuum, const std::shared_ptr<Graph>& graph,
             const std::vector<Flow*>& flows);

  using Visit = std::function<void(Flow&)>;
  /// The result keeps its graph alive.
  using Replan = std::function<std::shared_ptr<Dataset>(const Dataset&)>;

  /// Calls `visit` for each flow, once those upstream of it have caught up or the pass has stopped.
  /// Returns when `stop` or Stop has made all the calls return. Neither function may throw.
  void Run(const Visit& visit, const Replan& replan, const std::stop_token& stop);
  void Stop() { stop_.request_stop(); }
  /// Ends the calls for the flows into `table`, and then visits those of the table that `replan`
  /// gives in its place. Null stops the pass.
  void Interrupt(const Dataset& table) { tables_.at(table.name).stop.request_stop(); }
  std::stop_token token(const Flow& flow) const {
    return tables_.at(flow.target.name).stop.get_token();
  }

  /// One attempt, for `visit`. It ends by a throw or by the stop, or for a ONCE flow when it is
  /// done.
  void Follow(Flow& flow);
  /// How often the flow has committed or found nothing to do.
  int64_t StepsOf(const Flow& flow);

 private:
  using Clock = std::chrono::steady_clock;
  struct State {
    int64_t steps = 0;
    int64_t commits = 0;
    Clock::time_point cleaned_up = Clock::now();
  };

  struct Table {
    std::shared_ptr<Dataset> dataset;
    std::stop_source stop;
  };

  void FollowTable(Table& table, const Visit& visit, const Replan& replan);
  void AwaitUpstream(const Flow& flow);
  /// Returns false at once if a source cannot be read so.
  bool FollowInRealTime(Flow& flow);
  void FollowStream(Flow& flow);
  void FollowBatch(Flow& flow);
  /// Calls `step` until the stop, at the flow's pace. It says whether it found work.
  void Repeat(const Flow& flow, const std::function<bool()>& step);
  void Stepped(const Flow& flow, bool committed);
  void CleanUpIfDue(FlowRun& run);
  void RunMaintenance();

  Shared shared_;
  AutoVacuum& vacuum_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<catalog::TableName, Table> tables_;
  std::map<catalog::TableName, State> states_;  // By flow.
};

}  // namespace headrace::pipeline
