#pragma once

#include "dataflow/checkpoint/stream_state.h"
#include "pipeline/graph/graph.h"

namespace headrace::pipeline {

class FlowRun;
class RemoteRun;

/// The trait of a stateful operator that names the remote engine whose state it has.
inline constexpr const char* kEngineTrait = "engine";

/// An engine elsewhere that reads, computes and writes the rows. The graph, the positions, the
/// commits and the event log stay here. Safe to share among threads.
class RemoteEngine {
 public:
  virtual ~RemoteEngine() = default;

  virtual std::string name() const = 0;
  /// Calls `resolve`, so that it gives plans for this engine. Adds the refusals of what it lacks.
  virtual std::vector<Error> Resolve(Graph& graph,
                                     const std::function<std::vector<Error>()>& resolve) = 0;
  virtual std::unique_ptr<RemoteRun> Start(FlowRun& run) = 0;
};

/// Each engine keeps the state of streams in its own form. Why `state` is of no use to the engine
/// of `project`; empty if it is.
std::string EngineIncompatibility(const dataflow::StreamState& state, const Project& project);

}  // namespace headrace::pipeline
