#include "dataflow/runtime/stages.h"

#include <set>

#include "base/stop_scope.h"
#include "dataflow/runtime/counted.h"
#include "dataflow/runtime/epoch.h"
#include "dataflow/runtime/fan_out.h"
#include "dataflow/runtime/partitioned_stage.h"
#include "dataflow/runtime/stage_input.h"
#include "state/store.h"

namespace headrace::dataflow {
namespace {

const Counted* SoleSlice(const kernel::Rel& rel, const kernel::RunContext& context) {
  if (!IsChained(rel, /*with_lookups=*/false)) return nullptr;
  const kernel::Rel* leaf = &rel;
  while (leaf->inputs.size() == 1) leaf = leaf->inputs[0].get();
  const auto* scan = leaf->As<kernel::Scan>();
  const auto found = context.tables.find(scan ? scan->source.get() : nullptr);
  return found == context.tables.end() ? nullptr
                                       : dynamic_cast<const Counted*>(found->second.get());
}

/// About how many rows and entries the epoch has to work on.
int64_t EstimateWork(const StreamSetup& setup, ResidentPlan& resident,
                     const kernel::RunContext& context) {
  int64_t work = 0;
  for (const StreamInput& input : setup.inputs)
    work += context.tables.at(input.source)->EstimateRows();
  for (size_t i = 0; i < resident.plan.stages.size(); ++i) {
    const StreamPlan::Stage& stage = resident.plan.stages[i];
    const Clocks& clocks = stage.op->clocks;
    const int64_t time = stage.op->HasTimers() ? clocks.now_micros / 1000 : clocks.watermark_millis;
    state::Store& store = resident.StoreOf(i);
    work += stage.output->is_stream() ? store.EstimateDue(time) : store.size();
  }
  return work;
}

/// Whether memory has room for the key groups that have not been read. Only an exchange, which
/// takes a group at a time, can do without.
bool StateFits(const state::Budget& budget, ResidentPlan& resident) {
  int64_t unloaded_bytes = 0;
  for (size_t i = 0; i < resident.plan.stages.size(); ++i)
    unloaded_bytes += resident.StoreOf(i).unloaded_bytes();
  // A small store is not to pay for a large one.
  return unloaded_bytes <= std::max(budget.bytes_max - budget.bytes, budget.bytes_max / 16);
}

/// One epoch of a stage: on all cores, or on the calling thread and then straight into `out`.
struct StageRun {
  SinkPtr Input(size_t input, size_t part) const {
    return partitioned ? partitioned->Input(input, part) : InlineInput(stage, input, *out);
  }

  void Finish() const {
    if (partitioned) return partitioned->Finish();
    stage.op->Advance(*out);
    out->Finish();
  }

  const StreamPlan::Stage& stage;
  std::unique_ptr<PartitionedStage> partitioned;
  SinkPtr out;
};

/// Feeds the inputs of stages, which run in the order in which they were added.
class Feeder {
 public:
  Feeder(const StreamSetup& setup, LookupJoins& lookups, const kernel::RunContext& context)
      : setup_(setup), lookups_(lookups), context_(context) {}

  void Add(const StageRun& run) {
    for (size_t i = 0; const kernel::RelPtr& rel : run.stage.inputs)
      waiting_.push_back({&run, i++, rel, SoleSlice(*rel, context_)});
  }

  void Feed(const StageRun& run) {
    while (!waiting_.empty() && waiting_.front().run == &run)
      waiting_.front().slice ? FeedSlice() : FeedAlone();
  }

 private:
  /// One input of an operator.
  struct Input {
    const StageRun* run;
    size_t number;
    kernel::RelPtr rel;
    /// The slice that it reads row by row, if it reads nothing else.
    const Counted* slice;
  };

  static std::function<void()> RoundEnd(const std::vector<Input>& inputs) {
    if (!inputs[0].run->partitioned) return {};
    return [inputs] {
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (i == 0 || inputs[i].run != inputs[i - 1].run) inputs[i].run->partitioned->EndRound();
      }
    };
  }

