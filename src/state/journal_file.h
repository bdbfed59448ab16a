#pragma once

#include <array>
#include <map>
#include <mutex>
#include <vector>

#include "kernel/engine.h"
#include "kernel/table.h"
#include "state/record.h"

namespace headrace::kernel {
class ParquetFile;
}  // namespace headrace::kernel

namespace headrace::state {

/// What a store knows of its key groups without reading them.
struct Summary {
  struct Group {
    int64_t entries = 0;
    /// Of their keys and values.
    int64_t bytes = 0;
    /// No entry is due before this.
    int64_t earliest = kNever;
  };

  /// Of the records in all files of the journal.
  int64_t journal_bytes = 0;
  std::array<Group, kKeyGroups> groups;
};

/// Encoded records by key group, each in the order of their coming.
using GroupedRecords = std::array<std::vector<std::string>, kKeyGroups>;

/// One Parquet file of a journal, as docs/storage.md describes it. Threads may use it at once.
class JournalFile {
 public:
  /// With `unwritten`, it is a new file, and is read from these until Write has ended.
  JournalFile(const kernel::Engine& engine, std::string path,
              std::shared_ptr<const GroupedRecords> unwritten = nullptr)
      : engine_(engine), path_(std::move(path)), unwritten_(std::move(unwritten)) {}
  ~JournalFile();
  JournalFile(const JournalFile&) = delete;
  JournalFile& operator=(const JournalFile&) = delete;

  void Write(const std::optional<Summary>& summary);

  /// These two are for a file that has been written.
  void ReadAll(const RecordVisitor& visit) const;
  std::optional<Summary> ReadSummary() const;

  /// These two are for a journal that ends with a summary. ReadGroup calls ReadIndex if need be.
  void ReadIndex();
  void ReadGroup(size_t group, const RecordVisitor& visit);
  /// ReadGroup may leave the file open for the next group, until this.
  void Close();

 private:
  /// Adjacent row groups with the records of the key groups `low` to `high`.
  struct Segment {
    size_t low;
    size_t high;
    size_t first;
    size_t end;
  };

  // Both need the mutex.
  std::unique_ptr<kernel::BatchReader> Open(const Segment& segment);
  /// Returns the records of `group`, and keeps the others if there is room.
  std::string ReadShared(kernel::BatchReader& rows, const Segment& segment, size_t group);

  const kernel::Engine& engine_;
  std::string path_;
  std::mutex mutex_;
  std::shared_ptr<const GroupedRecords> unwritten_;
  std::optional<std::vector<Segment>> segments_;
  std::shared_ptr<const kernel::ParquetFile> open_;
  /// The records of groups that share a segment with one that was read, until they are asked for.
  std::map<size_t, std::string> read_ahead_;
};

}  // namespace headrace::state
