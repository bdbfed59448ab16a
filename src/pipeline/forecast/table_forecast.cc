#include "pipeline/forecast/table_forecast.h"

#include <numeric>

#include "base/query_clock.h"
#include "connectors/delta/delta_source.h"
#include "dataflow/checkpoint/consequences.h"
#include "dataflow/checkpoint/fit.h"
#include "dataflow/survey.h"
#include "delta/row_difference.h"
#include "pipeline/graph/stored_columns.h"
#include "pipeline/update/kept_events.h"
#include "pipeline/update/losses.h"
#include "pipeline/update/resumption.h"
#include "pipeline/update/schema_changes.h"
#include "pipeline/update/table_flow.h"
#include "pipeline/update/view_refresh.h"
#include "types/schema_change.h"

namespace headrace::pipeline {
namespace {

using incremental::HelperTables;
using Action = DatasetForecast::Action;
using Reading = DatasetForecast::Reading;

int64_t RowsIn(const Dataset& table) {
  return delta::ScanTable(table.log->engine(), table.stored, {})->EstimateRows();
}

/// The sources that `query` reads whole, each once.
std::vector<const kernel::Source*> TablesOf(const kernel::Rel& query) {
  std::vector<const kernel::Source*> sources;
  std::set<std::string> seen;
  ForEachRel(query, [&](const kernel::Rel& rel) {
    const auto* scan = rel.As<kernel::Scan>();
    if (scan && !scan->source->is_stream() && seen.insert(scan->source->Describe()).second)
      sources.push_back(scan->source.get());
  });
  return sources;
}

class Forecaster {
 public:
  Forecaster(Dataset& table, const TableForecasts& known, const Shared& shared)
      : table_(table), known_(known), shared_(shared) {
    result_.name = table.label;
    result_.kind = table.KindText();
  }

  TableForecast Run() {
    const bool is_new = table_.ledger.log ? table_.ledger.id.empty() : !table_.stored;
    if (!is_new && !table_.refresh.is_full) AddIngestedKeys();
    if (is_new || table_.refresh.is_full) Raise(is_new ? Action::kNew : Action::kFullRefresh);
    if (table_.refresh.is_full) result_.warnings = LossesOf(table_, shared_.warehouse);
    result_.needs_confirmation = !result_.warnings.empty();
    if (table_.kind == Dataset::Kind::kMaterializedView) {
      AddView(*table_.flows[0]);
    } else {
      if (!is_new && !table_.refresh.is_full) AddRedefinition();
      for (Flow* flow : table_.flows) AddFlow(*flow, is_new || table_.refresh.is_full);
    }
    result_.can_keep_state &= !has_obstacle_;
    if (has_obstacle_) result_.state.clear();
    result_.rewrites |= result_.action >= Action::kFullRefresh;
    result_.changes_rows |= result_.rewrites || is_new;
    result_.commits |= result_.changes_rows;
    result_.rewrites &= table_.stored && !table_.stored->files.empty();
    return std::move(result_);
  }

 private:
  void Raise(Action action, const std::string& reason = "") {
    // What would happen in place is beside the point, once a full refresh is needed.
    constexpr Action kNeeds = Action::kNeedsFullRefresh;
    if (result_.action == kNeeds && action != kNeeds) return;
    if (result_.action != kNeeds && action == kNeeds) result_.reasons.clear();
    result_.action = std::max(result_.action, action);
    if (!reason.empty() && std::ranges::count(result_.reasons, reason) == 0)
      result_.reasons.push_back(reason);
  }

  void Obstruct(const std::string& reason) {
    has_obstacle_ = true;
    Raise(Action::kNeedsFullRefresh, reason);
  }

  /// The table of the pipeline that `source` reads, if this update writes to it first.
  const TableForecasts::value_type* Upstream(const Flow& flow, const kernel::Source& source) const {
    for (const Dataset* input : flow.inputs) {
      const auto found = known_.find(input);
      if (found != known_.end() && input->name.ToString() == source.Describe()) return &*found;
    }
    return nullptr;
  }

  /// An ingested table meets other keys only as its flow runs, and may then refresh on its own.
  void AddIngestedKeys() {
    if (!table_.definition.table.properties.Has(kIngestedFrom)) return;
    const HelperTables helpers(table_.log->engine(), *table_.stored, table_.generation);
    const std::string incompatibility =
        IncompatibilityOf(*table_.flows[0], *table_.stored, helpers);
    if (incompatibility.empty()) return;
    if (!IsRefreshDue(table_)) return Obstruct(incompatibility);
    Raise(Action::kFullRefresh,
          incompatibility + "; its auto_full_refresh_policy allows a full refresh");
  }

