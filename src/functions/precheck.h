#pragma once

#include "kernel/expr.h"

namespace headrace::functions {

/// A test that is much cheaper than `condition`, never fails, and holds for every row that meets
/// it; or null. There is one for `from_json(text, schema).field = 'word'`, and the same with IN: it
/// looks for the word in the text, so that events of other kinds need not be parsed.
kernel::ExprPtr Precheck(const kernel::Expr& condition);

}  // namespace headrace::functions
