#pragma once

#include <deque>

#include "base/scheduler.h"
#include "state/journal_file.h"

namespace headrace::state {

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

  explicit Journal(Setup setup);

  /// Null if the files cannot be read by key group, as those of earlier releases.
  std::optional<Summary> ReadSummary();
  /// Whether ReadGroup can be used: after ReadSummary has given one, or after Forget.
  bool is_indexed() const { return is_indexed_; }
  /// Replays all that has been appended to the group, sealed or not. Threads may call it at once,
  /// for different groups.
  void ReadGroup(size_t group, const RecordVisitor& visit);

  size_t file_count() const { return files_.size(); }
  /// Returns how many records the file has. Threads may call it at once, once for each file.
  int64_t Read(size_t file, const RecordVisitor& visit);
  /// Reads all files, in order.
  void Replay(const RecordVisitor& visit);

  /// Takes encoded records. Threads may call it at once, for different groups.
  void Append(size_t group, std::string records);

  /// Whether it has grown well past what a store of `live_bytes` needs.
  bool IsLong(int64_t live_bytes) const;
  /// Once every live key has been added again after Renew, Forget drops the files from before.
  void Renew();
  void Forget();

  /// Ends the epoch. `summary` is stored if the journal is indexed.
  Saved Seal(Summary summary);

 private:
  /// Names a file for the buffered groups before `end`.
  std::shared_ptr<JournalFile> NewFile(size_t end);

  Setup setup_;
  std::mutex mutex_;
  /// One for each of setup_.files.
  std::vector<std::shared_ptr<JournalFile>> files_;
  bool is_indexed_ = false;
  GroupedRecords buffer_;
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
