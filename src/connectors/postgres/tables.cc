#include "connectors/postgres/tables.h"

#include "base/error.h"

namespace headrace::connectors::postgres {
namespace {

// A deferrable key may repeat within a transaction, and is no identity to PostgreSQL either.
constexpr std::string_view kColumnsQuery = R"(
SELECT c.oid, c.relkind, c.relreplident, a.attname, a.atttypid, a.atttypmod, a.attnum,
       a.attgenerated, bool_or(i.indisprimary), bool_or(i.indisreplident)
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_catalog.pg_index i ON i.indrelid = c.oid AND i.indimmediate
     AND a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1])
WHERE n.nspname = {} AND c.relname = {} AND c.relkind IN ('r', 'p')
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8 ORDER BY a.attnum)";

constexpr uint32_t kNumeric = 1700;

}  // namespace

DataType Column::SparkType() const {
  using enum TypeId;
  static const std::map<uint32_t, TypeId> kTypes = {
      {16, kBoolean}, {17, kBinary},  {20, kLong},   {21, kShort},          {23, kInt},
      {700, kFloat},  {701, kDouble}, {1082, kDate}, {1114, kTimestampNtz}, {1184, kTimestamp}};
  if (const auto found = kTypes.find(type); found != kTypes.end()) return found->second;
  if (type != kNumeric || modifier < 4) return kString;
  // A negative scale reads as one above 1000.
  const int precision = (modifier - 4) >> 16, scale = (modifier - 4) & 0xFFFF;
  if (precision > kDecimalPrecisionMax || scale > precision) return kString;
  return DataType::Decimal(precision, scale);
}

Schema SchemaOf(const std::vector<Column>& columns) {
  Schema schema;
  for (const Column& column : columns) schema.push_back({column.name, column.SparkType()});
  return schema;
}

bool PublishesGenerated(Client& client) { return client.server_version() >= 180'000; }

std::optional<Table> FindTable(Client& client, const TableName& name) {
  const Result found =
      client.Run(fmt::format(kColumnsQuery, Literal(name.schema), Literal(name.name)));
  if (found.rows() == 0) return std::nullopt;
  const auto number = [&](int row, int column) { return ParseInt(found.At(row, column)).value(); };
  Table table{name, static_cast<uint32_t>(number(0, 0)), found.At(0, 1) == "p"};
  const std::string_view identity = found.At(0, 2);
  std::vector<std::string> indexed;
  for (int row = 0; row < found.rows(); ++row) {
    const std::string column(found.At(row, 3));
    const bool is_key = found.At(row, 8) == "t", is_indexed = found.At(row, 9) == "t";
    if (is_key) table.keys.push_back(column);
    if (is_indexed) indexed.push_back(column);
    if (identity == "f" || (identity == "d" && is_key) || (identity == "i" && is_indexed))
      table.identity.insert(column);
    if (const std::string_view generation = found.At(row, 7); !generation.empty()) {
      if (generation != "s" || !PublishesGenerated(client)) {
        table.unpublishable.push_back(column);
        continue;
      }
      table.generated.insert(column);
    }
    table.columns.push_back({column, static_cast<uint32_t>(number(row, 4)),
                             static_cast<int32_t>(number(row, 5)),
                             static_cast<int>(number(row, 6))});
  }
  table.has_primary_key = !table.keys.empty();
  if (table.keys.empty()) table.keys = indexed;
  return table;
}

std::vector<Table> PartitionsOf(Client& client, const Table& table) {
  const Result found = client.Run(fmt::format(
      "SELECT nspname, relname, relkind = 'r' AND relpersistence = 'p' FROM pg_partition_tree({}) "
      "t "
      "JOIN pg_catalog.pg_class c ON c.oid = t.relid JOIN pg_catalog.pg_namespace n ON n.oid = "
      "relnamespace WHERE isleaf AND level > 0",
      table.id));
  std::vector<Table> partitions;
  for (int row = 0; row < found.rows(); ++row) {
    const TableName name{std::string(found.At(row, 0)), std::string(found.At(row, 1))};
    if (found.At(row, 2) != "t") {
      throw Error(kNotIngestible,
                  "the partition {} is foreign or unlogged, so the log lacks its changes",
                  name.ToString());
    }
    if (auto partition = FindTable(client, name)) partitions.push_back(*std::move(partition));
  }
  return partitions;
}

std::vector<std::string> TablesIn(Client& client, const std::string& schema) {
  return client
      .Run(fmt::format(
          "SELECT relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = "
          "relnamespace WHERE nspname = {} AND relkind IN ('r', 'p') AND NOT relispartition "
          "ORDER BY 1",
          Literal(schema)))
      .Texts();
}

}  // namespace headrace::connectors::postgres
