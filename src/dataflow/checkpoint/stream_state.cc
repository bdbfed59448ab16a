#include "dataflow/checkpoint/stream_state.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "state/journal.h"

namespace headrace::dataflow {

std::optional<Position> StreamState::PositionOf(const std::string& key) const {
  const auto found = positions.find(key);
  return found == positions.end() ? std::nullopt : std::optional(found->second);
}

std::string SourceFolder(const std::string& folder, const std::string& key) {
  return folder + "/sources/" + storage::PathSegment(key);
}

std::string StateFolder(const std::string& folder, size_t stage) {
  return fmt::format("{}/state/{}", folder, stage);
}

void RemoveUnused(storage::FileSystem& files, const std::string& folder, const StreamState& state) {
  for (const auto& [key, position] : state.positions) {
    for (const storage::FileInfo& file : files.List(SourceFolder(folder, key))) {
      if (std::ranges::count(position.files, storage::BaseName(file.path)) == 0)
        files.Remove(file.path);
    }
  }
  for (size_t i = 0; i < state.operators.size(); ++i) {
    for (const storage::FileInfo& file : files.List(StateFolder(folder, i))) {
      const std::string_view name = storage::BaseName(file.path);
      if (state::EpochOfFile(name) < state.epoch &&
          std::ranges::count(state.operators[i].files, name) == 0) {
        files.Remove(file.path);
      }
    }
  }
}

}  // namespace headrace::dataflow
