#include <set>

#include "delta/column_mapping.h"
#include "features/queries.h"
#include "server/calls/calls.h"
#include "types/schema_json.h"

// The read calls of the open Unity Catalog REST API.
namespace headrace::server {
namespace {

using catalog::Relation;
using catalog::SchemaName;

constexpr int64_t kPageMax = 1000;

/// The page that the query asks for. A token is the last name of the page before, so that a change
/// between two pages skips nothing.
Json Page(const Call& call, const char* member, const std::set<std::string>& names,
          const std::function<Json(const std::string&)>& describe) {
  const int64_t asked = call.query.Int("max_results", 0);
  if (asked < 0) throw Error("INVALID_ARGUMENT", "`max_results` must not be negative");
  const size_t size = asked == 0 ? kPageMax : std::min(asked, kPageMax);
  Json page = {{member, Json::array()}};
  auto next = names.upper_bound(call.query.Text("page_token", ""));
  while (next != names.end() && page[member].size() < size)
    page[member].push_back(describe(*next++));
  if (next != names.end()) page["next_page_token"] = *std::prev(next);
  return page;
}

std::string Required(const Call& call, const char* key) {
  if (const auto value = call.query.Get(key)) return Lower(*value);
  throw Error("INVALID_ARGUMENT", "`{}` is required", key);
}

std::vector<std::string> PartsOf(const Call& call, size_t count) {
  const std::vector<std::string> parts = SplitText(Lower(call.parts.at("name")), '.');
  if (parts.size() == count) return parts;
  throw Error("INVALID_ARGUMENT", "'{}' should have {} parts", Excerpt(call.parts.at("name")),
              count);
}

/// What the caller may not use does not exist for them.
std::vector<SchemaName> Schemas(const Call& call) {
  auto schemas = call.warehouse.catalog().Look([](const auto& names) { return names.Schemas(); });
  std::erase_if(schemas, [access = call.access()](const SchemaName& schema) {
    return !access.Has("USE SCHEMA", Securable::Of(schema));
  });
  return schemas;
}

std::set<std::string> SchemasIn(const Call& call, const std::string& catalog) {
  std::set<std::string> names;
  for (const SchemaName& schema : Schemas(call)) {
    if (schema.catalog == catalog) names.insert(schema.schema);
  }
  if (names.empty()) throw Error("CATALOG_NOT_FOUND", "there is no catalog {}", Excerpt(catalog));
  return names;
}

SchemaName Existing(const Call& call, const SchemaName& name) {
  if (SchemasIn(call, name.catalog).contains(name.schema)) return name;
  throw Error("SCHEMA_NOT_FOUND", "there is no schema {}", Excerpt(name.ToString()));
}

SchemaName AskedSchema(const Call& call) {
  return Existing(call, {Required(call, "catalog_name"), Required(call, "schema_name")});
}

/// The catalog keeps no times, and Polars needs the two fields even so.
Json Info(const std::string& name) {
  return {{"name", name}, {"created_at", nullptr}, {"updated_at", nullptr}};
}

Json SchemaInfo(const SchemaName& name) {
  Json info = Info(name.schema);
  info.update({{"catalog_name", name.catalog}, {"full_name", name.catalog + "." + name.schema}});
  return info;
}

Json ChildInfo(const catalog::TableName& name) {
  Json info = Info(name.name);
  info.update({{"catalog_name", name.parent.catalog},
               {"schema_name", name.parent.schema},
               {"full_name", JoinText(name.Parts(), ".")}});
  return info;
}

std::string UrlOf(const Call& call, const std::string& path) {
  const std::optional<std::string> local = call.warehouse.LocalPath(path);
  if (!local) return path;
  return "file://" + PercentEncode(std::filesystem::absolute(*local).string(), [](unsigned char c) {
           return std::isalnum(c) || std::string_view("/-_.~").find(c) != std::string::npos;
         });
}

const char* TypeName(const DataType& type) {
  constexpr const char* kNames[] = {
      "NULL",     "BOOLEAN",  "BYTE",     "SHORT",   "INT",   "LONG",      "FLOAT",
      "DOUBLE",   "DECIMAL",  "STRING",   "BINARY",  "DATE",  "TIMESTAMP", "TIMESTAMP_NTZ",
      "INTERVAL", "INTERVAL", "INTERVAL", "VARIANT", "ARRAY", "MAP",       "STRUCT"};
  static_assert(std::size(kNames) == static_cast<size_t>(TypeId::kStruct) + 1);
  return kNames[static_cast<size_t>(type.id())];
}

Json ColumnsOf(const Schema& schema, const std::vector<std::string>& partition_columns) {
  Json columns = Json::array();
  for (const Field& field : schema) {
    const bool is_decimal = field.type.Is(TypeId::kDecimal);
    Json column = {{"name", field.name},
                   {"type_text", field.type.ToString()},
                   {"type_json", JsonText(Json::parse(SchemaToJson({field})).at("fields").at(0))},
                   {"type_name", TypeName(field.type)},
                   {"type_precision", is_decimal ? field.type.precision() : 0},
                   {"type_scale", is_decimal ? field.type.scale() : 0},
                   {"position", columns.size()},
                   {"nullable", field.nullable}};
    if (field.metadata.contains("comment"))
      column["comment"] = Json::parse(field.metadata.at("comment"));
    const auto partition = std::ranges::find(partition_columns, field.name);
    if (partition != partition_columns.end())
      column["partition_index"] = partition - partition_columns.begin();
    columns.push_back(std::move(column));
  }
  return columns;
}

void AddDefinition(Json& info, const std::string& comment, const Options& properties) {
  if (!comment.empty()) info["comment"] = comment;
  info["properties"] = Json::object();
  for (const auto& [key, value] : properties) info["properties"][key] = value;
}

Json ViewInfo(const Call& call, const Relation& view) {
  Json info = ChildInfo(view.name);
  info.update({{"table_type", "VIEW"},
               {"table_id", view.name.ToString()},
               {"view_definition", view.query},
               {"columns", Json::array()}});
  AddDefinition(info, view.comment, view.properties);
  try {
    const std::string query = "SELECT * FROM " + view.name.ToString();
    info["columns"] = ColumnsOf(features::Resolve(call.warehouse, call.scope, query).schema, {});
  } catch (const Error&) {  // A view whose table is gone is still listed.
  }
  return info;
}

/// A table's files hold its rows without its row filter and its masks.
bool MayReadFiles(const Call& call, const catalog::TableName& table) {
  try {
    call.access().RequireUnfiltered("SELECT", table);
    return true;
  } catch (const Error& error) {
    if (error.Is("PERMISSION_DENIED")) return false;
    throw;
  }
}

/// Null for a table that has no commit yet.
Json TableInfo(const Call& call, const Relation& relation) {
  if (relation.kind == Relation::Kind::kView) return ViewInfo(call, relation);
  const delta::SnapshotPtr table = call.warehouse.LogOf(relation)->Find();
  if (!table) return nullptr;
  const delta::Metadata& metadata = table->metadata;
  const auto keeps = [&](Relation::Kind kind, const char* option) {
    return relation.kind == kind && !call.query.Bool(option, true);
  };
  Json info = ChildInfo(relation.name);
  info.update(
      {{"table_type",
        keeps(Relation::Kind::kStreamingTable, "read_streaming_table_as_managed")
            ? "STREAMING_TABLE"
        : keeps(Relation::Kind::kMaterializedView, "read_materialized_view_as_managed")
            ? "MATERIALIZED_VIEW"
        : relation.location.empty() ? "MANAGED"
                                    : "EXTERNAL"},
       {"data_source_format", "DELTA"},
       {"table_id", metadata.id},
       {"created_at", metadata.created_millis},
       {"columns", ColumnsOf(delta::WithoutMapping(metadata.schema), metadata.partition_columns)}});
  if (MayReadFiles(call, relation.name)) info["storage_location"] = UrlOf(call, table->root);
  AddDefinition(info, metadata.description, metadata.properties);
  return info;
}

/// A volume is a folder.
std::map<std::string, std::string> VolumesIn(const Call& call, const SchemaName& schema) {
  call.access().Require("SELECT", Securable::AnyFile());
  std::map<std::string, std::string> paths;
  for (const storage::FileInfo& entry : call.warehouse.files().List(
           fmt::format("/Volumes/{}/{}", storage::PathSegment(schema.catalog),
                       storage::PathSegment(schema.schema)))) {
    if (entry.is_directory) paths[std::string(storage::BaseName(entry.path))] = entry.path;
  }
  return paths;
}

Json VolumeInfo(const Call& call, const catalog::TableName& name, const std::string& path) {
  Json info = ChildInfo(name);
  info.update({{"volume_type", "MANAGED"}, {"storage_location", UrlOf(call, path)}});
  return info;
}

}  // namespace

Json ListCatalogs(const Call& call) {
  std::set<std::string> names;
  for (const SchemaName& schema : Schemas(call)) names.insert(schema.catalog);
  return Page(call, "catalogs", names, Info);
}

Json GetCatalog(const Call& call) {
  const std::string name = PartsOf(call, 1)[0];
  SchemasIn(call, name);
  return Info(name);
}

Json ListSchemas(const Call& call) {
  const std::string catalog = Required(call, "catalog_name");
  return Page(call, "schemas", SchemasIn(call, catalog),
              [&](const std::string& name) { return SchemaInfo({catalog, name}); });
}

Json GetSchema(const Call& call) {
  const std::vector<std::string> parts = PartsOf(call, 2);
  return SchemaInfo(Existing(call, {parts[0], parts[1]}));
}

Json ListTables(const Call& call) {
  const SchemaName schema = AskedSchema(call);
  const warehouse::Access access = call.access();
  std::map<std::string, Relation> relations;
  for (Relation& relation : call.warehouse.catalog().Look(
           [&](const auto& names) { return names.RelationsIn(schema); })) {
    if (access.Sees(Securable::Of(relation.name))) relations[relation.name.name] = relation;
  }
  const auto names = relations | std::views::keys;
  Json page = Page(call, "tables", {names.begin(), names.end()},
                   [&](const std::string& name) { return TableInfo(call, relations.at(name)); });
  std::erase(page["tables"].get_ref<Json::array_t&>(), nullptr);
  return page;
}

Json GetTable(const Call& call) {
  const auto name = catalog::TableName::Of(PartsOf(call, 3), {});
  Existing(call, name.parent);
  const auto relation =
      call.access().Sees(Securable::Of(name)) ? call.warehouse.Find(name) : std::nullopt;
  if (Json info = relation ? TableInfo(call, *relation) : Json(); !info.is_null()) return info;
  throw Error("TABLE_NOT_FOUND", "there is no table {}", Excerpt(name.ToString()));
}

Json ListVolumes(const Call& call) {
  const SchemaName schema = AskedSchema(call);
  const auto paths = VolumesIn(call, schema);
  const auto names = paths | std::views::keys;
  return Page(call, "volumes", {names.begin(), names.end()}, [&](const std::string& name) {
    return VolumeInfo(call, {schema, name}, paths.at(name));
  });
}

Json GetVolume(const Call& call) {
  const auto name = catalog::TableName::Of(PartsOf(call, 3), {});
  const auto paths = VolumesIn(call, Existing(call, name.parent));
  if (paths.contains(name.name)) return VolumeInfo(call, name, paths.at(name.name));
  throw Error("NOT_FOUND", "there is no volume {}", Excerpt(name.ToString()));
}

// Clients ask before they read. The answer holds none, so they reach the files with their own.
Json GetTableCredentials(const Call& call) {
  const Json body = ParseJson(call.body, "the request");
  const Fields given(body);
  given["table_id"].Text();
  if (given["operation"].Text() == "READ") return Json::object();
  throw Error("PERMISSION_DENIED", "this API is for reading tables");
}

}  // namespace headrace::server
