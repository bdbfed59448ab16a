#include "storage/local_file_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "base/error.h"
#include "base/scheduler.h"
#include "base/uuid.h"
#include "storage/partial_listing.h"

namespace headrace::storage {
namespace {

bool IsMissing() { return errno == ENOENT || errno == ENOTDIR; }

/// The failure that errno describes.
Error Failure(std::string_view action, const std::string& path) {
  const int code = errno;
  Error error(code == ENOENT ? kPathNotFound : kStorageError, "cannot {} {}: {}", action, path,
              std::generic_category().message(code));
  if (code == ENOSPC || code == EDQUOT)
    error.Hint("the disk is full; free some space and run again");
  return error;
}

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags, std::string_view action)
      : fd_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {
    if (fd_ < 0) throw Failure(action, path);
  }
  ~Descriptor() { ::close(fd_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  int get() const { return fd_; }

 private:
  int fd_;
};

std::string Parent(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<size_t>(slash, 1));
}

void SyncDirectory(const std::string& path) {
  if (::fsync(Descriptor(path, O_RDONLY | O_DIRECTORY, "open").get()) != 0) {
    throw Failure("sync", path);
  }
}

void MakeDirectories(const std::string& path) {
  if (::access(path.c_str(), F_OK) == 0) return;
  MakeDirectories(Parent(path));
  if (::mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) throw Failure("create", path);
  SyncDirectory(Parent(path));
}

const std::string& WithParents(const std::string& path) {
  MakeDirectories(Parent(path));
  return path;
}

FileInfo InfoOf(std::string path, const struct stat& status) {
  return {std::move(path), status.st_size,
          status.st_mtim.tv_sec * 1'000'000 + status.st_mtim.tv_nsec / 1000,
          S_ISDIR(status.st_mode)};
}

class LocalReadable final : public ReadableFile {
 public:
  explicit LocalReadable(const std::string& path) : path_(path), fd_(path, O_RDONLY, "read") {
    struct stat status{};
    if (::fstat(fd_.get(), &status) != 0) throw Failure("read", path);
    size_ = status.st_size;
  }

  int64_t Size() const override { return size_; }

  void ReadAt(int64_t offset, std::span<char> buffer) const override {
    while (!buffer.empty()) {
      const ssize_t count = ::pread(fd_.get(), buffer.data(), buffer.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw Failure("read", path_);
      if (count == 0) throw Error(kStorageError, "{} ends early, at byte {}", path_, offset);
      buffer = buffer.subspan(count);
      offset += count;
    }
  }

 private:
  std::string path_;
  Descriptor fd_;
  int64_t size_ = 0;
};

class LocalWritable final : public WritableFile {
 public:
  explicit LocalWritable(const std::string& path)
      : path_(path), fd_(WithParents(path), O_WRONLY | O_CREAT | O_EXCL, "create") {}
  ~LocalWritable() override {
    if (!finished_) ::unlink(path_.c_str());
  }

  void Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = ::write(fd_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw Failure("write", path_);
      bytes.remove_prefix(count);
    }
  }

  void SyncBytes() {
    if (::fdatasync(fd_.get()) != 0) throw Failure("write", path_);
  }

  void Finish() override {
    // A disk takes two flushes at once in the time of one.
    BackgroundTask name([this] { SyncDirectory(Parent(path_)); }, BackgroundTask::Kind::kWaits);
    SyncBytes();
    name.Wait();
    finished_ = true;
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  Descriptor fd_;
  bool finished_ = false;
};

/// Durable bytes under a hidden name beside `path`. The name goes when this does.
struct Staged {
  Staged(const std::string& path, std::string_view bytes)
      : file(JoinPath(Parent(path), fmt::format(".{}.tmp", NewUuid()))) {
    file.Append(bytes);
    file.SyncBytes();
  }
  LocalWritable file;
};

struct LocalLock final : Lock {
  explicit LocalLock(const std::string& path) : fd(WithParents(path), O_RDWR | O_CREAT, "lock") {}
  Descriptor fd;
};

class Local final : public FileSystem, public PartialListing {
 public:
  std::unique_ptr<ReadableFile> Open(const std::string& path) override {
    return std::make_unique<LocalReadable>(path);
  }

  std::optional<FileInfo> Stat(const std::string& path) override {
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0) return InfoOf(path, status);
    if (IsMissing()) return std::nullopt;
    throw Failure("read", path);
  }

  std::vector<FileInfo> List(const std::string& directory) override {
    return ListAfter(directory, "");
  }

  std::vector<FileInfo> ListAfter(const std::string& directory, const std::string& after) override {
    const auto close = [](DIR* handle) { ::closedir(handle); };
    const std::unique_ptr<DIR, decltype(close)> handle(::opendir(directory.c_str()), close);
    if (!handle && IsMissing()) return {};
    if (!handle) throw Failure("list", directory);
    std::vector<FileInfo> entries;
    for (errno = 0; const dirent* entry = ::readdir(handle.get()); errno = 0) {
      const std::string_view name = entry->d_name;
      if (name == "." || name == ".." || name <= after) continue;
      std::string path = JoinPath(directory, name);
      struct stat status{};
      if (::fstatat(::dirfd(handle.get()), entry->d_name, &status, 0) == 0) {
        entries.push_back(InfoOf(std::move(path), status));
      } else if (!IsMissing()) {
        throw Failure("read", path);
      }
    }
    if (errno != 0) throw Failure("list", directory);
    std::ranges::sort(entries, {}, &FileInfo::path);
    return entries;
  }

  std::unique_ptr<WritableFile> Create(const std::string& path) override {
    return std::make_unique<LocalWritable>(path);
  }

  bool PutIfAbsent(const std::string& path, std::string_view bytes) override {
    if (const Staged staged(path, bytes); ::link(staged.file.path().c_str(), path.c_str()) != 0) {
      if (errno == EEXIST) return false;
      throw Failure("write", path);
    }
    SyncDirectory(Parent(path));
    return true;
  }

  void Put(const std::string& path, std::string_view bytes) override {
    const Staged staged(path, bytes);
    if (::rename(staged.file.path().c_str(), path.c_str()) != 0) throw Failure("write", path);
    SyncDirectory(Parent(path));
  }

  void Remove(const std::string& path) override {
    if (::remove(path.c_str()) != 0 && !IsMissing()) throw Failure("remove", path);
  }

  std::unique_ptr<Lock> TryLock(const std::string& path) override {
    auto lock = std::make_unique<LocalLock>(path);
    if (::flock(lock->fd.get(), LOCK_EX | LOCK_NB) == 0) return lock;
    if (errno == EWOULDBLOCK) return nullptr;
    throw Failure("lock", path);
  }
};

}  // namespace

std::shared_ptr<FileSystem> LocalFileSystem() { return std::make_shared<Local>(); }

}  // namespace headrace::storage
