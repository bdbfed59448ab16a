#include "pipeline/update/update.h"

#include <algorithm>

#include "base/cancel.h"
#include "base/log.h"
#include "base/stop_scope.h"
#include "base/warning_scope.h"
#include "connectors/parsers/schema_home.h"
#include "connectors/restarts.h"
#include "pipeline/graph/resolution.h"
#include "pipeline/graph/stored_columns.h"
#include "pipeline/project/identity.h"
#include "pipeline/update/continuous.h"
#include "pipeline/update/fence.h"
#include "pipeline/update/hazards.h"
#include "pipeline/update/resumption.h"
#include "pipeline/update/retries.h"
#include "pipeline/update/scheduler.h"
#include "pipeline/update/schema_changes.h"
#include "pipeline/update/setup.h"
#include "pipeline/update/table_flow.h"
#include "pipeline/update/waiting.h"
#include "storage/object_stores.h"
#include "storage/overlap.h"

namespace headrace::pipeline {
namespace {

using warehouse::kExpectationViolation;
using warehouse::Warehouse;

constexpr int kRestartsMax = 1000;

void List(const Flow& flow, Progress& progress) {
  progress.Change(flow.label, [&](FlowReport& report) {
    report.kind = flow.target.KindText();
    if (report.status == FlowStatus::kExcluded) report.status = FlowStatus::kQueued;
    if (!flow.target.refresh.is_selected) report.status = FlowStatus::kExcluded;
  });
}

std::vector<Error> ResumeFlows(Graph& graph) {
  std::vector<Error> errors;
  for (Flow& flow : graph.flows) {
    try {
      if (!flow.target.run.waits) ResumeOrThrow(flow, graph.project);
    } catch (Error& error) {
      errors.push_back(error.At(flow.definition.place));
    }
  }
  return errors;
}

/// An update, from when it holds the pipeline's lock.
class Update {
 public:
  Update(Warehouse& warehouse, const Definition& definition, const Selection& selection,
         Progress& progress, std::stop_token stop, const std::string& pipeline_id)
      : warehouse_(warehouse),
        definition_(definition),
        selection_(selection),
        progress_(progress),
        stop_(std::move(stop)),
        retries_(definition.project),
        events_(warehouse, definition, pipeline_id),
        shared_{warehouse, definition.project, events_, progress} {}

  std::vector<Error> Run(bool takes_over) {
    const WarningScope::Listener log = Logging(nullptr);
    const WarningScope scope(&log);
    takes_over_ = takes_over;
    events_.Add(CreateUpdateEvent(definition_.project, selection_));
    events_.Add(UpdateEvent("INITIALIZING"));
    std::vector<Error> errors = Attempt();
    for (int failures = 1; retries_.Update(errors, failures, stop_); ++failures) {
      Requeue({FlowStatus::kFailed, FlowStatus::kSkipped, FlowStatus::kStopped});
      errors = Attempt();
    }
    if (selection_.can_ask && !has_reset_ && std::ranges::any_of(errors, IsUnconfirmed))
      return errors;
    const bool canceled = !errors.empty() && stop_.stop_requested();
    events_.Add(errors.empty() ? UpdateEvent("COMPLETED")
                : canceled     ? UpdateEvent("CANCELED")
                               : UpdateEvent("FAILED", errors[0]));
    // A stop is how a continuous update is meant to end.
    if (definition_.project.continuous)
      std::erase_if(errors, [](const Error& error) { return error.Is(kCanceled); });
    try {
      events_.Flush();
      events_.Compact(stop_);
      CollectGarbage();
      if (has_reset_ && definition_.project.standalone_folder.empty()) Vacuum(*graph_);
    } catch (...) {
      errors.push_back(CurrentError().Within("after the flows"));
    }
    return errors;
  }

 private:
  /// A flow's checkpoint after its latest commit, and the graph that it refers to.
  struct LastRun {
    std::shared_ptr<Graph> graph;
    Checkpoint checkpoint;
  };

  /// Puts warnings in the event log, each once.
  WarningScope::Listener Logging(const Flow* flow) {
    return [this, flow](const std::string& message) {
      events_.AddWarning(WarningEvent(flow, message));
      if (callers_listener_) (*callers_listener_)(message);
    };
  }

