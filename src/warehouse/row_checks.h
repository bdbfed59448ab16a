#pragma once

#include "delta/snapshot.h"
#include "kernel/engine.h"
#include "plan/resolver.h"

namespace headrace::warehouse {

/// Whether `test` is true for every row of `table`. Reads up to the first row for which it is not.
bool HoldsForAllRows(const sql::Expr& test, const kernel::Engine& engine,
                     const delta::SnapshotPtr& table, plan::Environment& environment);

}  // namespace headrace::warehouse
