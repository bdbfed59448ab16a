#pragma once

#include "dataflow/checkpoint/stream_state.h"

namespace headrace::dataflow {

/// Writes the entries that `plan` cannot use as they are to new files under `folder`, and names
/// those in `state`. The old files stay, for as long as no commit has taken the new state. Returns
/// false if the state fitted already.
bool ConvertState(StreamState& state, const StreamPlan& plan, const kernel::Engine& engine,
                  const std::string& folder);

}  // namespace headrace::dataflow
