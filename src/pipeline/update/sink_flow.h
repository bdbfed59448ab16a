#pragma once

#include "pipeline/update/flow_run.h"

namespace headrace::pipeline {

/// Sends and commits one epoch of a SinkFlow.
void SendRows(FlowRun& run, const kernel::RunContext& context);

/// Gives a sink that takes whole epochs the one that an earlier run left undelivered, if any.
void SendAgain(FlowRun& run);

/// Passes rows to the flow's sink as they arrive, until the stop, and calls `committed` after each
/// commit. Returns false at once if a source cannot be read so.
bool RunInRealTime(FlowRun& run, const std::function<void()>& committed);

}  // namespace headrace::pipeline
