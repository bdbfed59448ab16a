#include "connectors/files/file_stamp.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace headrace::connectors {
namespace {

/// Of the file's first `size` bytes. Nullopt if it is gone.
std::optional<int64_t> Digest(storage::FileSystem& files, const std::string& path, int64_t size,
                              int64_t end_bytes) {
  std::array<char, 64 << 10> buffer;
  uint64_t digest = 0;
  try {
    const auto file = files.Open(path);
    const auto add = [&](int64_t begin, int64_t end) {
      for (; begin < end; begin += std::ssize(buffer)) {
        const auto bytes = std::span(buffer).first(std::min(end - begin, std::ssize(buffer)));
        file->ReadAt(begin, bytes);
        digest = XXH3_64bits_withSeed(bytes.data(), bytes.size(), digest);
      }
    };
    add(0, std::min(size, end_bytes));
    add(std::max(size - end_bytes, end_bytes), size);
  } catch (const Error& error) {
    if (!error.Is(storage::kPathNotFound)) throw;
    return std::nullopt;
  }
  return static_cast<int64_t>(digest);
}

}  // namespace

FileStamp FileStamp::Of(storage::FileSystem& files, const storage::FileInfo& file,
                        int32_t end_bytes) {
  const auto digest = end_bytes > 0 ? Digest(files, file.path, file.size, end_bytes) : std::nullopt;
  return {file.size, file.modified_micros, digest.value_or(0), digest ? end_bytes : 0};
}

FileChange ChangeSince(const FileStamp& stamp, storage::FileSystem& files,
                       const storage::FileInfo& file) {
  const bool has_grown = stamp.may_grow && file.size > stamp.size;
  if (file.size != stamp.size && !has_grown) return FileChange::kOverwritten;
  if (stamp.end_bytes > 0 && Digest(files, file.path, stamp.size, stamp.end_bytes) != stamp.digest)
    return FileChange::kOverwritten;
  if (has_grown) return FileChange::kContinued;
  const bool is_whole_digest = stamp.size <= 2 * int64_t{stamp.end_bytes};
  return is_whole_digest || stamp.HasSizeAndTime(file) ? FileChange::kNone : FileChange::kUnknown;
}

}  // namespace headrace::connectors
