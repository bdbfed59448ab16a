#pragma once

#include <string>

#include "kernel/rel.h"

namespace headrace::incremental {

/// Where the sequence of an AUTO CDC flow comes from. Casts, aliases and views are looked through.
struct SequenceOrigin {
  /// Of `sequence`, an expression over the rows of `query`.
  static SequenceOrigin Of(const kernel::Expr& sequence, const kernel::Rel& query);

  bool operator==(const SequenceOrigin&) const = default;

  /// The sources' columns and fields, in order: "at, event.offset".
  std::string columns;
  /// The same within their functions, and with the constants.
  std::string formula;
};

}  // namespace headrace::incremental
