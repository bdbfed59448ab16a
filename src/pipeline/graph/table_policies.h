#pragma once

#include "pipeline/graph/graph.h"

// The row filter and masks of a pipeline's table, while its columns change.
namespace headrace::pipeline {

/// Those of the table's definition. A mask of `current` that it declared before stays among them
/// while the table still stores a column that has left the definition.
catalog::Policies PoliciesToDeclare(const Dataset& table, const catalog::Policies& current);

/// Throws if a definition's row filter or mask does not fit the planned columns, or if one that a
/// statement has set uses a column that the table is to lose.
void CheckPlannedPolicies(const Dataset& table, warehouse::Warehouse& warehouse);

}  // namespace headrace::pipeline
