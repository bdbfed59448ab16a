#pragma once

#include "kernel/expr.h"
#include "types/settings.h"

namespace headrace::functions {

enum class CastMode {
  /// CAST, and the casts that coercion adds. A bad value throws in ANSI mode; without it, it wraps
  /// around or gives NULL.
  kExplicit,
  /// TRY_CAST: a bad value gives NULL.
  kTry,
  /// A write into a table's column: only Spark's safe assignments, and a bad value always throws.
  /// Struct fields match by position.
  kStoreAssignment,
};

bool CanCast(const DataType& from, const DataType& to, CastMode mode, const Settings& settings);

/// Whether Spark takes the cast for one that loses nothing.
bool CanUpCast(const DataType& from, const DataType& to);

/// `value` as a `to`; `value` itself if it is one. Unless CanCast, throws DATATYPE_MISMATCH, or for
/// a store assignment INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST.
kernel::ExprPtr Cast(kernel::ExprPtr value, const DataType& to, CastMode mode,
                     const Settings& settings);

}  // namespace headrace::functions
