#pragma once

#include "kernel/batch.h"
#include "types/legacy_calendar.h"

namespace headrace::kernel {

/// Changes each DATE and TIMESTAMP in `batch`, which owns its columns.
void RebaseBatch(Batch& batch, const Rebase& rebase);

/// For the kernel's own use: the same for a column that holds days or microseconds.
void RebaseLeaf(duckdb::Vector& column, size_t rows, const Rebase& rebase);

}  // namespace headrace::kernel
