#pragma once

#include "dataflow/checkpoint/stream_state.h"

namespace headrace::dataflow {

/// What becomes of the entries of `state` if `plan` goes on from it, a sentence for each change.
/// FitOf has found no obstacle. `columns` are those of the query.
std::vector<std::string> ConsequencesOf(const StreamState& state, const StreamPlan& plan,
                                        const Schema& columns);

}  // namespace headrace::dataflow