  void AddRedefinition() {
    const delta::Actions& changes = table_.plan.redefinition;
    if (!table_.stored || (!changes.metadata && !changes.protocol && changes.domains.empty()))
      return;
    result_.commits = true;
    const std::string columns = ChangesText(CompareSchemas(
        ActiveColumns(table_.stored->metadata), ActiveColumns(table_.plan.table.metadata)));
    Raise(Action::kEvolves, columns.empty() ? "its properties, comments or layout changed"
                                            : "it has " + columns + "; its rows stay as they are");
  }

  /// Notes that the flow reads all of each of its tables.
  void ReadWhole(const Flow& flow) {
    for (const kernel::Source* source : TablesOf(*flow.query.rel)) {
      Reading& reading = result_.reads.emplace_back(source->Describe());
      const auto* delta_table = dynamic_cast<const connectors::DeltaSource*>(source);
      if (delta_table && !delta_table->spec().log->Find()) continue;
      const kernel::TablePtr rows = source->Snapshot();
      if (rows->Version().empty()) continue;
      reading.bytes = 0;
      if (delta_table) {
        reading.rows = rows->EstimateRows();
        for (const delta::FilePtr& file : delta_table->Version()->files)
          *reading.bytes += file->size;
      } else {
        std::vector<size_t> all(source->schema().size());
        std::iota(all.begin(), all.end(), 0);
        for (const kernel::Split& split : rows->Splits({all})) *reading.bytes += split.bytes;
      }
    }
  }

  void NoteVersions(const Flow& flow) {
    for (const kernel::Source* source : TablesOf(*flow.query.rel)) {
      if (const auto* upstream = Upstream(flow, *source); upstream && !upstream->first->stored)
        continue;
      const std::string version = source->Snapshot()->Version();
      result_.news += version + "\n";
      result_.is_blind |= version.empty();
    }
  }

  RefreshChoice ChoiceFor(Flow& flow) {
    InputChanges coming;
    for (const Dataset* input : flow.inputs) {
      const auto found = known_.find(input);
      if (found == known_.end() || !found->second.commits) continue;
      if (!input->stored) return {RefreshChoice::Kind::kRecompute, input->label + " is new"};
      coming.commits = true;
      if (!found->second.changes_rows) continue;
      // The rows that go are taken to be followed by as many.
      coming.rows = coming.rows.value_or(0) + (found->second.rewrites ? 2 * RowsIn(*input) : 0);
    }
    shared_.progress.Change(flow.label, [](FlowReport&) {});
    FlowRun run(flow, shared_, {});
    return ForeseeRefresh(run, coming);
  }

  void AddView(Flow& flow) {
    if (result_.action == Action::kUnchanged) {
      const RefreshChoice choice = ChoiceFor(flow);
      if (choice.kind == RefreshChoice::Kind::kNothing) return;
      result_.changes_rows = true;
      result_.rewrites = choice.kind == RefreshChoice::Kind::kRecompute;
      Raise(result_.rewrites ? Action::kRecomputes : Action::kIncremental, choice.reason);
    }
    NoteVersions(flow);
    if (result_.action != Action::kIncremental) ReadWhole(flow);
  }

  void AddFlow(Flow& flow, bool starts_afresh) {
    const std::optional<Manifest> last = starts_afresh ? std::nullopt : StoredManifest(flow);
    if (HasRunOnce(flow, last)) return;
    const std::string whose = table_.flows.size() > 1 ? "the query of " + flow.label : "its query";
    if (const std::optional<Obstacle> obstacle = Resume(flow, last, shared_.project)) {
      if (!obstacle->can_keep_state) return Obstruct(obstacle->reason);
      result_.can_keep_state = true;
      Raise(Action::kNeedsFullRefresh, obstacle->reason);
    }
    if (flow.As<CdcFlow>() && !starts_afresh &&
        IsChangedSince(
            HelperTables(table_.log->engine(), *table_.stored, table_.generation, /*load=*/false)
                .app_id(),
            *table_.log, *table_.stored)) {
      result_.commits = true;
      result_.news += fmt::format("changed at {}\n", table_.stored->version);
      Raise(Action::kIncremental, "its kept events follow what statements did to its rows");
    }
    if (!last && !starts_afresh && table_.flows.size() > 1)
      Raise(Action::kEvolves, fmt::format("the flow {} is new", flow.label));
    if (!flow.query.rel->is_stream) return AddBatch(flow);
    if (last && !last->query.empty() && !shared_.project.remote && last->query != QueryDigest(flow))
      Raise(Action::kEvolves, whose + " changed, which applies to rows from here on");
    if (last) AddState(flow, last->stream);
    for (const auto& [key, source, branch] : flow.streams)
      AddStream(flow, key, *source, last ? last->stream.PositionOf(key) : std::nullopt);
    result_.rewrites |= flow.As<OverwriteFlow>() && result_.changes_rows;
  }

