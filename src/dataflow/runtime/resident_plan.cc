#include "dataflow/runtime/resident_plan.h"

#include <algorithm>

#include "base/clock.h"
#include "dataflow/checkpoint/conversion.h"
#include "dataflow/checkpoint/matching.h"
#include "state/store.h"

namespace headrace::dataflow {

ResidentPlan::ResidentPlan(const StreamSetup& setup, StreamState start)
    : plan(setup.query, setup.mode), state(std::move(start)), lookups(setup.engine), setup_(setup) {
  if (setup.converts_state) is_converted = ConvertState(state, plan, setup.engine, setup.folder);
  state.marks = MarksAfter(state, setup.inputs);
  state.operators.resize(plan.stages.size());
  for (size_t i = 0; const StreamPlan::Stage& stage : plan.stages) {
    StreamState::Operator& op = state.operators[i];
    op.streams = StreamsInto(plan, i++, setup.inputs);
    op.traits = stage.traits;
    op.parts = stage.parts;
    op.filters = stage.filters;
  }
}

ResidentPlan::~ResidentPlan() = default;

bool ResidentPlan::IsBehindWatermark() const {
  return plan.needs_watermark && state.watermark_millis > state.last_watermark_millis;
}

bool ResidentPlan::HasTimerBy(int64_t millis) const {
  return std::ranges::any_of(state.operators, [&](const StreamState::Operator& op) {
    return op.first_timer_millis <= millis;
  });
}

void ResidentPlan::Restore() {
  for (size_t i = stores_.size(); i < plan.stages.size(); ++i) {
    const StreamPlan::Stage& stage = plan.stages[i];
    state::Journal::Setup journal{setup_.engine, StateFolder(setup_.folder, i),
                                  state.operators[i].files, state.epoch};
    stores_.push_back(
        std::make_unique<state::Store>(std::move(journal), setup_.budget, stage.key.is_tagged));
    stage.op->store = &stores_.back()->whole();
  }
}

std::vector<int64_t> ResidentPlan::WatermarksAt(int64_t millis) const {
  std::vector<std::optional<int64_t>> after;
  std::vector<int64_t> before;
  for (const StreamPlan::Stage& stage : plan.stages) {
    std::optional<int64_t> least;
    if (stage.feed.from_observer) least = millis;
    for (const size_t below : stage.feed.from_stages) {
      if (after[below]) least = std::min(*after[below], least.value_or(INT64_MAX));
    }
    before.push_back(least.value_or(0));
    after.push_back(least ? std::optional(stage.op->WatermarkAfter(*least)) : std::nullopt);
  }
  return before;
}

void ResidentPlan::Start(int64_t query_time_micros, bool real_time) {
  const bool is_first = stores_.empty();
  Restore();
  for (const auto& store : stores_) {
    // Most updates have one epoch, unless a move of the watermark brings a second.
    store->SetKeepsGroups(!is_first || plan.needs_watermark);
    // A row in real time is not to wait for a file.
    if (real_time && is_first) store->Load();
  }
  const std::vector<int64_t> late = WatermarksAt(state.last_watermark_millis);
  const std::vector<int64_t> now = WatermarksAt(state.watermark_millis);
  for (size_t i = 0; i < plan.stages.size(); ++i) {
    plan.stages[i].op->clocks = {late[i], now[i], real_time ? NowMicros() : query_time_micros,
                                 query_time_micros, real_time};
  }
}

void ResidentPlan::MoveWatermark() {
  state.last_watermark_millis = state.watermark_millis;
  std::vector<int64_t> all;
  for (const EventTimes& times : plan.event_times) all.push_back(times.watermark_millis());
  if (all.empty()) return;
  const int64_t combined =
      setup_.takes_greatest_watermark ? std::ranges::max(all) : std::ranges::min(all);
  state.watermark_millis = std::max(state.watermark_millis, combined);
}

void ResidentPlan::WriteAhead(const std::function<void()>& pause) {
  for (size_t i = 0; i < stores_.size(); ++i) {
    int64_t& updated = plan.stages[i].op->counts.updated;
    updated = std::max(updated, stores_[i]->changed());
    stores_[i]->WriteAhead(pause);
  }
}

std::function<void()> ResidentPlan::Save(EpochReport& report, bool gradually) {
  report.epoch = state.epoch++;
  if (!plan.event_times.empty()) report.watermark_millis = state.last_watermark_millis;
  for (EventTimes& times : plan.event_times) report.event_times.Add(times.Take());
  std::vector<std::function<void()>> writes;
  for (size_t i = 0; i < stores_.size(); ++i) {
    KeyedOperator& op = *plan.stages[i].op;
    state::Store& store = *stores_[i];
    KeyedOperator::Counts counts = std::exchange(op.counts, {});
    counts.updated = std::max(counts.updated, store.changed());
    report.operators.push_back({plan.stages[i].name, counts, store.size(), store.peak_bytes()});
    state.operators[i].first_timer_millis = op.HasTimers() ? op.store->earliest() : state::kNever;
    state::Saved saved = store.Save(gradually);
    state.operators[i].files = std::move(saved.files);
    writes.push_back(std::move(saved.write));
  }
  return [writes = std::move(writes)] {
    for (const auto& write : writes) write();
  };
}

}  // namespace headrace::dataflow
