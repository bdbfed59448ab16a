#include "delta/skipping.h"
#include "features/records.h"
#include "server/calls/calls.h"
#include "server/pipelines/pipeline_host.h"
#include "sql/parser.h"

// What the web page shows of a pipeline's datasets.
namespace headrace::server {
namespace {

/// Where a dataset's rows lie.
struct Stored {
  delta::SnapshotPtr table;  ///< Null for a sink, and before the first update.
  /// What follows FROM in a query of it.
  std::string sql;
  bool is_private = false;
};

Stored StoredOf(warehouse::Warehouse& warehouse, const std::string& pipeline,
                const std::string& dataset) {
  const auto name = catalog::TableName::Of(sql::ParseName(dataset), {});
  const auto relation =
      warehouse.catalog().Look([&](const auto& names) { return names.Find(name); });
  if (relation && relation->pipeline == pipeline)
    return {warehouse.LogOf(*relation)->Find(), name.ToString()};
  const std::string path =
      warehouse::PathUnder(warehouse.PipelineFolder(pipeline) + "/tables", name);
  return {warehouse.LogAt(path)->Find(), sql::FormatName({"delta", path}), /*is_private=*/true};
}

/// Null if the statistics do not tell.
Json RowsOf(const delta::Snapshot& table) {
  int64_t total = 0;
  for (const delta::FilePtr& file : table.files) {
    const std::optional<int64_t> rows = delta::LiveRows(*file);
    if (!rows) return nullptr;
    total += *rows;
  }
  return total;
}

Json Brief(const std::string& name, const Activity::Flow& flow) {
  Json inputs = Json::array();
  const Json views = flow.definition.value("input_views", Json::array());
  for (const Json& input : flow.definition.value("input_datasets", Json::array())) {
    if (std::ranges::count(views, input.at("name")) == 0) inputs.push_back(input.at("name"));
  }
  return {{"name", name},
          {"status", flow.tally.status},
          {"rows", flow.tally.rows},
          {"dropped", flow.tally.dropped},
          {"inputs", inputs},
          {"views", views}};
}

Json Brief(const std::string& name, const Activity::Dataset& dataset) {
  return {{"name", name},
          {"type", dataset.definition.value("dataset_type", "TABLE")},
          {"comment", dataset.definition.value("comment", "")},
          {"flows", Json::array()}};
}

Json ColumnsOf(const delta::Metadata& metadata) {
  Json columns = Json::array();
  for (const Field& field : metadata.schema) {
    Json column = {{"name", field.name}, {"data_type", field.type.ToSql()}};
    if (field.metadata.contains("comment"))
      column["comment"] = Json::parse(field.metadata.at("comment"));
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace

Json GetGraph(const Call& call) {
  const std::string pipeline = PipelineOf(call);
  Json datasets = call.pipelines.JournalOf(pipeline).Look([](const Activity& activity) {
    std::map<std::string, Json> by_name;
    for (const auto& [name, flow] : activity.flows) {
      Json& dataset = by_name[flow.dataset];
      if (dataset.is_null()) dataset = Brief(flow.dataset, activity.datasets.at(flow.dataset));
      dataset["flows"].push_back(Brief(name, flow));
    }
    Json all = Json::array();
    for (auto& [name, dataset] : by_name) all.push_back(std::move(dataset));
    return all;
  });
  for (Json& dataset : datasets) {
    if (dataset["type"] == "SINK") continue;
    if (const auto table = StoredOf(call.warehouse, pipeline, dataset["name"]).table)
      dataset["table_rows"] = RowsOf(*table);
  }
  return {{"datasets", datasets}};
}

Json GetDataset(const Call& call) {
  const std::string pipeline = PipelineOf(call), name = call.query.Text("name", "");
  Json json = call.pipelines.JournalOf(pipeline).Look([&](const Activity& activity) {
    const auto found = activity.datasets.find(name);
    if (found == activity.datasets.end())
      throw Error(features::kNotFound, "'{}' has no dataset '{}'", pipeline, Excerpt(name));
    Json dataset = Brief(name, found->second);
    dataset["columns"] = found->second.definition.value("schema", Json::array());
    dataset["schema_changes"] = found->second.schema_changes;
    dataset["readers"] = Json::array();
    for (const auto& [flow_name, flow] : activity.flows) {
      const Json lineage = flow.definition.value("column_lineage", Json::object());
      for (const auto& [column, sources] : lineage.items()) {
        for (const Json& source : sources) {
          if (source.at("dataset") != name) continue;
          dataset["readers"].push_back(
              {{"of", source.at("column")}, {"dataset", flow.dataset}, {"column", column}});
        }
      }
      if (flow.dataset != name) continue;
      Json whole = Brief(flow_name, flow);
      whole.update({{"lineage", lineage},
                    {"commits", flow.commits},
                    {"epochs", flow.epochs},
                    {"plans", flow.plans},
                    {"update_id", flow.update_id}});
      if (!flow.fault.is_null()) whole["error"] = flow.fault;
      dataset["flows"].push_back(std::move(whole));
    }
    return dataset;
  });
  const Stored stored =
      json["type"] == "SINK" ? Stored() : StoredOf(call.warehouse, pipeline, name);
  if (!stored.table) return json;
  const delta::Metadata& metadata = stored.table->metadata;
  int64_t bytes = 0;
  for (const delta::FilePtr& file : stored.table->files) bytes += file->size;
  json["table_rows"] = RowsOf(*stored.table);
  json["columns"] = ColumnsOf(metadata);
  json["table"] = {
      {"sql", stored.sql},
      {"version", stored.table->version},
      {"files", stored.table->files.size()},
      {"bytes", bytes},
      {"private", stored.is_private},
      {"quarantine", Lower(metadata.properties.Text("pipelines.quarantine", "")) == "true"}};
  return json;
}

}  // namespace headrace::server
