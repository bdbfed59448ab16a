#pragma once

#include <map>
#include <string>
#include <vector>

#include "dataflow/checkpoint/stream_state.h"
#include "incremental/cdc/value_origin.h"
#include "pipeline/update/event.h"

namespace headrace::pipeline {

inline constexpr std::string_view kCheckpointUnreadable = "CHECKPOINT_UNREADABLE";

/// All that a flow must know to go on from one of its commits.
struct Manifest {
  /// Throws kCheckpointUnreadable. Its event has no flow and no dataset.
  static Manifest Read(storage::FileSystem& files, const std::string& path);
  std::string ToJson() const;

  dataflow::StreamState stream;
  /// Of a materialized view: what it computed, and the version of each input.
  std::string plan;
  std::vector<std::string> inputs;
  /// What the event log is to say of the commit.
  Event event;
  /// The number of the flow's manifest before it, or -1.
  int64_t previous = -1;
  /// The QueryDigest of the flow; empty in early checkpoints.
  std::string query;
  /// Of an AUTO CDC flow. Format 1 has none.
  incremental::ValueOrigin sequence;
  /// What a ONCE flow has read whole, with about how many rows; and whether it has more of a
  /// stream.
  std::map<std::string, int64_t> tables;
  bool is_unfinished = false;
  /// Whether the flow has seen others than flows change its table's rows. Format 1 does not say.
  std::optional<bool> is_table_edited;
  /// The PartsReadBy a ONCE flow.
  std::set<std::string> parts;
  /// The session time zone that its state was computed in. Format 1 does not say.
  std::string time_zone;
  /// The KeysOf an AUTO CDC or REPLACE USING flow. Format 1 has none.
  incremental::ValueOrigin keys;
};

}  // namespace headrace::pipeline
