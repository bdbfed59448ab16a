#pragma once

#include "dataflow/checkpoint/stream_state.h"

// The branches of a streaming query: each of its streams, with what is computed from it alone.
namespace headrace::dataflow {

/// The streams that `query` reads, each once and in the order of the plan. They have no keys yet.
std::vector<StreamInput> BranchesOf(const kernel::Rel& query);

/// `query`, with the inputs of its unions and joins ordered by the least rank of their streams. An
/// input that has no ranked stream keeps its place. The rows and the columns stay the same.
kernel::RelPtr Reordered(const kernel::RelPtr& query,
                         const std::map<const kernel::Source*, size_t>& ranks);

}  // namespace headrace::dataflow
