#pragma once

#include "kernel/rel.h"

// The filters of a view may read the clock and apply expectations, and still be followed.
namespace headrace::incremental {

/// `expr` as it is at that time.
kernel::ExprPtr AtTime(const kernel::ExprPtr& expr, int64_t micros);

/// A filter's condition at that time, without the counts and failures of any expectations.
kernel::ExprPtr PlainCondition(const kernel::ExprPtr& condition, int64_t micros);

/// Whether `condition` may keep other rows at one time than at the other.
bool DiffersBetween(const kernel::ExprPtr& condition, int64_t micros, int64_t other_micros);

/// Whether `plan` is repeatable once its filters have plain conditions.
bool VariesOnlyInFilters(const kernel::RelPtr& plan);

}  // namespace headrace::incremental
