#pragma once

#include "pipeline/update/flow_run.h"

namespace headrace::pipeline {

/// Merges and commits one epoch of a CdcFlow.
void ApplyChanges(FlowRun& run, const kernel::RunContext& context);

}  // namespace headrace::pipeline
