#pragma once

#include <atomic>

#include "dataflow/runtime/resident_plan.h"

namespace headrace::dataflow {

/// Runs a streaming query an epoch at a time: Next, Run, Save, and then the caller commits. After a
/// throw it is to be dropped.
class EpochRun {
 public:
  EpochRun(StreamSetup setup, StreamState start);

  const StreamPlan& plan() const { return resident_.plan; }
  /// The number of the epoch that is to be saved next.
  int64_t epoch() const { return resident_.state.epoch; }

  /// Fixes the input of an epoch, unless there is nothing to do. The input is of what the sources
  /// held when they were last looked at; with `look`, one that has no more is looked at again.
  std::optional<kernel::RunContext> Next(bool look);
  void Run(kernel::RunContext context, const kernel::SinkFactory& sinks);
  /// Gives `sink` all the rows, in order, and finishes it.
  void Run(kernel::RunContext context, kernel::BatchSink& sink);
  /// In place of Run, for a caller that computes the epoch itself: sets the operators' clocks, and
  /// leaves in `context` the tables as their sources gave them.
  void HandOver(kernel::RunContext& context);
  /// Writes the state that changed.
  StreamState Save();
  /// Of the epoch that was saved last, and is now committed.
  EpochReport Report();

 private:
  struct Input {
    std::string key;
    const StreamSource* source;
    std::unique_ptr<StreamCursor> cursor;
    std::atomic<int64_t> rows = 0;
  };

  std::optional<Slice> NextOf(Input& input, bool look);
  bool RunStages(kernel::RunContext& context, const kernel::SinkFactory& sinks);

  StreamSetup setup_;
  ResidentPlan resident_;
  std::deque<Input> inputs_;
  bool has_looked_ = false;
  EpochReport report_;
};

}  // namespace headrace::dataflow
