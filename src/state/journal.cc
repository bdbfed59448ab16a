#include "state/journal.h"

#include "base/error.h"
#include "base/text.h"
#include "base/uuid.h"
#include "kernel/parquet_reader.h"
#include "state/cells.h"

namespace headrace::state {
namespace {

constexpr int64_t kFileBytes = 12 << 20;
constexpr int64_t kLastFileBytesMin = 2 << 20;
constexpr int64_t kSmallFilesMax = 48;

Schema Columns() {
  return {{"key", TypeId::kBinary}, {"value", TypeId::kBinary}, {"due", TypeId::kLong}};
}

void WriteFile(storage::FileSystem& files, const std::string& path,
               const std::vector<std::string>& records) {
  const auto file = files.Create(path);
  kernel::ParquetWriter writer(Columns(), "snappy", [&](auto bytes) { file->Append(bytes); });
  RowBuilder batch(kernel::FieldTypes(Columns()));
  for (std::string_view left : records) {
    while (!left.empty()) {
      batch.AddRow();
      batch.Take(left, 0, 3);
      if (batch.full()) writer.Append(batch.Finish());
    }
  }
  if (!batch.empty()) writer.Append(batch.Finish());
  writer.Finish();
  file->Finish();
}

}  // namespace

void Journal::Encode(const Record& record, std::string& bytes) {
  const size_t start = bytes.size();
  const std::string_view value = record.value.value_or("");
  bytes.resize(start + kRecordBytes + record.key.size() + value.size() -
               (record.value ? 0 : sizeof(uint32_t)));
  char* at = &bytes[start];
  const auto put = [&](std::string_view cell) {
    StoreFixed<uint32_t>(cell.size(), at + 1);
    at = std::ranges::copy(cell, at + 1 + sizeof(uint32_t)).out;
  };
  put(record.key);
  record.value ? put(value) : void(*at++ = 1);
  StoreFixed(record.due, at + 1);
}

Record Journal::Decode(std::string_view& bytes) {
  const auto take = [&] {
    return TakeFixed<bool>(bytes) ? std::nullopt : std::optional(TakeSized(bytes));
  };
  Record record{take().value(), take()};
  TakeFixed<bool>(bytes);
  record.due = TakeFixed<int64_t>(bytes);
  return record;
}

int64_t Journal::Read(size_t file, const std::function<void(const Record&)>& take) {
  const std::string path = storage::JoinPath(setup_.folder, setup_.files[file]);
  const kernel::ParquetFile parquet(setup_.engine, path);
  const auto reader = parquet.Read(Columns(), 0, parquet.row_groups().size());
  int64_t records = 0, bytes = 0;
  while (const kernel::Batch* batch = reader->Next()) {
    const kernel::ColumnView keys = batch->View(0), values = batch->View(1), dues = batch->View(2);
    for (size_t row = 0, rows = batch->rows(); row < rows; ++row, ++records) {
      if (keys.IsNull(row) || dues.IsNull(row))
        throw Error("CHECKPOINT_UNREADABLE", "{} holds no state", path);
      Record record{keys.Get<std::string_view>(row), std::nullopt, dues.Get<int64_t>(row)};
      if (!values.IsNull(row)) record.value = values.Get<std::string_view>(row);
      bytes += kRecordBytes + std::ssize(record.key) + std::ssize(record.value.value_or(""));
      take(record);
    }
  }
  const std::lock_guard lock(mutex_);
  bytes_ += bytes;
  return records;
}

void Journal::Replay(const std::function<void(const Record&)>& take) {
  for (size_t file = 0; file < file_count(); ++file) Read(file, take);
}

void Journal::Append(std::string records) {
  std::unique_lock lock(mutex_);
  buffer_bytes_ += std::ssize(records);
  buffer_.push_back(std::move(records));
  if (buffer_bytes_ < kFileBytes) return;
  bytes_ += std::exchange(buffer_bytes_, 0);
  writes_.emplace_back(NewFile(std::exchange(buffer_, {})));
  if (writes_.size() <= ThreadCount()) return;
  BackgroundTask oldest = std::move(writes_.front());
  writes_.pop_front();
  lock.unlock();
  oldest.Wait();
}

std::function<void()> Journal::NewFile(std::vector<std::string> records) {
  setup_.files.push_back(fmt::format("{}-{}.parquet", setup_.epoch, NewUuid()));
  return
      [&files = setup_.engine.files(), path = storage::JoinPath(setup_.folder, setup_.files.back()),
       records = std::move(records)] { WriteFile(files, path, records); };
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
  std::vector<std::string>& files = setup_.files;
  files.erase(files.begin(), files.begin() + static_cast<ptrdiff_t>(old_files_));
  bytes_ -= old_bytes_;
}

Saved Journal::Seal() {
  // The commit waits for the last files, so the cores share them.
  const auto threads = static_cast<int64_t>(ThreadCount());
  const int64_t share =
      buffer_bytes_ / std::clamp<int64_t>(buffer_bytes_ / kLastFileBytesMin, 1, threads);
  std::vector<std::function<void()>> last;
  std::vector<std::string> records;
  for (int64_t bytes = 0; std::string& part : buffer_) {
    bytes += std::ssize(part);
    const bool ends_file = bytes >= share || &part == &buffer_.back();
    records.push_back(std::move(part));
    if (!ends_file) continue;
    last.push_back(NewFile(std::exchange(records, {})));
    bytes = 0;
  }
  buffer_.clear();
  bytes_ += std::exchange(buffer_bytes_, 0);
  ++setup_.epoch;
  const auto earlier = std::make_shared<std::deque<BackgroundTask>>(std::exchange(writes_, {}));
  return {setup_.files, [last = std::move(last), earlier] {
            ParallelFor(last.size(), [&](size_t i) { last[i](); });
            for (BackgroundTask& write : *earlier) write.Wait();
          }};
}

int64_t EpochOfFile(std::string_view name) {
  return ParseInt(name.substr(0, name.find('-'))).value_or(0);
}

}  // namespace headrace::state
