#pragma once

#include "dataflow/operators/stateful/partial_aggregation.h"
#include "dataflow/plan/stream_plan.h"
#include "state/exchange.h"
#include "state/spool.h"
#include "state/store.h"

namespace headrace::dataflow {

/// One epoch of a stage on all cores. Its input is exchanged by key group, each group is worked on
/// by one thread, and the output has the groups in order. So it does not depend on the number of
/// threads.
class PartitionedStage {
 public:
  PartitionedStage(const StreamPlan::Stage& stage, state::Store& store, state::Budget& budget,
                   state::Spool& out, std::stop_token stop);
  ~PartitionedStage();

  /// Takes a part of one input. Threads may write parts at once.
  SinkPtr Input(size_t input, size_t part);
  /// Works off the rows so far if the operator allows it, which bounds the room that they take.
  void EndRound();
  /// Works off the rest, and advances the operator.
  void Finish() { Drain(/*is_final=*/true); }

 private:
  struct Instance;

  /// What the work on a group may take beyond the budget of the state.
  int64_t WorkingBytes(size_t group) const;
  void Drain(bool is_final);
  std::unique_ptr<Instance> TakeInstance();

  const StreamPlan::Stage& stage_;
  /// The operator, if it is such; the last exchange then has its partial rows.
  const TakesPartialRows* aggregate_;
  state::Store& store_;
  state::Budget& budget_;
  state::Spool& out_;
  std::stop_token stop_;
  std::vector<std::unique_ptr<state::Exchange>> exchanges_;
  size_t rounds_ = 0;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Instance>> idle_;
};

}  // namespace headrace::dataflow