  void CollectGarbage() {
    std::vector<Checkpoint*> checkpoints;
    for (auto& [flow, last] : last_runs_) checkpoints.push_back(&last.checkpoint);
    storage::Overlap(warehouse_.PipelineFolder(definition_.project.name), checkpoints.size(),
                     [&](size_t i) { checkpoints[i]->CollectGarbage(); });
  }

  void Vacuum(const Graph& graph) {
    const std::string& name = definition_.project.name;
    storage::Overlap(warehouse_.PipelineFolder(name), graph.datasets.size(), [&](size_t i) {
      if (graph.datasets[i].refresh.is_selected) vacuum_.RunIfDue(graph.datasets[i], stop_);
    });
    vacuum_.RunIfDue(*warehouse_.EventLogOf(name), stop_);
  }

  /// Runs the queued flows. A flow whose source has other columns is planned and run again.
  std::vector<Error> Attempt() {
    std::vector<Error> errors;
    try {
      for (int pass = 0; pass == 0 || Count(FlowStatus::kQueued) > 0; ++pass) {
        ThrowIfCanceled(stop_);
        Check(pass <= kRestartsMax, "schemas settle");
        graph_ = std::make_shared<Graph>(warehouse_, definition_, selection_, !has_reset_);
        Graph& graph = *graph_;
        if (has_reset_ && !definition_.project.continuous) SettleCompleted(graph);
        changes_.AddFullRefreshes(graph);
        errors = ResolveUntilStop(graph);
        if (errors.empty()) errors = ResumeFlows(graph);
        if (errors.empty()) errors = CheckHazards(graph);
        if (!errors.empty()) break;
        RunPass(graph);
      }
      if (Count(FlowStatus::kStopped) > 0 || definition_.project.continuous) ThrowIfCanceled(stop_);
    } catch (...) {
      errors.push_back(CurrentError());
    }
    for (const FlowReport& report : progress_.Flows()) {
      if (report.error) errors.push_back(*report.error);
    }
    return errors;
  }

  /// A dataset function runs the user's code, which may hang.
  std::vector<Error> ResolveUntilStop(Graph& graph) {
    const StopScope scope(stop_);
    std::vector<Error> errors = waiting_.Resolve(graph, progress_);
    ThrowIfCanceled(stop_);
    return errors;
  }

  void SettleCompleted(Graph& graph) const {
    for (Dataset& dataset : graph.datasets) {
      dataset.run.is_settled = std::ranges::all_of(dataset.flows, [&](const Flow* flow) {
        return progress_.Of(flow->label).status == FlowStatus::kCompleted;
      });
    }
  }

  void Announce(const Flow& flow) {
    if (&flow == flow.target.flows[0]) events_.Add(DatasetEvent(flow.target));
    events_.Add(FlowDefinitionEvent(flow));
  }

  void RunPass(Graph& graph) {
    const bool first = !has_reset_;
    if (first) events_.Add(UpdateEvent("SETTING_UP_TABLES"));
    SetUp(graph);
    changes_.Report(graph);
    if (first && takes_over_) FenceOff(graph);
    has_reset_ = true;
    // Until every table can be resolved, a continuous update makes triggered passes.
    const bool follows =
        definition_.project.continuous && std::ranges::none_of(graph.datasets, &Dataset::Waits);
    if (follows) Requeue({FlowStatus::kCompleted});
    std::vector<Flow*> queued;
    for (Flow* flow : InOrder(graph)) {
      if (!flow->target.run.is_settled) List(*flow, progress_);
      if (first && flow->trigger.real_time && !definition_.project.continuous) {
        Warn(fmt::format(
            "{} is a real-time flow; without --continuous it takes only what is at hand",
            flow->label));
      }
      const FlowStatus status = progress_.Of(flow->label).status;
      if (status == FlowStatus::kQueued) queued.push_back(flow);
      if (status == FlowStatus::kQueued && !flow->target.run.waits) Announce(*flow);
      if (first) events_.Add(FlowEvent(*flow, StatusText(status)));
    }
    if (first) events_.Add(UpdateEvent("RUNNING"));
    if (follows) return FollowAll(queued);
    const int64_t threads = definition_.project.scope.configuration.Int(
        "spark.sql.pipelines.execution.maxConcurrentFlows", 16);
    Schedule(queued, std::max<int64_t>(threads, 1), [&](Flow& flow) { Visit(flow); });
  }

