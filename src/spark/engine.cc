#include "spark/engine.h"

#include <filesystem>

#include "base/vectors.h"
#include "dataflow/plan/stream_plan.h"
#include "delta/properties.h"
#include "functions/rebinding.h"
#include "incremental/changes/plans.h"
#include "spark/run.h"
#include "spark/sql/calls.h"

namespace headrace::spark {
namespace {

/// Whether the flow copies rows of a table that tracks them. Spark's jobs would give them new ids.
bool CopiesTrackedRows(const pipeline::Flow& flow) {
  const pipeline::Dataset& table = flow.target;
  if (!flow.As<pipeline::CdcFlow>() && !flow.As<pipeline::ReplaceFlow>() &&
      table.kind != pipeline::Dataset::Kind::kMaterializedView)
    return false;
  return table.plan.wanted.properties.Bool(
      delta::kRowTracking,
      table.stored && table.stored->metadata.properties.Bool(delta::kRowTracking, false));
}

/// Throws what a run would refuse.
void CheckFlow(const pipeline::Flow& flow, const pipeline::Project& project) {
  if (flow.target.IsOutside()) throw NotOnSpark("a sink that is no Delta table");
  if (warehouse::HasQuarantine(flow.target.plan.wanted.properties))
    throw NotOnSpark("a quarantine");
  if (CopiesTrackedRows(flow))
    throw NotOnSpark(fmt::format("rewriting a table with {}", delta::kRowTracking));
  if (flow.target.refresh.keeps_state) throw NotOnSpark("--keep-state");
  if (flow.trigger.real_time && project.continuous) throw NotOnSpark("real-time mode");
  if (flow.As<pipeline::CdcFlow>() && flow.As<pipeline::CdcFlow>()->written.snapshot_version)
    throw NotOnSpark("AUTO CDC WITH VERSION");
  if (flow.query.rel->is_stream) {
    const dataflow::StreamPlan plan(flow.query.rel, flow.mode);
    if (plan.has_updates) throw NotOnSpark("an aggregation in update mode");
    for (const auto& stage : plan.stages) {
      if (!stage.logic)
        throw NotOnSpark(fmt::format("{} over a stream", stage.traits.at("operator")));
    }
  }

  Printer printer(
      Settings::From(flow.definition.scope.configuration), 0,
      [](const kernel::Source& source, const Wanted&) { return CheckReadable(source), ""; });
  printer.Plan(*flow.query.rel);
  printer.Plan(*flow.rules->Over(incremental::UnionAs(flow.rules->input(), {})));
  std::vector<kernel::ExprPtr> exprs;
  ForEachRel(flow.gate ? *MakeFilter(flow.query.rel, flow.gate) : *flow.query.rel,
             [&](const kernel::Rel& rel) {
               const auto* filter = rel.As<kernel::Filter>();
               if (filter && warehouse::IsGate(*filter->condition))
                 printer.Of(filter->condition->args);
             });
  if (const auto& changes = flow.As<pipeline::CdcFlow>())
    exprs = Concat(changes->values,
                   {changes->sequence, changes->op, changes->listed, changes->applies});
  if (const auto& rule = flow.As<pipeline::ReplaceFlow>())
    exprs = Concat(rule->keys, {rule->condition, rule->sequence});
  std::erase(exprs, nullptr);
  printer.Of(exprs);
}

class Engine final : public pipeline::RemoteEngine {
 public:
  Engine(const std::string& url, std::vector<storage::Mount> mounts)
      : cluster_{Client(url), std::move(mounts)} {}

  std::string name() const override { return kEngineName; }

  std::vector<Error> Resolve(pipeline::Graph& graph,
                             const std::function<std::vector<Error>()>& resolve) override {
    if (graph.asked.stand_ins) return {Unsupported("`headrace test` on Spark")};
    const functions::Rebinding rebinding(BindForSpark);
    std::vector<Error> errors = resolve();
    for (const pipeline::Flow& flow : graph.flows) {
      if (!flow.target.refresh.is_selected ||
          !(flow.rules || (flow.query.rel && flow.target.IsOutside())))
        continue;
      try {
        CheckFlow(flow, graph.project);
      } catch (Error& error) {
        errors.push_back(error.Within("flow " + flow.label).At(flow.definition.place));
      }
    }
    return errors;
  }

  std::unique_ptr<pipeline::RemoteRun> Start(pipeline::FlowRun& run) override {
    return StartRun(cluster_, run);
  }

 private:
  Cluster cluster_;
};

}  // namespace

std::shared_ptr<pipeline::RemoteEngine> OpenEngine(const std::string& url,
                                                   const std::string& warehouse,
                                                   const std::vector<storage::Mount>& mounts) {
  const std::string volumes = storage::JoinPath(warehouse, "volumes");
  const std::string root = storage::IsAbsolute(warehouse)
                               ? warehouse
                               : std::filesystem::absolute(warehouse).lexically_normal().string();
  return std::make_shared<Engine>(
      url, Concat(mounts, {{"/Volumes", volumes}, {"/volumes", volumes}, {root, root}}));
}

}  // namespace headrace::spark
