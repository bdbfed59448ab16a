#pragma once

#include "dataflow/checkpoint/stream_state.h"
#include "dataflow/kinship.h"

// Which of the stored positions each stream of a query goes on from.
namespace headrace::dataflow {

struct MatchedQuery {
  /// The same rows and columns. Its joins and unions are in the order that the state has.
  kernel::RelPtr query;
  std::vector<StreamInput> inputs;
};

/// Matches streams by what they read, and those that read the same by their branches. Throws if
/// that leaves it open where a stream starts, or whose state an operator has. `folder` is the
/// query's.
MatchedQuery MatchStreams(const kernel::RelPtr& query, OutputMode mode, const StreamState& state,
                          const std::string& folder);

/// How `source` relates to the stream that `state` has under `key`.
Kinship KinshipOf(const StreamSource& source, const StreamState& state, const std::string& key,
                  const std::string& folder);

/// The marks of `state`, after a query with these inputs.
std::vector<StreamMark> MarksAfter(const StreamState& state, std::span<const StreamInput> inputs);

/// For each input of a stage, the keys of the streams whose rows reach it.
std::vector<std::set<std::string>> StreamsInto(const StreamPlan& plan, size_t stage,
                                               std::span<const StreamInput> inputs);

}  // namespace headrace::dataflow
