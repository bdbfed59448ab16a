#pragma once

#include "pipeline/update/flow_run.h"

namespace headrace::pipeline {

/// Writes and commits one epoch of a ReplaceFlow.
void ReplaceRows(FlowRun& run, const kernel::RunContext& context);

}  // namespace headrace::pipeline
