#include "state/journal.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/uuid.h"

namespace headrace::state {
namespace {

constexpr int64_t kFileBytes = 12 << 20;
constexpr int64_t kLastFileBytesMin = 2 << 20;
constexpr int64_t kSmallFilesMax = 48;
constexpr size_t kFootersAtOnce = 16;

void ReadingState(const std::function<void()>& read) {
  try {
    read();
  } catch (Error& error) {
    if (!error.Is(storage::kStorageError)) error.Hint("restore the file, or start the flow afresh");
    throw error.Within("the stored state");
  }
}

int64_t BytesOf(const std::vector<std::string>& parts) {
  int64_t bytes = 0;
  for (const std::string& part : parts) bytes += std::ssize(part);
  return bytes;
}

}  // namespace

Journal::Journal(Setup setup) : setup_(std::move(setup)) {
  for (const std::string& name : setup_.files) {
    files_.push_back(
        std::make_shared<JournalFile>(setup_.engine, storage::JoinPath(setup_.folder, name)));
  }
}

std::optional<Summary> Journal::ReadSummary() {
  std::optional<Summary> summary;
  ReadingState([&] {
    summary = files_.empty() ? Summary() : files_.back()->ReadSummary();
    if (!summary) return;
    ConcurrentFor(files_.size(), kFootersAtOnce, [&](size_t i) { files_[i]->ReadIndex(); });
    bytes_ = summary->journal_bytes;
    is_indexed_ = true;
  });
  return summary;
}

void Journal::ReadGroup(size_t group, const RecordVisitor& visit) {
  std::unique_lock lock(mutex_);
  const std::vector<std::shared_ptr<JournalFile>> files = files_;
  const std::vector<std::string> buffered = buffer_[group];
  lock.unlock();
  ReadingState([&] {
    for (const auto& file : files) file->ReadGroup(group, visit);
  });
  for (const std::string& part : buffered) ForEachRecord(part, visit);
}

int64_t Journal::Read(size_t file, const RecordVisitor& visit) {
  int64_t records = 0, bytes = 0;
  ReadingState([&] {
    files_[file]->ReadAll([&](const Record& record) {
      ++records;
      bytes +=
          Record::kOverheadBytes + std::ssize(record.key) + std::ssize(record.value.value_or(""));
      visit(record);
    });
  });
  const std::lock_guard lock(mutex_);
  bytes_ += bytes;
  return records;
}

void Journal::Replay(const RecordVisitor& visit) {
  for (size_t file = 0; file < file_count(); ++file) Read(file, visit);
}

void Journal::Append(size_t group, std::string records) {
  std::unique_lock lock(mutex_);
  // The buffer is never left empty, so that an epoch with changes has a last file for its summary.
  if (buffer_bytes_ >= kFileBytes)
    writes_.emplace_back([file = NewFile(kKeyGroups)] { file->Write(std::nullopt); });
  buffer_bytes_ += std::ssize(records);
  buffer_[group].push_back(std::move(records));
  if (writes_.size() <= ThreadCount()) return;
  BackgroundTask oldest = std::move(writes_.front());
  writes_.pop_front();
  lock.unlock();
  oldest.Wait();
}

std::shared_ptr<JournalFile> Journal::NewFile(size_t end) {
  auto records = std::make_shared<GroupedRecords>();
  for (size_t group = 0; group < end; ++group) {
    const int64_t bytes = BytesOf(buffer_[group]);
    buffer_bytes_ -= bytes;
    bytes_ += bytes;
    (*records)[group].swap(buffer_[group]);
  }
  const std::string& name =
      setup_.files.emplace_back(fmt::format("{}-{}.parquet", setup_.epoch, NewUuid()));
  return files_.emplace_back(std::make_shared<JournalFile>(
      setup_.engine, storage::JoinPath(setup_.folder, name), std::move(records)));
}

bool Journal::IsLong(int64_t live_bytes) const {
  return bytes_ + buffer_bytes_ > 3 * live_bytes + (1 << 20) ||
         std::ssize(setup_.files) > kSmallFilesMax + 8 * live_bytes / kFileBytes;
}

void Journal::Renew() {
  old_files_ = file_count();
  old_bytes_ = bytes_;
}

void Journal::Forget() {
  const auto old = static_cast<ptrdiff_t>(old_files_);
  setup_.files.erase(setup_.files.begin(), setup_.files.begin() + old);
  files_.erase(files_.begin(), files_.begin() + old);
  bytes_ -= old_bytes_;
  is_indexed_ = true;
}

Saved Journal::Seal(Summary summary) {
  // The commit waits for the last files, so the cores share them.
  const auto threads = static_cast<int64_t>(ThreadCount());
  const int64_t share =
      buffer_bytes_ / std::clamp<int64_t>(buffer_bytes_ / kLastFileBytesMin, 1, threads);
  std::vector<std::shared_ptr<JournalFile>> last;
  int64_t bytes = 0;
  for (size_t group = 0; buffer_bytes_ > 0; ++group) {
    bytes += BytesOf(buffer_[group]);
    if (bytes < std::min(share, buffer_bytes_)) continue;
    last.push_back(NewFile(group + 1));
    bytes = 0;
  }
  for (const auto& file : files_) file->Close();
  summary.journal_bytes = bytes_;
  ++setup_.epoch;
  const auto earlier = std::make_shared<std::deque<BackgroundTask>>(std::exchange(writes_, {}));
  return {setup_.files, [last = std::move(last), earlier,
                         stored = is_indexed_ ? std::optional(summary) : std::nullopt] {
            ParallelFor(last.size(), [&](size_t i) {
              last[i]->Write(i + 1 == last.size() ? stored : std::nullopt);
            });
            for (BackgroundTask& write : *earlier) write.Wait();
          }};
}

int64_t EpochOfFile(std::string_view name) {
  return ParseInt(name.substr(0, name.find('-'))).value_or(0);
}

}  // namespace headrace::state
