#pragma once

#include "pipeline/graph/graph.h"

namespace headrace::pipeline {

/// For a table that is to get a full refresh: the rows that it has and that its flows would not
/// give again, a sentence for each cause.
std::vector<std::string> LossesOf(const Dataset& table, warehouse::Warehouse& warehouse);

}  // namespace headrace::pipeline
