#include "pipeline/update/events.h"

#include <nlohmann/json.hpp>

#include "pipeline/graph/column_lineage.h"
#include "types/schema_change.h"
#include "types/schema_json.h"

namespace headrace::pipeline {
namespace {

using warehouse::kAccessChanged;
using Json = nlohmann::json;

Event Make(const char* type, std::string message, const Json& details) {
  return {type, std::move(message), details.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

Event Of(const Flow& flow, Event event) {
  event.flow = flow.name.ToString();
  event.dataset = flow.target.FullName();
  return event;
}

Event With(const std::optional<Error>& error, Event event) {
  event.error = error;
  if (error) event.level = "ERROR";
  return event;
}

Json Columns(const Schema& schema) {
  Json columns = Json::array();
  for (const Field& field : schema) {
    columns.push_back({{"name", field.name},
                       {"path", Json::array({field.name})},
                       {"data_type", field.type.ToSql()}});
  }
  return columns;
}

/// The scanned columns that each column of the flow's query comes from.
Json Lineage(const Flow& flow) {
  const std::vector<std::set<SourceColumn>> sources = ColumnLineage(*flow.query.rel);
  Json lineage = Json::object();
  for (size_t i = 0; i < flow.query.schema.size(); ++i) {
    for (const auto& [source, column] : sources[i])
      lineage[flow.query.schema[i].name].push_back({{"dataset", source}, {"column", column}});
  }
  return lineage;
}

}  // namespace

Event CreateUpdateEvent(const Project& project, const Selection& selection) {
  return Make("create_update", "Update started.",
              {{"cause", project.scope.configuration.Text("pipelines.updateCause", "USER_ACTION")},
               {"full_refresh", selection.full_refresh_all},
               {"refresh_selection", selection.refresh},
               {"full_refresh_selection", selection.full_refresh}});
}

Event UpdateEvent(std::string_view state, const std::optional<Error>& error) {
  return With(error,
              Make("update_progress", fmt::format("Update is {}.", state), {{"state", state}}));
}

Event DatasetEvent(const Dataset& dataset) {
  const char* type = dataset.kind == Dataset::Kind::kSink             ? "SINK"
                     : dataset.kind == Dataset::Kind::kStreamingTable ? "STREAMING_TABLE"
                                                                      : "MATERIALIZED_VIEW";
  Event event = Make("dataset_definition", fmt::format("Dataset '{}' defined.", dataset.FullName()),
                     {{"dataset_type", type},
                      {"num_flows", dataset.flows.size()},
                      {"comment", dataset.plan.wanted.description},
                      {"schema", Columns(dataset.plan.wanted.schema)}});
  event.dataset = dataset.FullName();
  return event;
}

Event FlowDefinitionEvent(const Flow& flow) {
  std::set<std::string> names;
  std::set<std::string> views;
  for (const Dataset* input : flow.inputs) {
    names.insert(input->FullName());
    if (input->IsView()) views.insert(input->FullName());
  }
  ForEachRel(*flow.query.rel, [&](const kernel::Rel& rel) {
    if (const auto* scan = rel.As<kernel::Scan>()) names.insert(scan->source->Describe());
  });
  Json inputs = Json::array();
  for (const std::string& name : names) inputs.push_back({{"name", name}});
  const char* type = flow.target.kind == Dataset::Kind::kMaterializedView ? "COMPLETE"
                     : flow.As<CdcFlow>()                                 ? "CHANGE"
                                                                          : "APPEND";
  return Of(flow, Make("flow_definition",
                       fmt::format("Flow '{}' defined as {}.", flow.name.ToString(), type),
                       {{"output_dataset", flow.target.FullName()},
                        {"input_datasets", inputs},
                        {"input_views", views},
                        {"column_lineage", Lineage(flow)},
                        {"flow_type", type},
                        {"schema", Columns(flow.query.schema)},
                        {"schema_json", SchemaToJson(flow.query.schema)},
                        {"once", flow.definition.once}}));
}

Event SchemaChangeEvent(const Dataset& table, const Schema& before, const Schema& after) {
  const std::vector<SchemaChange> changes = CompareSchemas(before, after);
  Json texts = Json::array();
  for (const SchemaChange& change : changes) texts.push_back(change.ToString());
  Event event = Make(
      "schema_change", fmt::format("Dataset '{}' has {}.", table.FullName(), ChangesText(changes)),
      {{"changes", texts}, {"old_schema", Columns(before)}, {"new_schema", Columns(after)}});
  event.dataset = table.FullName();
  return event;
}

Event RestartEvent(const Flow& flow, const Error& cause) {
  return Of(flow,
            Make("flow_restart", fmt::format("Flow '{}' is planned again.", flow.name.ToString()),
                 {{"cause", cause.Is(kAccessChanged) ? "ACCESS_CHANGE" : "SCHEMA_CHANGE"},
                  {"error_class", cause.error_class()},
                  {"reason", cause.message()}}));
}

Event FlowEvent(const Flow& flow, std::string_view status, const FlowMetrics& metrics,
                const std::optional<Error>& error) {
  Json details = {{"status", status}};
  if (metrics.deleted_rows) details["metrics"]["num_deleted_rows"] = *metrics.deleted_rows;
  if (metrics.output_rows) {
    details["metrics"][metrics.deleted_rows ? "num_upserted_rows" : "num_output_rows"] =
        *metrics.output_rows;
  }
  if (metrics.output_rows || !metrics.quality.rules.empty()) {
    details["data_quality"]["dropped_records"] = metrics.quality.dropped;
  }
  for (const auto& [dataset, name, passed, failed] : metrics.quality.rules) {
    details["data_quality"]["expectations"].push_back({{"name", name},
                                                       {"dataset", dataset},
                                                       {"passed_records", passed},
                                                       {"failed_records", failed}});
  }
  Event event =
      Make("flow_progress", fmt::format("Flow '{}' is {}.", flow.name.ToString(), status), details);
  if (metrics.output_rows) event.level = "METRICS";
  if (status == "SKIPPED") event.level = "WARN";
  return Of(flow, With(error, std::move(event)));
}

Event StreamProgressEvent(const Flow& flow, const std::string& report) {
  Event event =
      Make("stream_progress", fmt::format("Flow '{}' has committed a batch.", flow.name.ToString()),
           {{"progress_json", report}});
  event.level = "METRICS";
  return Of(flow, std::move(event));
}

Event WarningEvent(const Flow* flow, const std::string& message) {
  return {"warning",
          message,
          "{}",
          "WARN",
          flow ? flow->name.ToString() : "",
          flow ? flow->target.FullName() : ""};
}

Event StreamIdleEvent(const Flow& flow, int64_t micros) {
  return Of(flow, Make("stream_idle", "", {{"checkedAtMicros", micros}}));
}

Event PlanningEvent(const Flow& flow, std::string_view technique, std::string_view issue,
                    std::string_view reason) {
  Json techniques = Json::array();
  techniques.push_back({{"maintenance_type", fmt::format("MAINTENANCE_TYPE_{}", technique)},
                        {"is_chosen", true},
                        {"is_applicable", true}});
  if (!issue.empty())
    techniques[0]["incrementalization_issues"].push_back(
        {{"issue_type", issue}, {"description", reason}});
  return Of(flow, Make("planning_information",
                       fmt::format("Flow '{}' is planned as {}{}{}.", flow.name.ToString(),
                                   technique, reason.empty() ? "" : ": ", reason),
                       {{"technique_information", techniques}}));
}

}  // namespace headrace::pipeline
