#pragma once

#include <climits>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "base/clock.h"
#include "base/error.h"
#include "storage/file_system.h"

namespace headrace::testing {

/// Files in memory, which can be made to fail. A file that is not finished never appears, as after
/// a power cut.
class MemoryFileSystem final : public storage::FileSystem {
 public:
  enum class Fault {
    kNone,
    kRefused,    ///< The call fails, and does nothing.
    kReplyLost,  ///< The call takes effect, and then fails.
  };

  /// The same files, with no faults and no locks.
  std::shared_ptr<MemoryFileSystem> Copy() const {
    auto copy = std::make_shared<MemoryFileSystem>();
    const std::lock_guard lock(mutex_);
    copy->files_ = files_;
    return copy;
  }

  /// Asked about each call, numbered from 0, those of open files included.
  std::function<Fault(int call)> fault_of = [](int) { return Fault::kNone; };
  int calls = 0;
  /// From this call on there is no room for another byte.
  int full_from = INT_MAX;

  std::unique_ptr<storage::ReadableFile> Open(const std::string& path) override {
    Bytes bytes;
    Call(path, [&] {
      if (!files_.contains(path)) throw Error(storage::kPathNotFound, "there is no {}", path);
      bytes = files_[path].bytes;
    });
    return std::make_unique<Reader>(*this, path, bytes);
  }

  std::optional<storage::FileInfo> Stat(const std::string& path) override {
    std::optional<storage::FileInfo> info;
    Call(path, [&] { info = InfoOf(path); });
    return info;
  }

  std::vector<storage::FileInfo> List(const std::string& directory) override {
    const std::string prefix = storage::JoinPath(directory, "");
    std::vector<storage::FileInfo> entries;
    Call(directory, [&] {
      std::set<std::string> paths;
      for (auto at = files_.lower_bound(prefix);
           at != files_.end() && at->first.starts_with(prefix); ++at) {
        paths.insert(at->first.substr(0, at->first.find('/', prefix.size())));
      }
      for (const std::string& path : paths) entries.push_back(*InfoOf(path));
    });
    return entries;
  }

  std::unique_ptr<storage::WritableFile> Create(const std::string& path) override {
    Call(path, [] {});
    return std::make_unique<Writer>(*this, path);
  }

  bool PutIfAbsent(const std::string& path, std::string_view bytes) override {
    bool absent = false;
    Write(path, [&] { absent = files_.try_emplace(path, bytes).second; });
    return absent;
  }

  void Put(const std::string& path, std::string_view bytes) override {
    Write(path, [&] { files_[path] = File(bytes); });
  }

  void Remove(const std::string& path) override {
    Call(path, [&] { files_.erase(path); });
  }

  std::unique_ptr<storage::Lock> TryLock(const std::string& path) override {
    Call(path, [] {});
    return std::make_unique<storage::Lock>();
  }

 private:
  using Bytes = std::shared_ptr<const std::string>;

  struct File {
    explicit File(std::string_view text = "") : bytes(std::make_shared<const std::string>(text)) {}
    Bytes bytes;
    int64_t modified_micros = NowMicros();
  };

  struct Reader final : storage::ReadableFile {
    Reader(MemoryFileSystem& of, std::string name, Bytes content)
        : files(of), path(std::move(name)), bytes(std::move(content)) {}
    int64_t Size() const override { return std::ssize(*bytes); }
    void ReadAt(int64_t offset, std::span<char> buffer) const override {
      files.Call(path, [&] { bytes->copy(buffer.data(), buffer.size(), offset); });
    }
    MemoryFileSystem& files;
    std::string path;
    Bytes bytes;
  };

  struct Writer final : storage::WritableFile {
    Writer(MemoryFileSystem& of, std::string name) : files(of), path(std::move(name)) {}
    void Append(std::string_view more) override {
      files.Write(path, [&] { bytes += more; });
    }
    void Finish() override { files.Put(path, bytes); }
    MemoryFileSystem& files;
    std::string path;
    std::string bytes;
  };

  void Call(const std::string& path, const std::function<void()>& effect) {
    const std::lock_guard lock(mutex_);
    const Fault fault = fault_of(calls++);
    if (fault != Fault::kRefused) effect();
    if (fault != Fault::kNone) throw Error(storage::kStorageError, "injected fault at {}", path);
  }

  void Write(const std::string& path, const std::function<void()>& effect) {
    Call(path, [&] {
      if (calls > full_from)
        throw Error(storage::kStorageError, "injected fault: no room for {}", path);
      effect();
    });
  }

  std::optional<storage::FileInfo> InfoOf(const std::string& path) const {
    if (const auto file = files_.find(path); file != files_.end()) {
      return storage::FileInfo{path, std::ssize(*file->second.bytes), file->second.modified_micros};
    }
    const std::string prefix = storage::JoinPath(path, "");
    const auto inside = files_.lower_bound(prefix);
    if (inside == files_.end() || !inside->first.starts_with(prefix)) return std::nullopt;
    return storage::FileInfo{path, 0, 0, /*is_directory=*/true};
  }

  mutable std::mutex mutex_;
  std::map<std::string, File> files_;
};

}  // namespace headrace::testing