  /// Plans one table of a continuous pass anew, while the others go on. Null ends the pass.
  std::shared_ptr<Dataset> Replan(const Dataset& old) {
    // The tables that were left out for lack of its columns take a new pass to come in.
    if (connectors::AwaitsInference(old.plan.table.metadata.schema)) return nullptr;
    const std::lock_guard lock(mutex_);
    try {
      const auto owner =
          std::make_shared<Graph>(warehouse_, definition_, selection_, /*resets=*/false);
      Graph& graph = *owner;
      for (Dataset& dataset : graph.datasets)
        dataset.run.is_settled = &dataset.definition != &old.definition;
      Dataset& table =
          *std::ranges::find_if(graph.datasets, [](auto& it) { return !it.run.is_settled; });
      changes_.AddFullRefreshes(graph);
      std::vector<Error> errors = Resolve(graph);
      if (errors.empty()) errors = ResumeFlows(graph);
      if (!errors.empty()) throw Error(errors[0]);
      if (table.run.waits) return nullptr;
      SetUp(graph);
      changes_.Report(graph);
      for (const Flow* flow : table.flows) Announce(*flow);
      return {owner, &table};
    } catch (...) {
      End(*old.flows[0], FlowStatus::kFailed, CurrentError());
      return nullptr;
    }
  }

  /// A flow that fails for good stops the others.
  void FollowAll(const std::vector<Flow*>& flows) {
    Continuous continuous(shared_, vacuum_, graph_, flows);
    continuous.Run(
        [&](Flow& flow) {
          RunFlow(flow, &continuous);
          const FlowStatus status = progress_.Of(flow.label).status;
          if (status == FlowStatus::kQueued) continuous.Interrupt(flow.target);
          if (status == FlowStatus::kFailed) continuous.Stop();
        },
        [&](const Dataset& table) { return Replan(table); }, stop_);
    if (Count(FlowStatus::kFailed) > 0 || stop_.stop_requested()) {
      for (Flow* flow : flows) {
        if (progress_.Of(flow->label).status == FlowStatus::kQueued)
          End(*flow, FlowStatus::kStopped);
      }
    } else {
      Requeue({FlowStatus::kStopped});
    }
  }

  void Visit(Flow& flow) {
    if (stop_.stop_requested()) return End(flow, FlowStatus::kStopped);
    bool waits = flow.target.run.waits;
    for (const Flow* upstream : UpstreamOf(flow)) {
      const FlowStatus status = progress_.Of(upstream->label).status;
      if (status == FlowStatus::kFailed || status == FlowStatus::kSkipped)
        return End(flow, FlowStatus::kSkipped);
      waits |= status == FlowStatus::kQueued;
    }
    if (!waits) RunFlow(flow, nullptr);
  }

  /// `continuous` is null in a triggered pass.
  void RunFlow(Flow& flow, Continuous* continuous) {
    const std::stop_token stop = continuous ? continuous->token(flow) : stop_;
    if (stop.stop_requested()) return End(flow, FlowStatus::kStopped);
    progress_.Change(flow.label, [](FlowReport& report) { report.status = FlowStatus::kRunning; });
    const WarningScope::Listener log = Logging(&flow);
    const WarningScope scope(&log);
    int64_t steps = 0;
    for (int failures = 1;; ++failures) {
      const std::optional<Error> error = TryFlow(flow, continuous);
      if (!error) return End(flow, FlowStatus::kCompleted);
      if (stop.stop_requested()) return End(flow, FlowStatus::kStopped);
      if (changes_.Restarts(flow, *error)) return End(flow, FlowStatus::kQueued);
      const int64_t steps_before = std::exchange(steps, continuous ? continuous->StepsOf(flow) : 0);
      // A real-time flow takes a step before it reads a row, so that one alone is no recovery.
      if (steps > steps_before + 1) failures = 1;
      const bool again = (steps > 0 && retries_.Outage(*error, failures, stop)) ||
                         retries_.Flow(*error, failures, stop);
      if (!again && continuous && stop.stop_requested()) return End(flow, FlowStatus::kStopped);
      if (!again) return End(flow, FlowStatus::kFailed, error);
      events_.Add(FlowEvent(flow, "FAILED", {}, error));
    }
  }

  void RunOnce(Flow& flow) {
    FlowRun run(flow, shared_, stop_);
    const int64_t version = run.checkpoint.table()->version;
    CatchUp(run);
    if (run.checkpoint.table()->version == version) return;
    if (!run.remote) KeepCompact(flow.target, stop_);
    const std::lock_guard lock(mutex_);
    // A checkpoint that a continuous pass goes on from is soon out of date.
    if (definition_.project.continuous) return;
    last_runs_.erase(flow.name);
    last_runs_.emplace(flow.name, LastRun{graph_, run.checkpoint});
  }

