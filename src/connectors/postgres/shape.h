#pragma once

#include "connectors/postgres/tables.h"
#include "storage/file_system.h"

namespace headrace::connectors::postgres {

/// A source table, as far as its flow has read. Changes of columns are followed in the order of
/// the log, so that each value lands under the name that it was written to.
struct Shape {
  static std::optional<Shape> Load(storage::FileSystem& files, const std::string& folder);
  void Store(storage::FileSystem& files, const std::string& folder) const;

  /// Throws FULL_REFRESH_NEEDED, naming `source`, if a column has another type.
  void MoveTo(std::vector<Column> next, const std::string& source);

  uint32_t table_id = 0;
  std::string membership;
  std::vector<std::string> keys;
  std::vector<Column> columns;
  /// The columns that have their value, under this name, in every row of the target.
  std::set<std::string> complete;
  /// Those that it no longer has.
  std::set<std::string> retired;
  /// By a renamed column's name, its earlier names, the latest first.
  std::map<std::string, std::vector<std::string>> former_names;
  /// The columns that are not ingested, which no rename may bring in.
  std::vector<Column> left_out;
};

}  // namespace headrace::connectors::postgres
