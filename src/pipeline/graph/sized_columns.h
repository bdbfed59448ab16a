#pragma once

#include "pipeline/graph/graph.h"

// The CHAR and VARCHAR columns of a pipeline's tables.
namespace headrace::pipeline {

/// Settles which columns of `table.plan.wanted` are CHAR. One without a declared type is, if every
/// flow gives it a CHAR of one length.
void PlanCharColumns(Dataset& table);

/// Makes the lengths in `table.plan.wanted` agree with the rows that a streaming table keeps, or
/// throws. No stored value may come to read differently, since the table's readers keep it as a
/// key. Reads the rows only where a length has changed.
void KeepStoredLengths(Dataset& table, plan::Environment& environment);

}  // namespace headrace::pipeline
