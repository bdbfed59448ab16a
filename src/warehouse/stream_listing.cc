#include "warehouse/stream_listing.h"

#include <nlohmann/json.hpp>

#include "sql/parser.h"
#include "storage/resolved_path.h"

namespace headrace::warehouse {
namespace {

using Json = nlohmann::json;

Json WithUsage(Warehouse& warehouse, const std::string& definition) {
  Json stream = Json::parse(definition);
  const std::string path = StreamUsagePath(warehouse, stream.at("headrace").at("pipeline"));
  stream.erase("headrace");
  if (warehouse.files().Stat(path)) stream.update(Json::parse(warehouse.files().ReadAll(path)));
  stream.erase("format");
  return stream;
}

Securable TableOf(const Json& stream) {
  const std::string name =
      stream.at("ingestion_config").at("ingestion_destination").at("delta_table_name");
  return Securable::Of(catalog::TableName::Of(sql::ParseName(name), {}));
}

kernel::SourcePtr SourceOf(const Schema& schema, const std::vector<Value::Items>& rows) {
  return kernel::FixedSource(
      schema, kernel::MemoryTable(kernel::BatchesOf(kernel::FieldTypes(schema), rows)), "Streams");
}

kernel::SourcePtr Show(Warehouse& warehouse, const Access& access, const std::string& prefix) {
  std::vector<Value::Items> rows;
  for (const std::string& text : warehouse.catalog().Look(
           [&](const auto& names) { return names.RecordsOf("stream", prefix); })) {
    const Json stream = WithUsage(warehouse, text);
    if (!access.Has("SELECT", TableOf(stream))) continue;
    const Json& ingestion = stream.at("ingestion_config");
    const Json given = ingestion.value("tags", Json::object());
    Value::Items tags;
    for (const auto& [key, value] : given.items())
      tags.emplace_back(Value::Items{key, value.get<std::string>()});
    rows.push_back(
        {stream.at("name").get<std::string>(),
         ingestion.at("ingestion_destination").at("delta_table_name").get<std::string>(), tags,
         stream.value("records", int64_t{0}), stream.value("cpu_seconds", 0.0),
         stream.contains("error") ? Value(stream.at("error").get<std::string>()) : Value()});
  }
  return SourceOf({{"name", TypeId::kString},
                   {"ingestion_table", TypeId::kString},
                   {"tags", DataType::Map(TypeId::kString, TypeId::kString)},
                   {"records", TypeId::kLong},
                   {"cpu_seconds", TypeId::kDouble},
                   {"error", TypeId::kString}},
                  rows);
}

kernel::SourcePtr Describe(Warehouse& warehouse, const Access& access, const std::string& name) {
  const auto text =
      warehouse.catalog().Look([&](const auto& names) { return names.Record("stream", name); });
  if (!text) throw Error("RESOURCE_DOES_NOT_EXIST", "there is no stream {}", name);
  const Json stream = WithUsage(warehouse, *text);
  access.Require("SELECT", TableOf(stream));
  std::vector<Value::Items> rows;
  for (const auto& [key, value] : stream.items())
    rows.push_back({key, value.is_string() ? value.get<std::string>() : value.dump()});
  return SourceOf({{"info_name", TypeId::kString}, {"info_value", TypeId::kString}}, rows);
}

}  // namespace

std::string StreamUsagePath(const Warehouse& warehouse, const std::string& pipeline) {
  return warehouse.PipelineFolder(pipeline) + "/usage.json";
}

kernel::SourcePtr ListStreams(const WarehouseEnvironment& environment,
                              const plan::TableFunctionRequest& request) {
  if (request.name != "show_streams" && request.name != "describe_stream") return nullptr;
  Warehouse& warehouse = environment.warehouse();
  const Scope& scope = environment.scope();
  std::vector<std::string> parts;
  for (const plan::TableFunctionArgument& part : request.positional) {
    if (part.type.Is(TypeId::kString) && !part.value.is_null()) parts.push_back(part.value.text());
  }
  if (request.name == "describe_stream")
    return Describe(warehouse, environment.access(),
                    catalog::TableName::Of(parts, scope.defaults).ToString());
  return Show(warehouse, environment.access(),
              parts.empty() ? "" : scope.defaults.Complete(parts).ToString() + ".");
}

void RefuseUnderStream(Warehouse& warehouse, const catalog::Relation& table,
                       std::string_view change) {
  if (table.pipeline.empty()) return;
  for (const std::string& text :
       warehouse.catalog().Look([](const auto& names) { return names.RecordsOf("stream", ""); })) {
    const Json stream = Json::parse(text);
    if (stream.at("headrace").at("pipeline") != table.pipeline) continue;
    throw Error("TABLE_BELONGS_TO_STREAM", "cannot {} {}, which the Stream {} fills", change,
                table.name.ToString(), stream.at("name").get<std::string>())
        .Hint("update_stream changes a Stream's columns, and delete_stream drops its table");
  }
}

void RefuseUnderStream(Warehouse& warehouse, const std::string& path, std::string_view change) {
  const auto tables = warehouse.catalog().Look([](const catalog::Names& names) {
    return names.RecordsOf("stream", "").empty() ? std::vector<catalog::Relation>()
                                                 : names.Relations();
  });
  const auto folder = [&](const std::string& of) {
    const std::string resolved = storage::ResolvedPath(warehouse.files(), of);
    return resolved.ends_with('/') ? resolved : resolved + "/";
  };
  for (const catalog::Relation& table : tables) {
    if (table.pipeline.empty() || table.kind != catalog::Relation::Kind::kStreamingTable) continue;
    const std::string given = folder(path), own = folder(warehouse.LogOf(table)->root());
    if (own.starts_with(given) || given.starts_with(own))
      RefuseUnderStream(warehouse, table, change);
  }
}

}  // namespace headrace::warehouse
