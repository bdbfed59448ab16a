#pragma once

#include "delta/log.h"
#include "incremental/cdc/change_target.h"
#include "incremental/changes/helper_tables.h"
#include "incremental/changes/plans.h"

// Statements, and other engines, may change the rows of an AUTO CDC target. The rows then count,
// and the kept events are rewritten to agree with them.
namespace headrace::incremental {

/// The helper that holds the kept events, and its property that holds the ChangeTarget.
inline constexpr const char* kEvents = "events";
inline constexpr const char* kTargetProperty = "headrace.changeTarget";

/// Rewrites the events of the keys that others have changed in `table` since `helpers` were
/// committed, or with `all_keys` of any key that disagrees. No file of `helpers` then has a value
/// that went. Returns whether `helpers` are to be committed. Throws if versions of a key overlap.
bool Reconcile(delta::Log& log, const delta::SnapshotPtr& table, const ChangeTarget& target,
               HelperTables& helpers, const Runner& runner, bool all_keys = false);

/// A value of a key's column as events have it, from one as `table` has it.
kernel::ExprPtr KeyInEvents(kernel::ExprPtr value, const Field& column,
                            const delta::Metadata& table);

/// Bytes that are equal only for equal rows, of any types.
kernel::ExprPtr RowBytes(std::vector<kernel::ExprPtr> values);

}  // namespace headrace::incremental
