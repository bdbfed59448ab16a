#include "dataflow/stages.h"

#include "base/error.h"
#include "dataflow/counted.h"
#include "dataflow/epoch.h"
#include "dataflow/fan.h"
#include "dataflow/hand_off.h"
#include "state/spool.h"

namespace headrace::dataflow {
namespace {

/// One input of an operator.
struct Intake {
  const StreamPlan::Stage* stage;
  kernel::RelPtr rel;
  std::function<void(kernel::Batch&)> take;
  /// The slice that it reads row by row, if it reads nothing else.
  const Counted* slice;
};

const Counted* SoleSlice(const kernel::Rel& rel, const kernel::RunContext& context) {
  if (!IsChained(rel, /*with_lookups=*/false)) return nullptr;
  const kernel::Rel* leaf = &rel;
  while (leaf->inputs.size() == 1) leaf = leaf->inputs[0].get();
  const auto* scan = leaf->As<kernel::Scan>();
  const auto found = context.tables.find(scan ? scan->source.get() : nullptr);
  return found == context.tables.end() ? nullptr
                                       : dynamic_cast<const Counted*>(found->second.get());
}

class StageRun {
 public:
  StageRun(const StreamSetup& setup, LookupJoins& lookups, const kernel::RunContext& context)
      : setup_(setup), lookups_(lookups), context_(context) {}

  void Add(const StreamPlan::Stage& stage, kernel::BatchSink& out) {
    for (size_t i = 0; i < stage.inputs.size(); ++i) {
      const auto take = [&stage, i, &out](kernel::Batch& batch) {
        stage.op->Push(i, batch, out);
        stage.op->store->Trim();
      };
      waiting_.push_back({&stage, stage.inputs[i], take, SoleSlice(*stage.inputs[i], context_)});
    }
  }

  /// Stages run in the order in which they were added.
  void Run(const StreamPlan::Stage& stage, kernel::BatchSink& out) {
    while (!waiting_.empty() && waiting_.front().stage == &stage) FeedNext();
    stage.op->Advance(out);
    out.Finish();
  }

 private:
  /// Inputs that read the same slice are fed along with it, as in a join of two kinds of events
  /// from one topic. Within an epoch, an operator may take its inputs' rows in any mixture.
  void FeedNext() {
    const Intake next = waiting_.front();
    if (!next.slice) {
      waiting_.pop_front();
      return RunInOrder(setup_.engine, next.rel, context_, lookups_, next.take);
    }
    kernel::TablePtr rows = next.slice->rows();
    std::vector<Branch> branches;
    for (auto intake = waiting_.begin(); intake != waiting_.end();) {
      if (!intake->slice || intake->slice->rows() != next.slice->rows()) {
        ++intake;
        continue;
      }
      branches.push_back({ChainsOf(*intake->rel, context_).value().front(), intake->take});
      rows = intake->slice->Over(std::move(rows));
      intake = waiting_.erase(intake);
    }
    RunTogether(setup_.engine, branches, rows, context_.stop);
  }

  const StreamSetup& setup_;
  LookupJoins& lookups_;
  const kernel::RunContext& context_;
  std::deque<Intake> waiting_;
};

}  // namespace

bool RunStages(const StreamSetup& setup, ResidentPlan& resident, kernel::RunContext& context,
               const kernel::SinkFactory& sinks) {
  const std::vector<StreamPlan::Stage>& stages = resident.plan.stages;
  if (stages.empty()) return false;
  const std::optional<std::vector<Chain>> rest = ChainsOf(*resident.plan.root, context);
  const bool is_direct =
      rest && rest->size() == 1 && rest->front().source == stages.back().output.get();
  HandOff direct([&] {
    auto fan = std::make_unique<Fan>(*stages.back().output);
    fan->Add(rest->front(), sinks(0));
    return fan;
  });
  StageRun run(setup, resident.lookups, context);
  std::vector<kernel::BatchSink*> outs;
  for (const StreamPlan::Stage& stage : stages) {
    if (is_direct && &stage == &stages.back()) {
      outs.push_back(&direct);
    } else {
      const auto spool =
          std::make_shared<state::Spool>(kernel::FieldTypes(stage.output->schema()), setup.budget);
      context.tables[stage.output.get()] = spool;
      outs.push_back(spool.get());
    }
    run.Add(stage, *outs.back());
  }
  try {
    for (size_t i = 0; i < stages.size(); ++i) run.Run(stages[i], *outs[i]);
  } catch (const Error&) {
    direct.ThrowIfFailed();
    throw;
  }
  return is_direct;
}

}  // namespace headrace::dataflow
