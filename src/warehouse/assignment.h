#pragma once

#include "kernel/expr.h"
#include "types/settings.h"

namespace headrace::warehouse {

/// How the columns of a query, and the fields of its structs, find those of a table.
enum class Matching { kByName, kByPosition };

/// `value` as it is stored in `column`. By name, a struct's missing fields become NULL, and one too
/// many is an error.
kernel::ExprPtr Assign(kernel::ExprPtr value, const Field& column, Matching matching,
                       const Settings& settings);

}  // namespace headrace::warehouse
