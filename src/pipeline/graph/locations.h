#pragma once

#include "pipeline/graph/graph.h"

namespace headrace::pipeline {

/// Throws if a table's LOCATION is that of another table of any pipeline, or has changed so that
/// the table would leave its rows behind.
void CheckLocations(const Graph& graph);

}  // namespace headrace::pipeline
