#include "connect/server/table_columns.h"

#include "base/json_text.h"
#include "base/text.h"
#include "sql/script.h"
#include "types/schema_json.h"

namespace headrace::connect {
namespace {

sql::ColumnDefinition ColumnOf(const Field& field) {
  sql::ColumnDefinition column{field.name, field.type, field.nullable};
  for (const auto& [key, value] : field.metadata) {
    if (key.starts_with("delta.")) {
      throw Unsupported(fmt::format("`{}` in the metadata of {}", key, QuoteName(field.name)))
          .Hint("give the schema as a DDL string");
    }
    if (key == "comment") column.comment = ParseJsonString(value);
  }
  return column;
}

}  // namespace

sql::TableDefinition TableWithColumns(std::string_view schema, const Options& configuration) {
  sql::TableDefinition table;
  if (Trim(schema).empty()) return table;
  if (Trim(schema).starts_with('{')) {
    for (const Field& field : SchemaFromJson(schema)) table.columns.push_back(ColumnOf(field));
    return table;
  }
  sql::Script script(fmt::format("CREATE STREAMING TABLE t (\n{}\n)", schema), "schema");
  const sql::Statement statement = script.Next(configuration).value();
  const auto& create = std::get<sql::CreateDataset>(statement.node);
  if (create.flow || script.Next({})) {
    throw Error("PARSE_SYNTAX_ERROR", "`schema` is not a list of columns: {}", Excerpt(schema));
  }
  table.columns = create.definition.columns;
  table.constraints = create.definition.constraints;
  table.expectations = create.definition.expectations;
  return table;
}

sql::PolicyCall RowFilterOf(std::string_view clause) {
  sql::Script script(fmt::format("CREATE STREAMING TABLE t WITH {}", clause), "row_filter");
  const sql::Statement statement = script.Next({}).value();
  const auto& create = std::get<sql::CreateDataset>(statement.node);
  if (create.definition.row_filter && !create.flow && !script.Next({}))
    return *create.definition.row_filter;
  throw Error("PARSE_SYNTAX_ERROR", "`row_filter` is not ROW FILTER f ON (columns): {}",
              Excerpt(clause));
}

}  // namespace headrace::connect
