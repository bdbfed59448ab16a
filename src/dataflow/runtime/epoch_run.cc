#include "dataflow/runtime/epoch_run.h"

#include "base/error.h"
#include "base/query_clock.h"
#include "dataflow/backlog.h"
#include "dataflow/reported_offsets.h"
#include "dataflow/runtime/counted.h"
#include "dataflow/runtime/epoch.h"
#include "dataflow/runtime/stages.h"

namespace headrace::dataflow {

EpochRun::EpochRun(StreamSetup setup, StreamState start)
    : setup_(std::move(setup)), resident_(setup_, std::move(start)) {
  for (const StreamInput& input : setup_.inputs) inputs_.emplace_back(input.key, input.source);
}

std::optional<Slice> EpochRun::NextOf(Input& input, bool look) {
  if (input.cursor) {
    std::optional<Slice> slice = input.cursor->Next();
    if (slice || !look) return slice;
    if (input.cursor->Refresh()) return input.cursor->Next();
  }
  input.cursor = input.source->Open(resident_.state.PositionOf(input.key),
                                    SourceFolder(setup_.folder, input.key));
  return input.cursor->Next();
}

std::optional<kernel::RunContext> EpochRun::Next(bool look) {
  EpochReport report{.previous_micros = report_.start_micros, .start_micros = NowMicros()};
  // A timer counts once for each look, so that one that sets itself again cannot hold a run up.
  const bool looks = !std::exchange(has_looked_, true) || look;
  bool has_work =
      resident_.IsBehindWatermark() || (looks && resident_.HasTimerBy(QueryMicros() / 1000));
  has_work |= std::exchange(resident_.is_converted, false);
  std::map<const kernel::Source*, kernel::TablePtr> slices;
  auto& positions = resident_.state.positions;
  std::vector<std::optional<Slice>> taken;
  for (Input& input : inputs_) {
    const std::string start = positions.contains(input.key) ? positions[input.key].json : "";
    // Of the sources that are alike and have come equally far, the first reads for all.
    size_t first = 0;
    while (first < taken.size() &&
           !(report.sources[first].start == start && input.source->IsLike(*inputs_[first].source)))
      ++first;
    if (first < taken.size()) input.cursor.reset();
    const std::optional<Slice> slice = first < taken.size() ? taken[first] : NextOf(input, look);
    taken.push_back(slice);
    report.sources.push_back({input.source->Describe(), start, slice ? slice->end.json : start});
    if (const auto* cursor = dynamic_cast<const ReportsOutstanding*>(inputs_[first].cursor.get()))
      report.sources.back().outstanding = cursor->Outstanding();
    slices[input.source] =
        std::make_shared<Counted>(slice ? slice->rows : kernel::MemoryTable({}), input.rows);
    if (slice) positions[input.key] = slice->end;
    has_work |= slice.has_value();
  }
  if (!has_work) return std::nullopt;
  kernel::RunContext context = kernel::RunContext::For(*setup_.query, setup_.stop);
  context.tables.merge(slices);
  report.fixed_micros = NowMicros();
  report_ = std::move(report);
  return context;
}

bool EpochRun::RunStages(kernel::RunContext& context, const kernel::SinkFactory& sinks) {
  resident_.Start(context.query_time_micros, /*real_time=*/false);
  return dataflow::RunStages(setup_, resident_, context, sinks);
}

void EpochRun::Run(kernel::RunContext context, const kernel::SinkFactory& sinks) {
  if (!RunStages(context, sinks)) RunEpoch(setup_.engine, plan().root, context, sinks);
}

void EpochRun::Run(kernel::RunContext context, kernel::BatchSink& sink) {
  const auto push = [&](kernel::Batch& batch) { sink.Push(batch); };
  if (!RunStages(context, kernel::CallbackSinks(push)))
    RunInOrder(setup_.engine, plan().root, context, resident_.lookups, push);
  sink.Finish();
}

void EpochRun::HandOver(kernel::RunContext& context) {
  resident_.Start(context.query_time_micros, /*real_time=*/false);
  for (const Input& input : inputs_) {
    kernel::TablePtr& table = context.tables.at(input.source);
    table = dynamic_cast<const Counted&>(*table).rows();
  }
}

StreamState EpochRun::Save() {
  report_.written_micros = NowMicros();
  resident_.MoveWatermark();
  resident_.Save(report_, /*gradually=*/false)();
  return resident_.state;
}

EpochReport EpochRun::Report() {
  report_.end_micros = NowMicros();
  for (size_t i = 0; i < inputs_.size(); ++i) {
    EpochReport::Source& source = report_.sources[i];
    source.rows = inputs_[i].rows.exchange(0);
    source.start = ReportedOffsets(*inputs_[i].source, source.start);
    source.end = ReportedOffsets(*inputs_[i].source, source.end);
  }
  return report_;
}

}  // namespace headrace::dataflow
