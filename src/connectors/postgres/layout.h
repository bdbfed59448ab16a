#pragma once

#include <map>

#include "connectors/postgres/tables.h"

// PostgreSQL logs no row when a partition is attached, detached or truncated, when ALTER TABLE
// rewrites values, or when a column comes with a default. Only its catalog tells of those.
namespace headrace::connectors::postgres {

/// How a table is stored, at one moment. A version is the transaction that wrote a catalog row.
struct Layout {
  struct Part {
    std::string file;
    /// Of its place in the table, which a new attachment changes.
    std::string version;

    bool operator==(const Part&) const = default;
  };

  /// `selected` are the ingested columns of `table`.
  static Layout Of(Client& client, const Table& table, const std::vector<Column>& selected);

  /// Compares all but `horizon`.
  bool operator==(const Layout& other) const {
    return parts == other.parts && columns == other.columns && labels == other.labels &&
           last_column == other.last_column;
  }

  /// The table itself, or its partitions, by id.
  std::map<std::string, Part> parts;
  /// The version of each ingested column, by number.
  std::map<int, std::string> columns;
  int last_column = 0;
  /// The labels of the enums among those columns, by id.
  std::map<std::string, std::string> labels;
  /// Every earlier transaction had ended.
  std::string horizon;
};

/// What has happened to a table's rows outside the log.
struct UnloggedChange {
  /// As in "has a new partition with rows".
  std::string cause;
  /// Whether rows may have gone, and not only come or changed.
  bool removes_rows = false;
};

/// Nullopt if the log has all that happened between the two layouts. `after` is that of `table`.
std::optional<UnloggedChange> FindUnloggedChange(Client& client, const Table& table,
                                                 const std::vector<std::string>& keys,
                                                 const Layout& before, const Layout& after);

}  // namespace headrace::connectors::postgres
