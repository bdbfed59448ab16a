#pragma once

#include <set>

#include "connectors/postgres/client.h"
#include "types/data_type.h"

// What PostgreSQL's catalog says of its tables.
namespace headrace::connectors::postgres {

inline constexpr std::string_view kNotIngestible = "POSTGRES_TABLE_NOT_INGESTIBLE";

struct Column {
  /// STRING, which holds PostgreSQL's own text, where Spark has no type that loses nothing.
  DataType SparkType() const;

  std::string name;
  uint32_t type = 0;
  int32_t modifier = -1;
  /// It lasts through a rename, and is never used again. 0 if it is not known.
  int number = 0;

  bool operator==(const Column&) const = default;
};

Schema SchemaOf(const std::vector<Column>& columns);

struct TableName {
  std::string ToString() const { return schema + "." + name; }
  std::string ToSql() const { return Identifier(schema) + "." + Identifier(name); }

  std::string schema;
  std::string name;
};

struct Table {
  /// For FROM and its kin: without the tables that inherit from it.
  std::string OwnRows() const { return (is_partitioned ? "" : "ONLY ") + name.ToSql(); }

  TableName name;
  uint32_t id = 0;
  bool is_partitioned = false;
  std::vector<Column> columns;
  /// Those of `columns` that are generated. The log has them only if the publication asks for that.
  std::set<std::string> generated;
  /// The generated columns that no publication can have: virtual ones, and all before version 18.
  std::vector<std::string> unpublishable;
  /// The primary key, or else the index that is the replica identity.
  std::vector<std::string> keys;
  bool has_primary_key = false;
  /// The columns whose old values an update or a delete reports.
  std::set<std::string> identity;
};

std::optional<Table> FindTable(Client& client, const TableName& name);

/// Those that hold the rows of a partitioned table. Throws for one whose changes are not logged.
std::vector<Table> PartitionsOf(Client& client, const Table& table);

/// Whether the server can publish stored generated columns.
bool PublishesGenerated(Client& client);

/// Partitions are not listed apart.
std::vector<std::string> TablesIn(Client& client, const std::string& schema);

}  // namespace headrace::connectors::postgres
