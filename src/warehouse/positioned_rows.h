#pragma once

#include <set>
#include <utility>

#include "delta/snapshot.h"
#include "kernel/engine.h"
#include "plan/resolver.h"
#include "warehouse/assignment.h"

// The parts of plans that change single rows of a table.
namespace headrace::warehouse {

/// The first columns of `rel`, under the same ids and with the names of `schema`.
plan::ResolvedQuery FirstColumns(const kernel::RelPtr& rel, Schema schema);

/// A scan of one version of a table that also tells where each row lies.
struct PositionedRows {
  PositionedRows(const kernel::Engine& engine, const delta::SnapshotPtr& table,
                 const TimeZone& zone);

  /// What delta::RowChanges takes to remove the row.
  std::vector<kernel::ExprPtr> Positions() const;

  kernel::RelPtr scan;
  /// The table's own columns among those of `scan`, to resolve names against.
  plan::ResolvedQuery columns;
};

/// A row of a table, after the assignments of a SET clause.
class NewRow {
 public:
  /// `qualifier` is the table's name or alias.
  NewRow(const plan::ResolvedQuery& old_row, sql::Name qualifier, Settings settings,
         Matching fields = Matching::kByPosition);

  /// `name` is a column, perhaps qualified, perhaps followed by fields.
  void Set(sql::Name name, const kernel::ExprPtr& value, const Place& place);

  /// Without the generated columns that were not set, as those are computed afresh.
  std::pair<Schema, std::vector<kernel::ExprPtr>> Columns() const;

 private:
  kernel::ExprPtr WithField(const kernel::ExprPtr& old_value, const Field& field,
                            std::span<const std::string> path, const kernel::ExprPtr& value) const;

  Schema schema_;
  std::vector<kernel::ExprPtr> values_;
  sql::Name qualifier_;
  Settings settings_;
  Matching fields_;
  std::set<std::string> assigned_;  // Each ends with a dot.
};

}  // namespace headrace::warehouse
