#pragma once

#include "kernel/expr.h"

// Forms that DuckDB lacks, as calls that evaluate an expression themselves.
namespace headrace::kernel {

/// Op::kTry over `attempt`. DuckDB's own TRY mixes up rows inside a CASE.
ExprPtr TryAsCall(const ExprPtr& attempt, int64_t query_time_micros);

/// `let` is a Let.
ExprPtr LetAsCall(const Expr& let, int64_t query_time_micros);

}  // namespace headrace::kernel
