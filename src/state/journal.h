#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/scheduler.h"
#include "kernel/engine.h"
#include "state/entry.h"

namespace headrace::state {

/// What a key holds from now on. Without a value, the key is gone.
struct Record {
  std::string_view key;
  std::optional<std::string_view> value;
  int64_t due = kNever;
};

/// A checkpoint of one store.
struct Saved {
  /// By name, in the order in which they are replayed.
  std::vector<std::string> files;
  /// Writes those that are new; any thread may call it, once.
  std::function<void()> write;
};

/// The changes of a store, as Parquet files that are never altered.
class Journal {
 public:
  struct Setup {
    const kernel::Engine& engine;
    std::string folder;
    std::vector<std::string> files;
    /// New files start with the number of the epoch that writes them, which is this at first.
    int64_t epoch;
  };

  /// What Encode adds to a key and its value.
  static constexpr int64_t kRecordBytes = 19;
  static void Encode(const Record& record, std::string& bytes);
  /// Takes a record from the front of `bytes`.
  static Record Decode(std::string_view& bytes);

  explicit Journal(Setup setup) : setup_(std::move(setup)) {}

  size_t file_count() const { return setup_.files.size(); }
  /// Returns how many records the file has. Threads may call it at once, once for each file.
  int64_t Read(size_t file, const std::function<void(const Record&)>& take);
  /// Reads all files, in order.
  void Replay(const std::function<void(const Record&)>& take);
  /// Takes encoded records. Threads may call it at once, for different keys.
  void Append(std::string records);

  /// Whether it has grown well past what a store of `live_bytes` needs.
  bool IsLong(int64_t live_bytes) const;
  /// Once every live key has been added again after Renew, Forget drops the files from before.
  void Renew();
  void Forget();

  /// Ends the epoch.
  Saved Seal();

 private:
  /// Names a file for `records`, and returns what writes it.
  std::function<void()> NewFile(std::vector<std::string> records);

  Setup setup_;
  std::mutex mutex_;
  std::vector<std::string> buffer_;
  int64_t buffer_bytes_ = 0;
  /// Of full buffers, which go to their files while the next one fills.
  std::deque<BackgroundTask> writes_;
  /// Of the records in files.
  int64_t bytes_ = 0;
  size_t old_files_ = 0;
  int64_t old_bytes_ = 0;
};

/// The epoch that wrote the journal file of this name.
int64_t EpochOfFile(std::string_view name);

}  // namespace headrace::state
