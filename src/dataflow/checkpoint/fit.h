#pragma once

#include "dataflow/checkpoint/stream_state.h"

// How the state that one query left suits the query that takes its place.
namespace headrace::dataflow {

/// For each part of a stage, its position among the stored ones; none for a new part.
using PartSources = std::vector<std::optional<size_t>>;

struct StateFit {
  /// The first change that keeps the plan from going on with the state as it is; else empty.
  std::string incompatibility;
  /// The first change for which the state cannot be converted either; else empty.
  std::string obstacle;
  /// For each stage whose entries have to be converted, by its number.
  std::map<size_t, PartSources> conversions;
};

StateFit FitOf(const StreamState& state, const StreamPlan& plan, bool compares_delays = true);

/// Matches parts by their formulas, and if both lists have the same names, the rest by those.
PartSources MatchParts(const std::vector<StatePart>& stored, const std::vector<StatePart>& wanted);

}  // namespace headrace::dataflow
