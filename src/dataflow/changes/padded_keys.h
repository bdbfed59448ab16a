#pragma once

#include "dataflow/lineage.h"
#include "dataflow/stream_state.h"

// A CHAR is padded as it is read. State from before its column was CHAR, or from 0.1.0, may hold
// keys without padding, which no later row would find.
namespace headrace::dataflow {

/// The trait that has the schema of an operator's stored keys, if one of them comes from a CHAR.
inline constexpr const char* kPaddedKeysTrait = "padded keys";

/// `keys` are in the order in which the operator stores them. For a join, `others` are those of the
/// other side.
void NotePaddedKeys(const Lineage& lineage, std::span<const kernel::ExprPtr> keys, Traits& traits,
                    std::span<const kernel::ExprPtr> others = {});

/// Says which operator holds a key that lacks its padding; else empty. It reads the state under
/// `folder` only where the padding is new. The state fits `plan` otherwise.
std::string UnpaddedKeys(const StreamState& state, const StreamPlan& plan,
                         const kernel::Engine& engine, const std::string& folder);

}  // namespace headrace::dataflow
