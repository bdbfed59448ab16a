#include "dataflow/runtime/operator_chain.h"

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "base/scheduler.h"
#include "dataflow/runtime/fan_out.h"
#include "dataflow/runtime/partitioned_stage.h"
#include "dataflow/runtime/reorder_buffer.h"
#include "dataflow/runtime/stage_input.h"

namespace headrace::dataflow {
namespace {

using kernel::Batch;
using SplitsOf = std::function<std::vector<kernel::Split>(const Chain&)>;

/// A few parts for each thread even out their ends.
constexpr size_t kPartsPerThread = 2;

void RunOnAllCores(const std::vector<Chain>& chains, const SplitsOf& splits_of,
                   const kernel::SinkFactory& sinks) {
  std::vector<std::pair<const Chain*, std::vector<kernel::Split>>> parts;
  for (const Chain& chain : chains) {
    std::vector<kernel::Split> splits = splits_of(chain);
    const size_t first = parts.size();
    const size_t count = std::min(splits.size(), kPartsPerThread * ThreadCount());
    parts.resize(first + count, {&chain, {}});
    for (size_t i = 0; i < splits.size(); ++i)
      parts[first + i * count / splits.size()].second.push_back(std::move(splits[i]));
  }
  ParallelFor(parts.size(), [&](size_t part) {
    const auto& [chain, splits] = parts[part];
    const SinkPtr sink = Before(chain->steps, sinks(part));
    for (const kernel::Split& split : splits) Drain(split, *sink, {});
    sink->Finish();
  });
}

}  // namespace

void OperatorChain::Check(const StreamPlan& plan) {
  if (plan.is_complete) throw Unsupported("complete mode in real time").Hint("use update mode");
  bool chained = IsChained(*plan.root, true);
  for (const StreamPlan::Stage& stage : plan.stages) {
    for (const kernel::RelPtr& input : stage.inputs) chained &= IsChained(*input, true);
  }
  if (!chained) throw Unsupported("a subquery in real time").Hint("write it as a join");
}

OperatorChain::OperatorChain(ResidentPlan& resident, const kernel::RunContext& context)
    : query_time_micros(context.query_time_micros), resident_(resident) {
  const StreamPlan& plan = resident.plan;
  const auto connect = [&](const kernel::Rel& rel, const std::function<SinkPtr()>& make_sink) {
    for (const Chain& chain : chains_[&rel] = *ChainsOf(rel, context, &resident.lookups)) {
      std::unique_ptr<FanOut>& fan = fans_[chain.source];
      if (!fan) fan = std::make_unique<FanOut>();
      fan->Add(chain, make_sink());
    }
  };
  for (const StreamPlan::Stage& stage : plan.stages) {
    FanOut& out = *(fans_[stage.output.get()] = std::make_unique<FanOut>(*stage.output));
    for (size_t i = 0; i < stage.inputs.size(); ++i)
      connect(*stage.inputs[i], [&] { return InlineInput(stage, i, out); });
  }
  const kernel::SinkFactory writing = kernel::CallbackSinks([this](Batch& batch) { Write(batch); });
  connect(*plan.root, [&] { return writing(0); });
}

OperatorChain::~OperatorChain() = default;

std::vector<size_t> OperatorChain::ColumnsOf(const kernel::Source* source) const {
  return fans_.at(source)->columns();
}

kernel::BatchSink& OperatorChain::From(const kernel::Source* source) { return *fans_.at(source); }

void OperatorChain::PushBacklog(const kernel::Source* source, std::vector<Batch> batches,
                                state::Budget& budget) {
  const RealTimeScope real_time;
  const std::vector<size_t> columns = ColumnsOf(source);
  std::map<const kernel::Source*, kernel::TablePtr> tables = {
      {source, kernel::MemoryTable(std::move(batches), /*split_batches=*/1)}};
  const auto has_rows = [&](const Chain& chain) { return tables.contains(chain.source); };
  const SplitsOf splits_of = [&](const Chain& chain) {
    kernel::ScanRequest request = chain.request;
    if (chain.source == source) {
      for (size_t& column : request.columns)
        column = std::ranges::find(columns, column) - columns.begin();
    }
    return has_rows(chain) ? tables.at(chain.source)->Splits(request)
                           : std::vector<kernel::Split>();
  };
  for (size_t number = 0; const StreamPlan::Stage& stage : resident_.plan.stages) {
    state::Store& store = resident_.StoreOf(number++);
    if (std::ranges::none_of(stage.inputs, [&](const kernel::RelPtr& input) {
          return std::ranges::any_of(chains_.at(input.get()), has_rows);
        }))
      continue;
    const auto out =
        std::make_shared<state::Spool>(kernel::FieldTypes(stage.output->schema()), budget);
    // A stop waits for these rows, so that the last commit can hold them.
    PartitionedStage run(stage, store, budget, *out, /*stop=*/{});
    for (size_t i = 0; i < stage.inputs.size(); ++i) {
      RunOnAllCores(chains_.at(stage.inputs[i].get()), splits_of,
                    [&](size_t part) { return run.Input(i, part); });
    }
    run.EndRound();
    tables[stage.output.get()] = out;
  }
  ReorderBuffer ordered([this](Batch& batch) { Write(batch); });
  RunOnAllCores(chains_.at(resident_.plan.root.get()), splits_of,
                std::bind_front(&ReorderBuffer::Sink, &ordered));
}

void OperatorChain::Write(Batch& batch) {
  if (write_micros == 0) write_micros = NowMicros();
  writer->Push(batch);
}

}  // namespace headrace::dataflow
