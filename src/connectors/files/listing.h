#pragma once

#include <functional>
#include <string>
#include <vector>

#include "connectors/files/source_options.h"
#include "storage/file_system.h"

namespace headrace::connectors {

struct ListedFile {
  storage::FileInfo info;
  /// The path from the folder that the source's path names, or from where its pattern starts.
  std::string relative;
  /// How much of it a stream has read before, while it was unfinished.
  int64_t bytes_read = 0;
};

using ListedFiles = std::vector<ListedFile>;

/// Each may be empty.
struct ListingHooks {
  /// Stands in for FileSystem::List.
  std::function<std::vector<storage::FileInfo>(const std::string& folder)> entries_of;
  /// Leaves out the files for which it is false.
  std::function<bool(const storage::FileInfo&, std::string_view relative)> wanted;
};

/// The files that `path` stands for, ordered by modification time and then by path. Empty files and
/// names that start with `_` or `.` are left out. Throws PATH_NOT_FOUND if there is no such file or
/// folder, or if a pattern matches nothing and `must_match`.
ListedFiles ListFiles(storage::FileSystem& files, const std::string& path,
                      const ListingOptions& options, bool must_match, const ListingHooks& hooks);

}  // namespace headrace::connectors
