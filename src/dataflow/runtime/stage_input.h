#pragma once

#include "dataflow/operators/stateless.h"
#include "dataflow/plan/stream_plan.h"

namespace headrace::dataflow {

/// Gives the rows of one of a stage's inputs to its operator on the calling thread, without an
/// exchange. Finishing it does nothing. `stage` and `out` outlive it.
SinkPtr InlineInput(const StreamPlan::Stage& stage, size_t input, kernel::BatchSink& out);

}  // namespace headrace::dataflow
