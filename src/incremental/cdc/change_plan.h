#pragma once

#include <optional>
#include <string>
#include <vector>

#include "incremental/cdc/change_target.h"
#include "plan/resolver.h"
#include "sql/statement.h"

namespace headrace::incremental {

class SnapshotSeries;

/// An AUTO CDC flow, resolved against its source.
struct ChangePlan : ChangeTarget {
  ChangePlan(const sql::ChangeCapture& written, const plan::ResolvedQuery& source,
             plan::Environment& environment, std::shared_ptr<SnapshotSeries> series);

  /// The columns that the flow gives its target.
  Schema TargetColumns() const;

  /// Settles the rest against the target's schema, once that is known. `shared_sequence` is the one
  /// that all flows into the target share.
  void Bind(const Schema& target, const DataType& shared_sequence, const Settings& settings);

  const sql::ChangeCapture& written;
  const plan::ResolvedQuery& source;
  /// Null unless the flow takes numbered snapshots.
  std::shared_ptr<SnapshotSeries> snapshots;
  std::vector<std::string> keys;
  /// The source's columns that go to the target.
  std::vector<size_t> selected;
  // Over the source. A snapshot's `sequence` is its version, or else the query's time.
  kernel::ExprPtr sequence;
  kernel::ExprPtr op;       ///< A ChangeOp.
  kernel::ExprPtr listed;   ///< Null unless events list their columns.
  kernel::ExprPtr applies;  ///< Null if all rows do.

  /// Of the payload, over the source.
  std::vector<kernel::ExprPtr> values;
  /// What must stay the same for as long as the target is not refreshed in full.
  std::string signature;
};

}  // namespace headrace::incremental
