#pragma once

#include "base/error.h"
#include "base/uuid.h"
#include "storage/file_system.h"

namespace headrace::storage {

/// Makes the folder and those above it. An object store keeps no empty folder.
inline void MakeFolder(FileSystem& files, const std::string& path) {
  if (const auto entry = files.Stat(path)) {
    if (entry->is_directory) return;
    throw Error("PATH_ALREADY_EXISTS", "{} is a file", path);
  }
  const std::string marker = JoinPath(path, "." + NewUuid());
  files.Put(marker, "");
  files.Remove(marker);
}

}  // namespace headrace::storage
