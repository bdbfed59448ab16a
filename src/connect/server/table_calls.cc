#include <algorithm>

#include "base/json_text.h"
#include "connect/plans/trees.h"
#include "connect/protocol/types.h"
#include "connect/server/calls.h"
#include "connect/server/table_columns.h"
#include "delta/definition.h"
#include "delta/partition_values.h"
#include "sql/parser.h"
#include "types/schema_json.h"

// The calls of spark.catalog that make, change or look into one table.
namespace headrace::connect {
namespace {

catalog::TableName FullName(Request& request, const sql::Name& name) {
  return request.session().WithSql(
      [&](session::Session& sql) { return catalog::TableName::Of(name, sql.scope().defaults); });
}

delta::Definition DefinitionOf(Request& request, const sql::Name& name) {
  warehouse::Warehouse& warehouse = request.session().warehouse();
  const catalog::Relation table = warehouse.Get(FullName(request, name));
  request.session().access().Require("SELECT", catalog::Securable::Of(table.name));
  if (table.kind == catalog::Relation::Kind::kView) {
    throw Error("EXPECT_TABLE_NOT_VIEW", "{} is a view", table.name.ToString());
  }
  return delta::DefinitionOf(*warehouse.LogOf(table)->Latest());
}

Rows Create(Request& request, const sql::Name& name, const Message& m, bool described) {
  sql::CreateTable create{
      .name = name,
      .definition = TableWithColumns(m.Has("schema") ? TypeToJson(ReadType(m["schema"])) : "")};
  create.definition.format = Lower(m.Text("source"));
  create.definition.options = m.TextMap("options");
  create.definition.location = m.TextIfAny("path");
  if (described) create.definition.comment = m.TextIfAny("description");
  request.Execute({create});
  return {};
}

std::string Quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text)
    quoted += c == '\'' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return quoted + "'";
}

std::string CreateText(const catalog::TableName& name, const delta::Definition& table) {
  std::vector<std::string> columns, partitions, clusters, properties;
  for (const Field& field : table.schema) {
    if (std::ranges::any_of(field.metadata, [](const auto& entry) {
          return entry.first.starts_with("delta.identity") || entry.first == "CURRENT_DEFAULT" ||
                 entry.first == "delta.generationExpression";
        })) {
      throw Unsupported("the CREATE statement of a table with generated columns or defaults");
    }
    const auto comment = field.metadata.find("comment");
    columns.push_back(fmt::format(
        "{} {}{}{}", QuoteName(field.name), field.type.ToSql(), field.nullable ? "" : " NOT NULL",
        comment == field.metadata.end() ? ""
                                        : " COMMENT " + Quoted(ParseJsonString(comment->second))));
  }
  for (const std::string& column : table.partition_columns) partitions.push_back(QuoteName(column));
  for (const sql::Name& column : table.cluster_columns) clusters.push_back(sql::FormatName(column));
  for (const auto& [key, value] : table.properties)
    properties.push_back(Quoted(key) + " = " + Quoted(value));
  const auto clause = [](std::string_view words, const std::vector<std::string>& items) {
    return items.empty() ? "" : fmt::format("{} ({})\n", words, JoinText(items, ", "));
  };
  return fmt::format("CREATE TABLE {} (\n  {})\nUSING delta\n{}{}{}{}", name.ToString(),
                     JoinText(columns, ",\n  "), clause("PARTITIONED BY", partitions),
                     clause("CLUSTER BY", clusters),
                     table.description.empty() ? "" : "COMMENT " + Quoted(table.description) + "\n",
                     clause("TBLPROPERTIES", properties));
}

Rows Partitions(Request& request, const sql::Name& name) {
  const std::vector<std::string> columns = DefinitionOf(request, name).partition_columns;
  if (columns.empty()) {
    throw Error("INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY", "{} is not partitioned",
                sql::FormatName(name));
  }
  std::vector<sql::ExprPtr> keys;
  for (const std::string& column : columns)
    keys.push_back(CastTo(TypeId::kString, Column(QuoteName(column))));
  const sql::QueryPtr all = Select(sql::MakeQuery(sql::Table{name}), keys);
  Rows found{{{"partition", TypeId::kString}}};
  for (const Value::Items& row : request.Collect(sql::MakeQuery(sql::Distinct(), {all})).rows) {
    std::vector<std::string> folders;
    for (size_t i = 0; i < row.size(); ++i) {
      folders.push_back(
          delta::PartitionFolder(columns[i], delta::FormatPartitionValue(row[i], TypeId::kString)));
    }
    found.rows.push_back({JoinText(folders, "/")});
  }
  std::ranges::sort(found.rows, {}, [](const Value::Items& row) { return row[0].text(); });
  return found;
}

}  // namespace

std::optional<Rows> AnswerTableCall(Request& request, std::string_view kind, const Message& call) {
  const auto name = [&] { return sql::ParseName(call.Text("table_name")); };
  if (kind == "create_table" || kind == "create_external_table") {
    return Create(request, name(), call, kind == "create_table");
  }
  if (kind == "drop_table") {
    return request.Execute({sql::Drop{sql::Drop::Kind::kTable, name(), call.Bool("if_exists")}});
  }
  if (kind == "truncate_table") return request.Execute({sql::Truncate{name()}});
  if (kind == "list_partitions") return Partitions(request, name());
  if (kind == "get_create_table_string") {
    return Rows{{{"createtab_stmt", TypeId::kString}},
                {{CreateText(FullName(request, name()), DefinitionOf(request, name()))}}};
  }
  if (kind == "get_table_properties") {
    Rows rows{{{"key", TypeId::kString}, {"value", TypeId::kString}}};
    for (const auto& [key, value] : DefinitionOf(request, name()).properties)
      rows.rows.push_back({key, value});
    return rows;
  }
  // Nothing is cached, every read sees the latest version, and the log has the statistics.
  if (kind.find("cache") == kind.npos && kind != "refresh_table" && kind != "analyze_table") {
    return std::nullopt;
  }
  request.Resolve(sql::MakeQuery(sql::Table{name()}));
  const std::string key = FullName(request, name()).ToString();
  return request.session().WithKept([&](Kept& kept) {
    if (kind == "cache_table") kept.cached_tables.insert(key);
    if (kind == "uncache_table") kept.cached_tables.erase(key);
    return Rows{{{"cached", TypeId::kBoolean}}, {{kept.cached_tables.contains(key)}}};
  });
}

}  // namespace headrace::connect
