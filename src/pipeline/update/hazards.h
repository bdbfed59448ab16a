#pragma once

#include "pipeline/graph/graph.h"

// What an update does only once the user has agreed: lose rows for good, or append them twice.
namespace headrace::pipeline {

inline constexpr std::string_view kFullRefreshNotConfirmed = "FULL_REFRESH_NOT_CONFIRMED";
inline constexpr std::string_view kNewFlowNotConfirmed = "NEW_FLOW_NOT_CONFIRMED";

/// For a table that is not reset, once its flows are resumed: how new flows, and streams that have
/// moved between flows, would repeat or lose its rows. Each sentence lacks the table as its
/// subject.
std::vector<std::string> HazardsOf(const Dataset& table, const Graph& graph);

/// Warns of the hazards of a resolved graph. Returns a refusal if there are any, unless the user
/// has agreed.
std::vector<Error> CheckHazards(Graph& graph);

bool IsUnconfirmed(const Error& error);

}  // namespace headrace::pipeline
