#pragma once

#include "dataflow/runtime/resident_plan.h"

namespace headrace::dataflow {

/// Passes the rows of an epoch through the plan's stateful operators. True if the last one's rows
/// went straight on to `sinks`. Else the rest of the plan is still to run, over the operators'
/// outputs, which are added to `context`.
bool RunStages(const StreamSetup& setup, ResidentPlan& resident, kernel::RunContext& context,
               const kernel::SinkFactory& sinks);

}  // namespace headrace::dataflow
