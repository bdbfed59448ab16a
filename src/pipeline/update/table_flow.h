#pragma once

#include "pipeline/update/flow_run.h"

namespace headrace::pipeline {

/// Does what a triggered update does for the flow.
void CatchUp(FlowRun& run);

/// Commits the next epoch of a flow that reads a stream, if there is one. `look` is as for
/// EpochRun::Next.
bool RunNextEpoch(FlowRun& run, bool look);

/// Whether the flow is a ONCE flow that has come to its end.
bool HasRunOnce(const Flow& flow, const std::optional<Manifest>& last);

}  // namespace headrace::pipeline
