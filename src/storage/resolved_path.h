#pragma once

#include <string>

#include "storage/file_system.h"

namespace headrace::storage {

/// The one name of the place that `path` means to `files`: a URL, or an absolute path without
/// mounts, links, dots or a last slash. The place need not exist.
std::string ResolvedPath(FileSystem& files, const std::string& path);

}  // namespace headrace::storage
