#pragma once

#include "dataflow/checkpoint/stream_state.h"

// A CHAR is padded as it is read. State from before its column was CHAR, or from 0.1.0, may hold
// keys without padding, which no later row would find.
namespace headrace::dataflow {

/// Says which operator holds a key that lacks its padding; else empty. It reads the state under
/// `folder` only where the padding is new. The state fits `plan` otherwise.
std::string UnpaddedKeys(const StreamState& state, const StreamPlan& plan,
                         const kernel::Engine& engine, const std::string& folder);

}  // namespace headrace::dataflow
