#pragma once

#include "pipeline/graph/graph.h"

namespace headrace::pipeline {

/// A property of a table that a connector fills: the source's name.
inline constexpr const char* kIngestedFrom = "pipelines.ingestion.source";

/// A streaming table keeps its rows, and so its columns and its partitioning: this makes
/// `table.plan.wanted` agree with them. The columns that no flow writes any more are marked
/// inactive.
void KeepStored(Dataset& table);

/// The table's columns, less the inactive ones.
Schema ActiveColumns(const delta::Metadata& table);

std::string FullRefreshHint(const Dataset& table);

}  // namespace headrace::pipeline
