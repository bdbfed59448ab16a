#pragma once

#include <optional>

#include "delta/snapshot.h"
#include "kernel/engine.h"

// A row's id and commit version follow from its file and its place there. A row that is rewritten
// takes them along in two hidden columns.
namespace headrace::delta {

inline constexpr const char* kRowIdColumnProperty = "delta.rowTracking.materializedRowIdColumnName";
inline constexpr const char* kRowVersionColumnProperty =
    "delta.rowTracking.materializedRowCommitVersionColumnName";

enum class Tracked { kNothing, kRowId, kCommitVersion };

/// Which of the hidden columns `field` is.
Tracked TrackedBy(const Field& field, const Metadata& table);

/// `table`, with the row id and the commit version as two more columns if it tracks rows. A scan
/// gives their values, and new files store them.
SnapshotPtr WithTrackedColumns(const SnapshotPtr& table);

/// Gives row ids to the files that `actions` add. If `table`, which is what they make of `base`,
/// tracks rows, it also adds the files again that have none. `base` may be null.
void AssignRowIds(const kernel::Engine& engine, Actions& actions, const Metadata& table,
                  const Snapshot* base, const std::string& root);

}  // namespace headrace::delta
