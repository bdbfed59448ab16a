#pragma once

#include <functional>

#include "kernel/parts.h"

// Taking typed plans apart.
namespace headrace::incremental {

using kernel::ColumnIds;

/// `rel`, with `change` of each input and of the plan of each of its own subqueries.
kernel::RelPtr WithChildren(const kernel::Rel& rel,
                            const std::function<kernel::RelPtr(const kernel::RelPtr&)>& change);

/// The subqueries in the expressions of `rel` itself.
std::vector<kernel::ExprPtr> SubqueriesOf(const kernel::Rel& rel);

/// The columns that it uses and does not make: those of an enclosing query.
ColumnIds OuterColumns(const kernel::Rel& rel);
ColumnIds ColumnsOf(const kernel::Expr& expr);

bool HasWindow(const kernel::Rel& rel);
bool IsUnionAll(const kernel::Rel& rel);

}  // namespace headrace::incremental
