#pragma once

#include <string>

#include "delta/actions.h"
#include "kernel/engine.h"

namespace headrace::delta {

enum class CheckpointPart {
  kSnapshot,    ///< All but the `remove` actions.
  kDefinition,  ///< The protocol and the metadata.
  kTombstones,  ///< The `remove` actions.
};

/// The actions of one file of a checkpoint, Parquet or JSON, with those of its sidecars, which lie
/// in `log_folder`. Those that are not of `part` may be left out.
Actions ReadCheckpoint(const kernel::Engine& engine, const std::string& log_folder,
                       const std::string& path, CheckpointPart part);

/// `actions` as a classic checkpoint, in which no file is a change of data.
std::string EncodeCheckpoint(const Actions& actions);

}  // namespace headrace::delta
