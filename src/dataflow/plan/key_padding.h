#pragma once

#include "dataflow/operators/stateful/keyed_operator.h"
#include "dataflow/plan/lineage.h"

namespace headrace::dataflow {

/// The trait that has the schema of an operator's stored keys, if one of them comes from a CHAR.
inline constexpr const char* kPaddedKeysTrait = "padded keys";

/// `keys` are in the order in which the operator stores them. For a join, `others` are those of the
/// other side.
void NotePaddedKeys(const Lineage& lineage, std::span<const kernel::ExprPtr> keys, Traits& traits,
                    std::span<const kernel::ExprPtr> others = {});

}  // namespace headrace::dataflow
