#pragma once

#include <cstdint>

#include "storage/file_system.h"

namespace headrace::connectors {

/// What a file was like when a stream read it.
struct FileStamp {
  /// With a digest of up to `end_bytes` at each end of the file.
  static FileStamp Of(storage::FileSystem& files, const storage::FileInfo& file, int32_t end_bytes);

  bool HasSizeAndTime(const storage::FileInfo& file) const {
    return size == file.size && modified_micros == file.modified_micros;
  }

  int64_t size = 0;
  int64_t modified_micros = 0;
  int64_t digest = 0;
  /// 0 if there is no digest.
  int32_t end_bytes = 0;
  /// It looked cut short, or the kernel did not tell that it was closed.
  bool may_grow = false;
};

enum class FileChange {
  /// It has the same bytes, whatever its time.
  kNone,
  /// It has the same size and a new time, and no digest tells more.
  kUnknown,
  /// It may have been unfinished, and its writer has added to it.
  kContinued,
  kOverwritten,
};

/// Reads as much of `file` as the digest is of.
FileChange ChangeSince(const FileStamp& stamp, storage::FileSystem& files,
                       const storage::FileInfo& file);

}  // namespace headrace::connectors
