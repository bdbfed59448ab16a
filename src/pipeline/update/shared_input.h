#pragma once

#include "pipeline/update/checkpoint.h"

namespace headrace::pipeline {

/// What `flow` reads from the start of that which `other` has read and reads no more; else empty.
/// `own` is null for a new flow, and `successor` for one that has left the code.
std::string SharedInput(const Flow& flow, const StoredFlow* own, const StoredFlow& other,
                        const Flow* successor, const Graph& graph);

}  // namespace headrace::pipeline
