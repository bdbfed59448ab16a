#pragma once

#include "pipeline/graph/graph.h"
#include "pipeline/update/manifest.h"

// Whether a flow, as its code is now, can go on from what it has stored.
namespace headrace::pipeline {

/// Why a flow cannot go on.
struct Obstacle {
  std::string error_class;
  std::string reason;
  /// A way out other than a full refresh.
  std::string way_out;
  /// Whether --keep-state is one.
  bool can_keep_state = false;
};

/// Sets the flow's streams, and puts its query in the order of its state. `last` is its manifest,
/// if it has one. After an obstacle that --keep-state would not clear, its streams are not set.
std::optional<Obstacle> Resume(Flow& flow, const std::optional<Manifest>& last,
                               const Project& project);

/// The same, for a flow that is about to run. It throws for an obstacle.
void ResumeOrThrow(Flow& flow, const Project& project);

}  // namespace headrace::pipeline
