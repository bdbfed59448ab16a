#pragma once

#include <vector>

#include "kernel/parts.h"

// Small steps in taking plans apart.
namespace headrace::dataflow {

using kernel::ColumnIds;

/// Adds the columns that `expr` refers to, also from its subqueries.
void AddRefs(const kernel::Expr& expr, ColumnIds& ids);
/// Those of `columns` that are among `ids`.
std::vector<kernel::Column> Among(std::span<const kernel::Column> columns, const ColumnIds& ids);

/// As AllOf, but TRUE for no conditions.
kernel::ExprPtr Conjunction(std::vector<kernel::ExprPtr> conditions);

bool IsRandom(const kernel::ExprPtr& expr);
/// Whether it can be evaluated over one batch: it holds no subquery and no window function.
bool IsRowWise(const kernel::ExprPtr& expr);

/// `value` in a form whose bytes are equal for values that are: one zero, and one NaN.
kernel::ExprPtr AsKey(kernel::ExprPtr value);

}  // namespace headrace::dataflow
