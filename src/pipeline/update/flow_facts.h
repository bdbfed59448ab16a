#pragma once

#include "incremental/cdc/value_origin.h"
#include "pipeline/graph/graph.h"

// What a manifest records of a flow, so that a later update can tell what has changed.
namespace headrace::pipeline {

/// Each is empty for a flow that has none.
incremental::ValueOrigin SequenceOf(const Flow& flow, const Project& project);
incremental::ValueOrigin KeysOf(const Flow& flow, const Project& project);
std::string TimeZoneOf(const Flow& flow);

/// The sources that the flow reads whole, with about how many rows each has.
std::map<std::string, int64_t> TablesReadBy(const Flow& flow);
/// A digest of each of those that is a Delta table, by its id, and of each file, by its name and
/// its bytes or its time.
std::set<std::string> PartsReadBy(const Flow& flow);

}  // namespace headrace::pipeline
