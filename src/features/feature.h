#pragma once

#include "features/fields.h"
#include "warehouse/environment.h"

namespace headrace::features {

/// Which events count at an instant.
struct Window {
  /// From the first microsecond, to just past the last.
  std::pair<int64_t, int64_t> At(int64_t micros) const;

  std::string kind;               ///< Empty for the latest value.
  std::optional<int64_t> length;  ///< None reaches back for ever.
  /// Its end is a multiple of this, plus `offset`; its start, of `start_step`.
  int64_t step = 1;
  int64_t offset = 0;
  int64_t start_step = 1;
  int64_t delay = 0;
};

/// A feature's definition, and the SQL that computes it. Training and serving share that SQL. In
/// it, events have the columns e0, e1 and so on for the entity, t for the time and v for the input.
class Feature {
 public:
  /// Throws for a definition of the wrong shape. Nothing is looked up.
  explicit Feature(Json definition);

  const Json& json() const { return json_; }

  /// The table that holds its events.
  catalog::TableName TableIn(warehouse::Warehouse& warehouse) const;
  /// Throws unless it suits its source. Returns the names of that source's columns.
  std::vector<std::string> Check(warehouse::Warehouse& warehouse,
                                 const warehouse::Scope& scope) const;

  /// Its events among `rows`, a table or a query in brackets.
  std::string EventsSql(const std::string& rows) const;
  /// The aggregate over t and v.
  const std::string& ValueSql() const { return value_sql_; }
  /// Its value, as `value`, for each distinct entity and time of `labels`, which has the leaf
  /// names.
  std::string PointInTimeSql(const std::string& rows, const std::string& labels) const;
  /// The entities and the times, up to now, at which its value may have changed.
  std::string ChangesSql(const std::string& rows) const;

  /// The Stream that it reads; none for a Delta table.
  std::optional<catalog::TableName> stream;
  std::vector<std::vector<std::string>> entities;
  std::vector<std::string> time;
  std::vector<std::string> input;
  Window window;

 private:
  Fields Source() const;
  std::string TransformedSql(const std::string& rows) const;
  void ReadAggregation(const Fields& aggregation);

  Json json_;
  std::string value_sql_;
};

}  // namespace headrace::features
