#pragma once

#include "delta/snapshot.h"

namespace headrace::warehouse {

/// The app id whose version in a table is its generation: how many full refreshes it has had.
inline constexpr const char* kGenerationApp = "headrace/generation";

inline int64_t GenerationOf(const delta::Snapshot& table) {
  return table.VersionOf(kGenerationApp).value_or(0);
}

}  // namespace headrace::warehouse
