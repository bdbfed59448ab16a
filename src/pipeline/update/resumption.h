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

/// What a manifest records of the flow.
incremental::ValueOrigin SequenceOf(const Flow& flow, const Project& project);
incremental::ValueOrigin KeysOf(const Flow& flow, const Project& project);
std::string TimeZoneOf(const Flow& flow);
std::map<std::string, int64_t> TablesReadBy(const Flow& flow);
/// A digest of each of those that is a Delta table, by its id, and of each file, by its name and
/// its bytes or its time.
std::set<std::string> PartsReadBy(const Flow& flow);

}  // namespace headrace::pipeline
