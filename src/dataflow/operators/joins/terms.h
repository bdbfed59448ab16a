#pragma once

#include <array>
#include <optional>

#include "dataflow/operators/plans.h"

namespace headrace::dataflow {

/// A join's condition, by what each part asks of the two sides.
struct JoinTerms {
  JoinTerms(const kernel::ExprPtr& condition, const ColumnIds& left, const ColumnIds& right);

  /// Equal by position.
  std::array<std::vector<kernel::ExprPtr>, 2> keys;
  /// What the keys need in order to match: that they are not NULL, unless `<=>` compares them.
  std::array<std::vector<kernel::ExprPtr>, 2> key_tests;
  std::array<std::vector<kernel::ExprPtr>, 2> one_sided;
  std::vector<kernel::ExprPtr> rest;
};

/// Whether a join of this kind gives the rows of `side` that have no match.
bool KeepsUnmatched(kernel::Join::Kind kind, size_t side);

/// If `conditions` keep the time `own` from lying far before the time `other`: the milliseconds to
/// add to the watermark to get the last `own` that no later `other` can match.
std::optional<int64_t> EvictionOffset(std::span<const kernel::ExprPtr> conditions,
                                      kernel::ColumnId own, kernel::ColumnId other);

}  // namespace headrace::dataflow