  std::optional<Error> TryFlow(Flow& flow, Continuous* continuous) {
    try {
      events_.Add(FlowEvent(flow, "STARTING"));
      events_.Add(FlowEvent(flow, "RUNNING"));
      continuous ? continuous->Follow(flow) : RunOnce(flow);
      return std::nullopt;
    } catch (...) {
      Error error = CurrentError();
      if (!error.Is(kExpectationViolation)) error.Within("flow " + flow.label);
      if (error.Is(connectors::kFullRefreshNeeded)) error.Hint(FullRefreshHint(flow.target));
      return error.At(flow.definition.place);
    }
  }

  void End(Flow& flow, FlowStatus status, const std::optional<Error>& error = std::nullopt) {
    FlowMetrics metrics;
    if (error && error->Is(kExpectationViolation)) metrics.quality = flow.quality.Take();
    events_.Add(FlowEvent(flow, StatusText(status), metrics, error));
    progress_.Change(flow.label, [&](FlowReport& report) {
      report.status = status;
      report.error = error;
    });
  }

  void Requeue(const std::set<FlowStatus>& statuses) {
    for (const FlowReport& old : progress_.Flows()) {
      if (!statuses.contains(old.status)) continue;
      progress_.Change(old.flow, [](FlowReport& report) {
        report.status = FlowStatus::kQueued;
        report.error.reset();
      });
    }
  }

  int64_t Count(FlowStatus status) const {
    return std::ranges::count(progress_.Flows(), status, &FlowReport::status);
  }

  Warehouse& warehouse_;
  const Definition& definition_;
  const Selection& selection_;
  Progress& progress_;
  std::stop_token stop_;
  const WarningScope::Listener* callers_listener_ = WarningScope::Current();
  Retries retries_;
  EventLog events_;
  Shared shared_;
  SchemaChanges changes_{shared_};
  AutoVacuum vacuum_{warehouse_};
  bool takes_over_ = false;
  bool has_reset_ = false;
  Waiting waiting_;
  std::shared_ptr<Graph> graph_;  // Of the latest pass.
  std::mutex mutex_;
  std::map<catalog::TableName, LastRun> last_runs_;  // By flow.
};

}  // namespace

std::vector<Error> RunUpdate(Warehouse& warehouse, const Definition& definition,
                             const Selection& selection, Progress& progress,
                             const std::stop_token& stop) {
  try {
    const std::string& name = definition.project.name;
    const std::string& standalone = definition.project.standalone_folder;
    const auto lock = warehouse.files().TryLock(
        (standalone.empty() ? warehouse.PipelineFolder(name) : standalone) + "/lock");
    if (!lock && !standalone.empty())
      throw Error("STREAMING_QUERY_ALREADY_ACTIVE", "another query runs from {}", standalone);
    if (!lock) {
      throw Error("PIPELINE_ALREADY_RUNNING", "another update of the pipeline '{}' is running",
                  name)
          .Hint("wait for it to end, or stop it");
    }
    std::string id = name;
    if (standalone.empty()) {
      warehouse.catalog().Update([&](catalog::NamesEditor& names) {
        id = names.AddPipeline(name);
        RecordProject(definition.project, warehouse, names);
      });
    }
    return Update(warehouse, definition, selection, progress, stop, id).Run(WasSeized(*lock));
  } catch (...) {
    return {CurrentError()};
  }
}

std::vector<Error> DryRun(Warehouse& warehouse, const Definition& definition,
                          const Selection& selection, Progress& progress) {
  try {
    Graph graph(warehouse, definition, selection, /*resets=*/true);
    std::vector<Error> errors = Resolve(graph);
    if (errors.empty()) errors = ResumeFlows(graph);
    if (!errors.empty()) return errors;
    static_cast<void>(CheckHazards(graph));  // For its warnings.
    for (const Flow* flow : InOrder(graph)) List(*flow, progress);
    for (const Dataset& dataset : graph.datasets) {
      if (!dataset.run.waits) continue;
      Warn(fmt::format("{} is not checked: its query needs rows that no update has written yet",
                       dataset.label));
    }
    return {};
  } catch (...) {
    return {CurrentError()};
  }
}

}  // namespace headrace::pipeline
