#pragma once

#include <map>
#include <string>
#include <vector>

#include "storage/file_system.h"

namespace headrace::delta {

/// What lies in a `_delta_log` folder.
struct LogListing {
  LogListing(storage::FileSystem& files, const std::string& folder, int64_t first_version = 0);

  /// -1 if there is no table.
  int64_t LastVersion() const;

  std::map<int64_t, storage::FileInfo> commits;
  /// For each version that has a whole checkpoint, the paths of one's files.
  std::map<int64_t, std::vector<std::string>> checkpoints;
  /// Every file whose name starts with a version.
  std::multimap<int64_t, storage::FileInfo> all;
};

/// The file that tells which checkpoint is the last.
inline constexpr std::string_view kLastCheckpoint = "_last_checkpoint";

/// Whether `file` is still there, with the same size and time.
bool IsUnchanged(storage::FileSystem& files, const storage::FileInfo& file);

/// `suffix` is ".json" or ".checkpoint.parquet".
std::string LogFilePath(const std::string& folder, int64_t version, std::string_view suffix);

}  // namespace headrace::delta
