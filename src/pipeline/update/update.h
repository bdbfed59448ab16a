#pragma once

#include <stop_token>
#include <vector>

#include "pipeline/graph/graph.h"
#include "pipeline/update/progress.h"

namespace headrace::pipeline {

/// Processes the data that is at hand, and if the project is continuous all that comes until
/// `stop`. Returns what went wrong. Only one update of a pipeline runs at a time; another is
/// refused.
std::vector<Error> RunUpdate(warehouse::Warehouse& warehouse, const Definition& definition,
                             const Selection& selection, Progress& progress,
                             const std::stop_token& stop = {});

/// Resolves the pipeline as RunUpdate does, and writes nothing. `progress` gets the flows.
std::vector<Error> DryRun(warehouse::Warehouse& warehouse, const Definition& definition,
                          const Selection& selection, Progress& progress);

}  // namespace headrace::pipeline
