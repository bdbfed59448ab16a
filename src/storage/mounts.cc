#include "storage/mounts.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "storage/forwarding_file_system.h"
#include "storage/object_stores.h"
#include "storage/resolved_path.h"

namespace headrace::storage {
namespace {

/// The "s3" of "s3://bucket"; empty for a plain path.
std::string_view SchemeOf(std::string_view path) {
  const size_t end = path.find(":/");
  return end != std::string_view::npos && end + 1 == path.find('/') ? path.substr(0, end) : "";
}

class MountedFiles final : public ForwardingFileSystem {
 public:
  MountedFiles(std::shared_ptr<FileSystem> files, std::vector<Mount> mounts)
      : ForwardingFileSystem(std::move(files)), mounts_(std::move(mounts)) {}

  std::string Forward(const std::string& path) override {
    if (auto mounted = Mounted(path, mounts_)) return *std::move(mounted);
    const std::string_view scheme = SchemeOf(path);
    if (scheme.empty() || IsInObjectStore(path)) return path;
    const size_t start = std::min(path.find_first_not_of('/', scheme.size() + 1), path.size());
    const std::string plain = "/" + path.substr(start);
    if (scheme == "file") return plain;
    if (auto mounted = scheme == "dbfs" ? Mounted(plain, mounts_) : std::nullopt)
      return *std::move(mounted);
    // A URL may hold a password or a token, so only its scheme is shown.
    throw Unsupported(fmt::format("the storage scheme `{}:`", scheme))
        .Hint("use s3://, gs:// or abfss://, or map the path with --mount FROM=TO");
  }

 private:
  std::vector<Mount> mounts_;
};

}  // namespace

std::shared_ptr<FileSystem> WithMounts(std::shared_ptr<FileSystem> files,
                                       std::vector<Mount> mounts) {
  return std::make_shared<MountedFiles>(std::move(files), std::move(mounts));
}

std::optional<std::string> Mounted(const std::string& path, const std::vector<Mount>& mounts) {
  std::optional<std::string> best;
  size_t longest = 0;
  for (const auto& [from, to] : mounts) {
    const size_t size = from.find_last_not_of('/') + 1;
    if (path.compare(0, size, from, 0, size) != 0 || (path.size() > size && path[size] != '/'))
      continue;
    if (best && size <= longest) continue;
    best = to + path.substr(size);
    longest = size;
  }
  if (best || !SchemeOf(path).empty() || path.find("./") == std::string::npos) return best;
  const std::string plain = std::filesystem::path(path).lexically_normal();
  return plain == path ? std::nullopt : Mounted(plain, mounts);
}

std::string ResolvedPath(FileSystem& files, const std::string& path) {
  namespace fs = std::filesystem;
  auto* mounted = dynamic_cast<MountedFiles*>(&files);
  std::string place = mounted ? mounted->Forward(path) : path;
  if (IsInObjectStore(place)) {
    const std::string_view scheme = SchemeOf(place);
    place = fmt::format("{}://{}",
                        scheme == "s3a"    ? "s3"
                        : scheme == "abfs" ? "abfss"
                                           : scheme,
                        fs::path(place.substr(scheme.size() + 3)).lexically_normal().string());
  } else {
    const fs::path absolute = fs::absolute(place.empty() ? "." : place);
    std::error_code unreadable;
    const fs::path real = fs::weakly_canonical(absolute, unreadable);
    place = unreadable ? absolute.lexically_normal() : real;
  }
  if (place.size() > 1 && place.ends_with('/')) place.pop_back();
  return place;
}

bool IsAbsolute(std::string_view path) { return path.starts_with('/') || !SchemeOf(path).empty(); }

}  // namespace headrace::storage
