#include "connectors/postgres/layout.h"

#include <fmt/format.h>

#include <algorithm>

namespace headrace::connectors::postgres {
namespace {

// One statement, and so one moment.
constexpr std::string_view kLayoutQuery = R"(
SELECT 'part', c.oid::text, c.relfilenode::text,
       (SELECT i.xmin::text FROM pg_partition_ancestors(c.oid) a
        JOIN pg_catalog.pg_inherits i ON i.inhrelid = a.relid
        WHERE a.relid IN (SELECT relid FROM pg_partition_tree({0}) WHERE level > 0)
        ORDER BY age(i.xmin) LIMIT 1)
FROM pg_catalog.pg_class c
WHERE c.relkind <> 'p' AND c.oid IN (SELECT {0}::oid UNION SELECT relid FROM pg_partition_tree({0}))
UNION ALL
SELECT 'column', attnum::text, xmin::text, '' FROM pg_catalog.pg_attribute
WHERE attrelid = {0} AND attnum > 0
UNION ALL
SELECT 'label', e.oid::text, e.enumlabel::text, '' FROM pg_catalog.pg_enum e
WHERE e.enumtypid IN (SELECT unnest(ARRAY[t.oid, t.typelem, t.typbasetype])
                      FROM pg_catalog.pg_type t WHERE t.oid IN ({1}))
UNION ALL
SELECT 'horizon', (txid_snapshot_xmin(txid_current_snapshot()) % 4294967296)::text, '', '')";

constexpr std::string_view kBackfilledQuery = R"(
SELECT FROM pg_catalog.pg_attribute
WHERE attrelid IN (SELECT {0}::oid UNION SELECT relid FROM pg_partition_tree({0}))
  AND attname = {1} AND atthasmissing)";

/// Whether the part has a row that a transaction no later than `version` wrote, or with `strictly`
/// an earlier one. Nullopt if the user may not look.
std::optional<bool> HasRowFrom(Client& client, const std::string& part, const std::string& version,
                               bool strictly) {
  const Result name = client.Run(
      fmt::format("SELECT {0}::regclass WHERE has_table_privilege({0}::oid, 'SELECT')", part));
  if (name.rows() == 0) return std::nullopt;
  return client
             .Run(fmt::format("SELECT FROM ONLY {} WHERE age(xmin) {} age({}::xid) LIMIT 1",
                              name.At(0, 0), strictly ? ">" : ">=", Literal(version)))
             .rows() > 0;
}

/// Whether ALTER TABLE has touched a column that both layouts have.
bool IsAltered(const Layout& before, const Layout& after, int number) {
  const auto was = before.columns.find(number), is = after.columns.find(number);
  return was != before.columns.end() && is != after.columns.end() && was->second != is->second;
}

}  // namespace

Layout Layout::Of(Client& client, const Table& table, const std::vector<Column>& selected) {
  std::string types = "0";
  for (const Column& column : selected) types += fmt::format(", {}", column.type);
  const Result found = client.Run(fmt::format(kLayoutQuery, table.id, types));
  Layout layout;
  for (int row = 0; row < found.rows(); ++row) {
    const std::string_view kind = found.At(row, 0);
    const std::string key(found.At(row, 1)), value(found.At(row, 2));
    if (kind == "part") layout.parts[key] = {value, std::string(found.At(row, 3))};
    if (kind == "label") layout.labels[key] = value;
    if (kind == "horizon") layout.horizon = key;
    if (kind != "column") continue;
    const int number = static_cast<int>(ParseInt(key).value());
    layout.last_column = std::max(layout.last_column, number);
    if (std::ranges::count(selected, number, &Column::number) > 0) layout.columns[number] = value;
  }
  return layout;
}

std::optional<UnloggedChange> FindUnloggedChange(Client& client, const Table& table,
                                                 const std::vector<std::string>& keys,
                                                 const Layout& before, const Layout& after) {
  if (before == after) return std::nullopt;
  bool has_new_files = false;
  for (const auto& [id, was] : before.parts) {
    const auto is = after.parts.find(id);
    if (is == after.parts.end() || is->second.version != was.version)
      return {{"has lost a partition", true}};
    if (is->second.file == was.file) continue;
    has_new_files = true;
    // VACUUM FULL and CLUSTER make a new file too, but old rows outlast them.
    if (table.is_partitioned && !HasRowFrom(client, id, before.horizon, true).value_or(false))
      return {{"has a partition that was truncated or rewritten", true}};
  }
  for (const Column& column : table.columns) {
    if (has_new_files && std::ranges::count(keys, column.name) > 0 &&
        IsAltered(before, after, column.number))
      return {{fmt::format("has had its key `{}` rewritten", column.name), true}};
  }
  for (const Column& column : table.columns) {
    if (!after.columns.contains(column.number)) continue;
    if (before.columns.contains(column.number)) {
      if (has_new_files && IsAltered(before, after, column.number))
        return {{fmt::format("has had `{}` rewritten", column.name)}};
    } else if (has_new_files || column.number <= before.last_column ||
               table.generated.contains(column.name) ||
               client.Run(fmt::format(kBackfilledQuery, table.id, Literal(column.name))).rows() >
                   0) {
      return {{fmt::format("has values of `{}` that the log lacks", column.name)}};
    }
  }
  for (const auto& [id, part] : after.parts) {
    if (!before.parts.contains(id) && HasRowFrom(client, id, part.version, false).value_or(true))
      return {{"has a new partition that came with rows"}};
  }
  for (const auto& [id, label] : before.labels) {
    if (const auto now = after.labels.find(id); now != after.labels.end() && now->second != label)
      return {{fmt::format("has another name for the enum value '{}'", label)}};
  }
  return std::nullopt;
}

}  // namespace headrace::connectors::postgres
