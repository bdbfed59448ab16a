#pragma once

#include "delta/row_changes.h"
#include "incremental/changes/plans.h"

namespace headrace::incremental {

/// The rows that a view gains and loses, once equal rows of opposite weights have cancelled.
struct NetChange {
  /// The last column of each batch is its rows' weights.
  explicit NetChange(const std::vector<kernel::Batch>& weighted);

  std::vector<kernel::Batch> added;
  std::vector<kernel::Batch> removed;
};

/// Removes from `table` one row equal to each of `rows`. Returns false if it lacks one.
bool RemoveEqualRows(const Runner& runner, const delta::SnapshotPtr& table,
                     std::vector<kernel::Batch> rows, delta::RowChanges& changes);

}  // namespace headrace::incremental
