#pragma once

#include "connectors/delta/delta_source.h"
#include "dataflow/stream_source.h"

namespace headrace::connectors {

/// The next file to read: of those that a version holds, or else of those that it adds.
struct DeltaOffset {
  /// Nullopt for the position of another kind of source.
  static std::optional<DeltaOffset> Of(const dataflow::Position& position);
  bool operator==(const DeltaOffset&) const = default;

  std::string table_id;
  int64_t version = 0;
  int64_t file = 0;
  bool whole_snapshot = false;
};

kernel::SourcePtr OpenDeltaStream(DeltaSourceSpec spec);

}  // namespace headrace::connectors
