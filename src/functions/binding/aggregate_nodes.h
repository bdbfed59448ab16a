#pragma once

#include "functions/binding/call.h"

// The kernel's aggregates, from which Spark's are composed.
namespace headrace::functions {

/// The kernel's aggregate `name`, with DISTINCT if the call has it.
ExprPtr Aggregate(const Call& call, Text name, const DataType& type, const Exprs& args);
ExprPtr CountOf(const Call& call, const ExprPtr& value);
/// The group's values, NULLs included, as an array; NULL for no rows.
ExprPtr AllOf(const Call& call, const ExprPtr& value);

}  // namespace headrace::functions