  void FeedAlone() {
    const Input input = waiting_.front();
    waiting_.pop_front();
    const auto sinks = [&](size_t part) { return input.run->Input(input.number, part); };
    if (const auto chains = ChainsOf(*input.rel, context_, &lookups_))
      return RunParts(*chains, context_, sinks, RoundEnd({input}));
    const SinkPtr sink = sinks(0);
    kernel::RunOrdered(setup_.engine, input.rel, context_, [&](auto& batch) { sink->Push(batch); });
    sink->Finish();
  }

  /// Inputs that read the same slice are fed together, as in a join of two kinds of events from one
  /// topic. Within an epoch, an operator may take its inputs' rows in any mixture.
  void FeedSlice() {
    const kernel::TablePtr slice = waiting_.front().slice->rows();
    const auto reads_it = [&](const Input& it) { return it.slice && it.slice->rows() == slice; };
    std::vector<Input> inputs;
    std::ranges::copy_if(waiting_, std::back_inserter(inputs), reads_it);
    std::erase_if(waiting_, reads_it);

    kernel::TablePtr rows = slice;
    std::vector<Chain> branches;
    std::set<size_t> used;
    for (const Input& input : inputs) {
      const Chain& chain = branches.emplace_back(ChainsOf(*input.rel, context_).value().front());
      used.insert(chain.request.columns.begin(), chain.request.columns.end());
      rows = input.slice->Over(std::move(rows));
    }
    const Chain trunk{branches[0].source, {{used.begin(), used.end()}}};
    const auto sinks = [&](size_t part) {
      auto fan = std::make_unique<FanOut>(trunk.request.columns);
      for (size_t i = 0; i < inputs.size(); ++i)
        fan->Add(branches[i], inputs[i].run->Input(inputs[i].number, part));
      return fan;
    };
    const kernel::RunContext context{.stop = context_.stop, .tables = {{trunk.source, rows}}};
    RunParts({trunk}, context, sinks, RoundEnd(inputs));
  }

  const StreamSetup& setup_;
  LookupJoins& lookups_;
  const kernel::RunContext& context_;
  std::deque<Input> waiting_;
};

}  // namespace

bool RunStages(const StreamSetup& setup, ResidentPlan& resident, kernel::RunContext& context,
               const kernel::SinkFactory& sinks) {
  const std::vector<StreamPlan::Stage>& stages = resident.plan.stages;
  if (stages.empty()) return false;
  const StopScope scope(context.stop);
  const int64_t work = EstimateWork(setup, resident, context);
  const bool is_large = work >= state::kExchangedRowsMin || !StateFits(setup.budget, resident);
  const auto rest = is_large ? std::nullopt : ChainsOf(*resident.plan.root, context);
  const bool is_direct =
      rest && rest->size() == 1 && rest->front().source == stages.back().output.get();
  Feeder feeder(setup, resident.lookups, context);
  std::deque<StageRun> runs;
  for (const StreamPlan::Stage& stage : stages) {
    state::Store& store = resident.StoreOf(runs.size());
    // So many rows touch most groups, which all cores read sooner than one.
    if (!is_large && std::cmp_greater_equal(work, state::kKeyGroups)) store.Load();
    StageRun& run = runs.emplace_back(stage);
    if (is_direct && &stage == &stages.back()) {
      auto fan = std::make_unique<FanOut>(*stage.output);
      fan->Add(rest->front(), sinks(0));
      run.out = std::move(fan);
    } else {
      const auto spool =
          std::make_shared<state::Spool>(kernel::FieldTypes(stage.output->schema()), setup.budget);
      context.tables[stage.output.get()] = spool;
      if (is_large) {
        run.partitioned =
            std::make_unique<PartitionedStage>(stage, store, setup.budget, *spool, context.stop);
      } else {
        run.out = spool->Writer(0);
      }
    }
    feeder.Add(run);
  }
  for (const StageRun& run : runs) {
    feeder.Feed(run);
    run.Finish();
  }
  return is_direct;
}

}  // namespace headrace::dataflow
