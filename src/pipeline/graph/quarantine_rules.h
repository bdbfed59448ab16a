#pragma once

#include "pipeline/graph/graph.h"

namespace headrace::pipeline {

/// Throws unless the flow, which is bound, can have a quarantine, and a replay if one is asked.
void CheckQuarantine(const Flow& flow);

}  // namespace headrace::pipeline
