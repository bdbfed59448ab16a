#pragma once

#include <optional>
#include <vector>

#include "dataflow/operators/joins/lookup_join.h"

namespace headrace::dataflow {

/// One source, and the operators that its rows pass through.
struct Chain {
  const kernel::Source* source = nullptr;
  kernel::ScanRequest request;  ///< Only the columns that are used.
  std::vector<Step> steps;
};

/// Whether ChainsOf can run `rel`: it has no subquery, and no join unless `lookups` run it.
bool IsChained(const kernel::Rel& rel, bool with_lookups);

/// Chains whose outputs together are the rows of `rel`; nullopt unless IsChained.
std::optional<std::vector<Chain>> ChainsOf(const kernel::Rel& rel,
                                           const kernel::RunContext& context,
                                           LookupJoins* lookups = nullptr);

}  // namespace headrace::dataflow
