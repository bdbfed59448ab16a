#pragma once

#include <string>

#include "kernel/rel.h"

namespace headrace::incremental {

/// Where a key or the sequence of an AUTO CDC flow comes from. Casts, aliases and views are looked
/// through.
struct ValueOrigin {
  /// Of `value`, an expression over the rows of `query`.
  static ValueOrigin Of(const kernel::Expr& value, const kernel::Rel& query);

  bool operator==(const ValueOrigin&) const = default;

  /// The sources' columns and fields, in order: "at, event.offset".
  std::string columns;
  /// The same within their functions, and with the constants.
  std::string formula;
};

}  // namespace headrace::incremental