  void AddBatch(const Flow& flow) {
    result_.changes_rows = true;
    if (flow.As<ReplaceFlow>()) Raise(Action::kRecomputes, "the rows that REPLACE WHERE covers");
    if (flow.As<CdcFlow>()) Raise(Action::kIncremental, "a snapshot is compared with the table");
    if (flow.definition.once) Raise(Action::kIncremental);
    if (flow.As<CdcFlow>() && flow.As<CdcFlow>()->snapshots) {
      result_.is_blind = true;
      return;
    }
    NoteVersions(flow);
    ReadWhole(flow);
  }

  void AddState(const Flow& flow, const dataflow::StreamState& state) {
    const dataflow::StreamPlan plan(flow.query.rel, flow.mode);
    const dataflow::StateFit fit = FitOf(state, plan);
    std::ranges::move(ConsequencesOf(state, plan, flow.query.schema),
                      std::back_inserter(result_.state));
    if (!fit.incompatibility.empty()) {
      result_.commits = true;
      result_.changes_rows |= flow.As<OverwriteFlow>() != nullptr;
      Raise(Action::kEvolves, fit.incompatibility);
    }
    for (const dataflow::StreamState::Operator& op : state.operators) {
      if (op.first_timer_millis > QueryMicros() / 1000) continue;
      result_.changes_rows = true;
      result_.news += fmt::format("timer {}\n", op.first_timer_millis);
      Raise(Action::kIncremental, "a timer is due");
    }
  }

  void AddStream(const Flow& flow, const std::string& key, const dataflow::StreamSource& source,
                 const std::optional<dataflow::Position>& position) {
    const auto* survey = dynamic_cast<const dataflow::ReportsBacklog*>(&source);
    const std::string name = source.Describe();
    dataflow::Backlog backlog;
    bool is_known = survey;
    try {
      if (survey)
        backlog = survey->Ahead(position, dataflow::SourceFolder(flow.CheckpointFolder(), key));
    } catch (const Error& error) {
      is_known = false;
      result_.warnings.push_back(fmt::format("{} cannot be read: {}", name, error.message()));
    }
    if (!survey && table_.refresh.is_full && !table_.ledger.log)
      result_.reasons.push_back(fmt::format("whether {} still holds all is not known", name));
    if (!backlog.obstacle.empty()) return Obstruct(backlog.obstacle);
    result_.commits |= backlog.moves;
    result_.is_blind |= !is_known;

    const auto* upstream = Upstream(flow, source);
    const bool gains = upstream && upstream->second.changes_rows;
    if (upstream && position) {
      const std::string& label = upstream->first->label;
      result_.commits |= upstream->second.commits;
      const bool is_refreshed = upstream->first->refresh.is_full && backlog.fails_on_full_refresh;
      if (upstream->second.rewrites && (backlog.needs_appends || is_refreshed))
        return Obstruct(fmt::format("it streams from {}, whose rows are all replaced", label));
    }
    if (is_known && !gains && backlog.unread.empty()) return;
    Raise(Action::kIncremental);
    result_.changes_rows = true;
    if (gains) backlog = {};
    result_.reads.push_back({name, backlog.unread, backlog.rows, backlog.bytes});
    if (backlog.unread.empty()) return;
    result_.news += fmt::format("{} {} {} {}\n", key, backlog.unread, backlog.bytes.value_or(0),
                                position ? position->json + JoinText(position->files, " ") : "");
  }

  Dataset& table_;
  const TableForecasts& known_;
  const Shared& shared_;
  TableForecast result_;
  bool has_obstacle_ = false;
};

}  // namespace

TableForecast ForeseeTable(Dataset& table, const TableForecasts& known, const Shared& shared) {
  return Forecaster(table, known, shared).Run();
}

}  // namespace headrace::pipeline
