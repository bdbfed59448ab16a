#include "pipeline/forecast/forecast.h"

#include "pipeline/forecast/table_forecast.h"
#include "pipeline/graph/resolution.h"
#include "pipeline/graph/stored_columns.h"
#include "pipeline/update/hazards.h"
#include "pipeline/update/scheduler.h"

namespace headrace::pipeline {
namespace {

using warehouse::Warehouse;
using Action = DatasetForecast::Action;
using Kind = Dataset::Kind;

/// The tables and sinks, each after those that it reads.
std::vector<Dataset*> TablesInOrder(Graph& graph) {
  std::vector<Dataset*> tables;
  std::map<const Dataset*, size_t> flows_met;
  for (Flow* flow : InOrder(graph)) {
    if (++flows_met[&flow->target] == flow->target.flows.size()) tables.push_back(&flow->target);
  }
  // Nothing is known of what these read, and they change nothing.
  std::ranges::stable_partition(tables, [](const Dataset* it) { return it->refresh.is_selected; });
  return tables;
}

bool IsResolved(const Dataset& table) {
  return std::ranges::all_of(table.flows,
                             [](const Flow* flow) { return flow->rules || flow->As<SinkFlow>(); });
}

DatasetForecast OfView(const Dataset& view, Graph& graph) {
  const std::optional<catalog::Relation> stored = graph.warehouse.Find(view.name);
  if (!stored) return {view.label, "view", Action::kNew};
  const catalog::Relation wanted = RelationOf(view, graph.project);
  if (stored->query == wanted.query && stored->columns == wanted.columns &&
      stored->comment == wanted.comment && stored->properties == wanted.properties) {
    return {view.label, "view"};
  }
  return {view.label, "view", Action::kEvolves, {"its definition changed"}};
}

/// Adds those that the pipeline keeps and its code no longer defines.
void AddRemoved(Graph& graph, Forecast& forecast) {
  const Project& project = graph.project;
  const bool drops = project.scope.configuration.Bool("pipelines.dropInactiveTables", false);
  for (const catalog::Relation& relation : graph.warehouse.catalog().Look(
           [](const catalog::Names& names) { return names.Relations(); })) {
    if (relation.pipeline != project.name || relation.name == project.event_log) continue;
    if (graph.Find(relation.name.Parts(), {})) continue;
    forecast.datasets.push_back({relation.name.Within(project.scope.defaults),
                                 std::string(catalog::KindText(relation.kind)),
                                 Action::kRemoved,
                                 {drops ? "it is dropped" : "it stays readable"}});
  }
}

/// A table that needs a full refresh is taken to get one, since that decides its columns and what
/// its readers do. So the graph is made again until no further table needs one.
class Rounds {
 public:
  Rounds(Warehouse& warehouse, const Definition& definition, const Selection& selection)
      : warehouse_(warehouse),
        definition_(definition),
        selection_(selection),
        unheard_{definition.project},
        events_(warehouse, unheard_, ""),
        shared_{warehouse, definition.project, events_, progress_} {}

  Forecast Run() {
    while (true) {
      const size_t needs_before = needs_.size();
      Forecast forecast = Round();
      if (needs_.size() == needs_before) return forecast;
    }
  }

 private:
  Forecast Round() {
    Graph graph(warehouse_, definition_, selection_, /*resets=*/true);
    for (Dataset& table : graph.datasets) {
      if (!needs_.contains(table.name)) continue;
      table.refresh.is_full = true;
      ++table.generation;
    }
    Forecast forecast{.errors = Resolve(graph)};
    if (std::erase_if(forecast.errors, [&](const Error& error) { return Cures(graph, error); }) > 0)
      return {};
    if (!forecast.errors.empty() && needs_.empty()) return forecast;

    TableForecasts known;
    for (Dataset* table : TablesInOrder(graph))
      forecast.datasets.push_back(known[table] = Of(*table, graph, known));
    for (const Dataset& view : graph.datasets) {
      if (view.kind == Kind::kView) forecast.datasets.push_back(OfView(view, graph));
    }
    AddRemoved(graph, forecast);
    return forecast;
  }

  /// Notes the need, if `error` is one that a table's full refresh cures.
  bool Cures(const Graph& graph, const Error& error) {
    for (const Dataset& table : graph.datasets) {
      if (table.refresh.is_full || !error.hint().ends_with(FullRefreshHint(table))) continue;
      needs_[table.name].reasons = {error.message()};
      return true;
    }
    return false;
  }

  TableForecast Of(Dataset& table, const Graph& graph, const TableForecasts& known) {
    TableForecast forecast{{table.label, std::string(table.KindText())}};
    if (!table.refresh.is_selected) {
      forecast = Excluded(table, known);
    } else if (IsResolved(table)) {
      forecast = ForeseeTable(table, known, shared_);
      for (const std::string& hazard : HazardsOf(table, graph)) {
        forecast.warnings.push_back("it " + hazard);
        forecast.needs_confirmation = true;
      }
    } else {
      forecast.action = Action::kUnknown;
      forecast.commits = forecast.changes_rows = true;
      if (table.run.waits)
        forecast.reasons = {"its query needs rows that no update has written yet"};
    }
    if (forecast.action == Action::kNeedsFullRefresh) needs_.try_emplace(table.name, forecast);
    const auto need = needs_.find(table.name);
    if (need == needs_.end() || !table.refresh.is_full) return forecast;
    forecast.action = Action::kNeedsFullRefresh;
    forecast.reasons.insert(forecast.reasons.begin(), need->second.reasons.begin(),
                            need->second.reasons.end());
    forecast.state = need->second.state;
    forecast.can_keep_state = need->second.can_keep_state;
    if (!table.IsResettable())
      forecast.warnings.emplace_back("pipelines.reset.allowed = false forbids its full refresh");
    return forecast;
  }

  /// Its query is not resolved, but its checkpoint tells what it streams from.
  static TableForecast Excluded(const Dataset& table, const TableForecasts& known) {
    const bool is_known = table.kind != Kind::kEitherTable;
    TableForecast forecast{
        {table.label, std::string(is_known ? table.KindText() : "table"), Action::kExcluded}};
    for (const Flow* flow : table.flows) {
      const std::optional<Manifest> last = StoredManifest(*flow);
      for (const auto& [input, its] : known) {
        if (!last || !its.rewrites || !last->stream.positions.contains(input->FullName())) continue;
        forecast.warnings.push_back(
            fmt::format("it streams from {}, so it may need a full refresh too", input->label));
      }
    }
    return forecast;
  }

  Warehouse& warehouse_;
  const Definition& definition_;
  const Selection& selection_;
  // A view's refresh wants somewhere to report to. Nothing is flushed, and no hook hears of it.
  Definition unheard_;
  EventLog events_;
  Progress progress_;
  Shared shared_;
  std::map<catalog::TableName, DatasetForecast> needs_;
};

}  // namespace

Forecast Foresee(Warehouse& warehouse, const Definition& definition, const Selection& selection) {
  return Rounds(warehouse, definition, selection).Run();
}

}  // namespace headrace::pipeline
