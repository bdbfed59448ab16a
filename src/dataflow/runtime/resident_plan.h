#pragma once

#include "dataflow/checkpoint/stream_state.h"
#include "dataflow/operators/joins/lookup_join.h"
#include "dataflow/runtime/report.h"
#include "state/budget.h"

namespace headrace::state {
class Store;
}  // namespace headrace::state

namespace headrace::dataflow {

struct StreamSetup {
  const kernel::Engine& engine;
  /// Both as MatchStreams gave them.
  kernel::RelPtr query;
  std::vector<StreamInput> inputs;
  OutputMode mode = OutputMode::kTable;
  /// Where its sources and its state keep their files.
  std::string folder;
  state::Budget& budget;
  /// Whether the watermark is the greatest of several, and not the least.
  bool takes_greatest_watermark = false;
  std::stop_token stop;
  /// Whether state that an earlier query left is converted, where FitOf allows it.
  bool converts_state = false;
};

/// The operators of a running query, with their state and their watermark. One thread uses it at a
/// time. After a throw it is to be dropped.
class ResidentPlan {
 public:
  /// It reads no state before Start.
  ResidentPlan(const StreamSetup& setup, StreamState start);
  ~ResidentPlan();

  /// Whether an epoch without input would have work to do.
  bool IsBehindWatermark() const;
  bool HasTimerBy(int64_t millis) const;

  /// Sets the operators' clocks for an epoch, or for a tick.
  void Start(int64_t query_time_micros, bool real_time);
  /// After all operators have advanced: moves the watermark to where the rows since have led.
  void MoveWatermark();

  /// After Start.
  state::Store& StoreOf(size_t stage) { return *stores_[stage]; }

  /// As Store::WriteAhead, for a gradual Save.
  void WriteAhead(const std::function<void()>& pause);
  /// Ends the epoch. `state` is to be committed only once the result has been called.
  std::function<void()> Save(EpochReport& report, bool gradually);

  StreamPlan plan;
  StreamState state;
  LookupJoins lookups;
  /// Whether the state has been converted, and no epoch has stored that yet.
  bool is_converted = false;

 private:
  /// What each stage's input has when the query's watermark is `millis`.
  std::vector<int64_t> WatermarksAt(int64_t millis) const;
  void Restore();

  const StreamSetup& setup_;
  std::vector<std::unique_ptr<state::Store>> stores_;
};

}  // namespace headrace::dataflow
