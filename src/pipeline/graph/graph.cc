#include "pipeline/graph/graph.h"

#include <algorithm>

#include "pipeline/graph/locations.h"
#include "pipeline/graph/sinks.h"
#include "sql/parser.h"
#include "storage/overlap.h"
#include "warehouse/alterations.h"
#include "warehouse/generation.h"
#include "warehouse/quarantine_log.h"

namespace headrace::pipeline {
namespace {

using catalog::Relation;
using catalog::TableName;
using warehouse::HasQuarantine;
using warehouse::kGenerationApp;
using warehouse::PathUnder;
using warehouse::Scope;
using warehouse::Warehouse;
using Kind = Dataset::Kind;

TableName TemporaryName(const std::string& name) { return {{"", ""}, Lower(name)}; }

sql::Name WithoutLive(sql::Name name) {
  if (name.size() > 1 && EqualsIgnoreCase(name[0], "live")) name.erase(name.begin());
  return name;
}

Error Duplicate(const std::string& what, const Place& first, const Place& second) {
  return Error("PIPELINE_DUPLICATE_IDENTIFIERS", "{} is defined twice", what)
      .At(second)
      .Hint(first.known() ? "the first is at " + first.ToString() : "");
}

/// It is about datasets that have left the code, so no file or dataset has a value of its own.
void CheckDropSetting(const Scope& scope, const Project& project) {
  constexpr const char* kKey = "pipelines.dropInactiveTables";
  const bool whole = project.scope.configuration.Bool(kKey, false);
  if (scope.configuration.Bool(kKey, whole) == whole) return;
  throw Unsupported(fmt::format("setting {} for a part of a pipeline", kKey))
      .Hint("give it in the pipeline's configuration, or with --conf");
}

}  // namespace

std::string Dataset::FullName() const {
  return kind == Kind::kTemporaryView ? label : name.ToString();
}

bool Dataset::IsResettable() const {
  Options properties = stored ? warehouse::AlteredProperties(*stored) : Options();
  properties.SetAll(definition.table.properties);
  return properties.Bool("pipelines.reset.allowed", true);
}

std::string_view Dataset::KindText() const {
  return kind == Kind::kSink             ? "sink"
         : kind == Kind::kStreamingTable ? "streaming table"
         : IsView()                      ? "view"
                                         : "materialized view";
}

std::string AppIdPrefix(const Dataset& table, int64_t generation) {
  // Other pipelines may write to a sink's table.
  return fmt::format("headrace/{}{}/", table.ledger.log ? table.ledger.id + "/" : "", generation);
}

std::string CheckpointFolder(const Dataset& table, int64_t generation, const std::string& flow) {
  return fmt::format("{}/_headrace/{}/{}",
                     (table.ledger.log ? table.ledger.log : table.log)->root(), generation,
                     storage::PathSegment(flow));
}

std::string Flow::AppId() const { return AppIdPrefix(target, target.generation) + NameInTable(); }

std::string Flow::CheckpointFolder() const {
  return pipeline::CheckpointFolder(target, target.generation, NameInTable());
}

Relation RelationOf(const Dataset& dataset, const Project& project) {
  const DatasetDefinition& definition = dataset.definition;
  if (dataset.kind != Kind::kView) {
    const bool streams = dataset.kind == Kind::kStreamingTable;
    const auto& location = definition.table.location;
    return {dataset.name,
            streams ? Relation::Kind::kStreamingTable : Relation::Kind::kMaterializedView,
            project.name, location ? definition.scope.Locate(*location) : ""};
  }
  std::vector<std::string> columns;
  for (const auto& column : definition.table.columns) columns.push_back(column.name);
  const Options settings = Settings::From(definition.scope.configuration).ToConfiguration();
  Relation view{dataset.name,
                Relation::Kind::kView,
                project.name,
                "",
                definition.query_text,
                definition.scope.defaults,
                columns,
                definition.table.comment.value_or(""),
                definition.table.properties};
  view.settings.insert(settings.begin(), settings.end());
  return view;
}

void CheckOwner(const Relation& existing, const Dataset& dataset, const Project& project) {
  const std::string_view kind = catalog::KindText(existing.kind);
  const std::string hint = fmt::format(
      "give this dataset another name, or first run: headrace sql \"DROP {} {}\"",
      existing.kind == Relation::Kind::kView ? "VIEW" : "TABLE", existing.name.ToString());
  if (existing.pipeline != project.name) {
    throw Error(
        "TABLE_OR_VIEW_ALREADY_EXISTS", "{} is a {} that {}", existing.name.ToString(), kind,
        existing.pipeline.empty() ? "no pipeline made"
                                  : fmt::format("the pipeline '{}' keeps", existing.pipeline))
        .At(dataset.definition.place)
        .Hint(hint);
  }
  const Relation::Kind wanted = RelationOf(dataset, project).kind;
  if (existing.kind == wanted) return;
  throw Error("CANNOT_CHANGE_DATASET_TYPE", "{} is a {}, and cannot become a {}",
              existing.name.ToString(), kind, catalog::KindText(wanted))
      .At(dataset.definition.place)
      .Hint(hint);
}

Graph::Graph(Warehouse& house, const Definition& definition, const Selection& selection,
             bool resets)
    : warehouse(house), project(definition.project), asked(selection) {
  const auto each = [&](auto& items, const auto& act) {
    for (auto& item : items) {
      try {
        CheckDropSetting(item.scope, project);
        act(item);
      } catch (Error& error) {
        throw error.At(item.place);
      }
    }
  };
  each(definition.datasets, [&](const auto& dataset) { AddDataset(dataset); });
  each(definition.flows, [&](const auto& flow) { AddFlow(flow); });
  if (std::ranges::all_of(datasets, [](const auto& d) { return d.kind == Kind::kTemporaryView; })) {
    throw Error("RUN_EMPTY_PIPELINE", "the pipeline '{}' defines no table, sink or published view",
                project.name)
        .Hint(project.sources.empty() ? "it has no source file; `headrace init` makes one" : "");
  }
  storage::Overlap(warehouse.PipelineFolder(project.name), datasets.size(), [&](size_t i) {
    try {
      if (!datasets[i].IsView()) Locate(datasets[i]);
    } catch (Error& error) {
      throw error.At(datasets[i].definition.place);
    }
  });
  Select(selection, resets);
  CheckLocations(*this);
}

Dataset* Graph::Find(const sql::Name& written, const Scope& scope) {
  const sql::Name name = scope.in_pipeline ? WithoutLive(written) : written;
  auto found = name.size() == 1 ? by_name_.find(TemporaryName(name[0])) : by_name_.end();
  if (found == by_name_.end()) found = by_name_.find(TableName::Of(name, scope.defaults));
  return found == by_name_.end() || found->second->kind == Kind::kSink ? nullptr : found->second;
}

void Graph::AddDataset(const DatasetDefinition& definition) {
  const sql::Name written = WithoutLive(definition.name);
  const bool temporary = definition.kind == Kind::kTemporaryView;
  if (temporary && written.size() > 1) {
    throw Error("MULTIPART_TEMPORARY_VIEW_NAME_NOT_SUPPORTED", "a temporary view has no schema: {}",
                sql::FormatName(written));
  }
  if (definition.kind == Kind::kView && !definition.table.expectations.empty()) {
    throw Unsupported("expectations on a published view").Hint("make it a TEMPORARY VIEW");
  }
  if (HasQuarantine(definition.table.properties) && (temporary || definition.kind == Kind::kView))
    throw Unsupported("a quarantine on a view").Hint("put the expectations on a table");
  const TableName name =
      temporary ? TemporaryName(written[0]) : TableName::Of(written, definition.scope.defaults);
  Dataset& dataset =
      datasets.emplace_back(Dataset{definition, definition.kind, name,
                                    name.Within(temporary ? name.parent : project.scope.defaults)});
  if (const auto [first, is_new] = by_name_.emplace(name, &dataset); !is_new) {
    throw Duplicate(dataset.FullName(), first->second->definition.place, definition.place);
  }
}

void Graph::AddFlow(const FlowDefinition& definition) {
  const auto target =
      by_name_.find(TableName::Of(WithoutLive(definition.target), definition.scope.defaults));
  if (target == by_name_.end() || target->second->IsView()) {
    throw Error("TABLE_OR_VIEW_NOT_FOUND",
                "a flow writes to {}, which is no table or sink of this pipeline",
                sql::FormatName(definition.target))
        .Hint(fmt::format("declare it: CREATE OR REFRESH STREAMING TABLE {}",
                          sql::FormatName(definition.target)));
  }
  const TableName name = TableName::Of(WithoutLive(definition.name), definition.scope.defaults);
  Dataset& table = *target->second;
  Flow& flow = flows.emplace_back(definition, name, name.Within(project.scope.defaults), table);
  if (const auto [first, is_new] = flow_names_.emplace(name, &flow); !is_new) {
    throw Duplicate("the flow " + flow.label, first->second->definition.place, definition.place);
  }
  table.flows.push_back(&flow);
}

void Graph::Locate(Dataset& table) {
  if (table.flows.empty()) {
    throw Error("PIPELINE_DATASET_WITHOUT_FLOW", "no query or flow writes to {}", table.label);
  }
  if (table.kind == Kind::kSink) return LocateSink(table, *this);
  table.log = table.definition.is_private
                  ? warehouse.LogAt(
                        PathUnder(warehouse.PipelineFolder(project.name) + "/tables", table.name))
                  : warehouse.LogOf(RelationOf(table, project));
  // Files that a cut-off DROP left are not the table's.
  const bool exists =
      table.definition.is_private || table.definition.table.location || warehouse.Find(table.name);
  if (exists) table.stored = table.log->Find();
  if (table.stored) table.generation = table.stored->VersionOf(kGenerationApp).value_or(0);
}

std::vector<std::string> Graph::TableLabels() const {
  std::vector<std::string> labels;
  for (const Dataset& dataset : datasets) {
    if (!dataset.IsView()) labels.push_back(dataset.label);
  }
  return labels;
}

Dataset& Graph::TableToRefresh(const std::string& name) {
  const auto found = by_name_.find(TableName::Of(sql::ParseName(name), project.scope.defaults));
  if (found != by_name_.end() && !found->second->IsView()) return *found->second;
  throw Error("TABLE_OR_VIEW_NOT_FOUND", "the pipeline has no table {} to refresh", name)
      .Hint(DidYouMean(name, TableLabels()));
}

void Graph::Select(const Selection& selection, bool resets) {
  for (Dataset& dataset : datasets) {
    dataset.refresh.is_selected = selection.refresh.empty() && selection.full_refresh.empty();
    dataset.refresh.is_full = selection.full_refresh_all && dataset.IsResettable();
    dataset.refresh.keeps_state = selection.keep_state;
    dataset.refresh.replays = selection.replay;
  }
  for (const std::string& name : selection.refresh) TableToRefresh(name).refresh.is_selected = true;
  for (const std::string& name : selection.full_refresh) {
    Dataset& table = TableToRefresh(name);
    if (!table.IsResettable()) {
      throw Error("TABLE_NOT_RESETTABLE", "{} has pipelines.reset.allowed = false", table.label)
          .At(table.definition.place);
    }
    table.refresh.is_selected = table.refresh.is_full = true;
  }
  for (Dataset& dataset : datasets) {
    dataset.refresh.is_full &=
        resets && (dataset.ledger.log ? !dataset.ledger.id.empty() : !!dataset.stored);
    dataset.generation += dataset.refresh.is_full;
  }
}

}  // namespace headrace::pipeline
