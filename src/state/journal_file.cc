#include "state/journal_file.h"

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "base/memory_budget.h"
#include "kernel/parquet/file_writer.h"
#include "kernel/parquet_reader.h"
#include "state/cells.h"

namespace headrace::state {
namespace {

/// Smaller key groups share a row group, and larger values are cut into pieces.
constexpr size_t kRowGroupBytes = 512 << 10;

/// Such a file is read with its footer, which spares a second request.
constexpr int64_t kSmallFileBytes = 64 << 10;

enum Column : size_t { kKey, kValue, kDue, kKeyGroup, kSummary };

Schema Columns(bool with_summary) {
  Schema columns = {{"key", TypeId::kBinary},
                    {"value", TypeId::kBinary},
                    {"due", TypeId::kLong},
                    {"key_group", TypeId::kInt}};
  if (with_summary) columns.push_back({"summary", TypeId::kBinary});
  return columns;
}

/// Of all files together.
std::atomic<int64_t> read_ahead_bytes = 0;
std::atomic<int64_t> open_files = 0;

bool HasRoomToReadAhead() { return read_ahead_bytes < MemoryBudget() / 16; }

/// Each takes a descriptor, or in an object store memory for its blocks.
bool HasRoomForOpenFile() { return open_files < std::min<int64_t>(128, MemoryBudget() >> 26); }

class Writer {
 public:
  Writer(storage::WritableFile& file, const std::optional<Summary>& summary)
      : summary_(summary ? &*summary : nullptr),
        parquet_(Columns(!!summary), "snappy", [&file](auto bytes) { file.Append(bytes); }),
        rows_(kernel::FieldTypes(Columns(!!summary))) {}

  void AddGroup(size_t group, const std::vector<std::string>& parts) {
    size_t bytes = 0;
    for (const std::string& part : parts) bytes += part.size();
    const bool is_alone = bytes >= kRowGroupBytes;
    if (is_alone) EndRowGroup();
    for (std::string_view left : parts) {
      while (!left.empty()) {
        Add(group, Record::Decode(left));
        if (bytes_ >= 2 * kRowGroupBytes && is_alone) EndRowGroup();
      }
    }
    if (is_alone || bytes_ >= kRowGroupBytes) EndRowGroup();
  }

  void Finish() {
    EndRowGroup();
    parquet_.Finish();
  }

 private:
  void Add(size_t group, Record record) {
    for (; record.value && record.value->size() > kRowGroupBytes; EndRowGroup())
      AddRow(group, record.key, TakeBytes(*record.value, kRowGroupBytes), std::nullopt);
    AddRow(group, record.key, record.value, record.due);
  }

  void AddRow(size_t group, std::string_view key, std::optional<std::string_view> value,
              std::optional<int64_t> due) {
    const size_t row = rows_.AddRow();
    rows_.column(kKey).SetString(row, key);
    value ? rows_.column(kValue).SetString(row, *value) : rows_.column(kValue).SetNull(row);
    due ? rows_.column(kDue).Set(row, *due) : rows_.column(kDue).SetNull(row);
    rows_.column(kKeyGroup).Set(row, static_cast<int32_t>(group));
    if (const Summary* summary = std::exchange(summary_, nullptr)) {
      rows_.column(kSummary).SetString(row, kernel::parquet::BytesOf(*summary));
    } else if (rows_.columns() > kSummary) {
      rows_.column(kSummary).SetNull(row);
    }
    bytes_ += Record::kOverheadBytes + key.size() + value.value_or("").size();
    if (rows_.full()) parquet_.Append(rows_.Finish());
  }

  void EndRowGroup() {
    if (!rows_.empty()) parquet_.Append(rows_.Finish());
    parquet_.EndRowGroup();
    bytes_ = 0;
  }

  /// Until the first row has taken it.
  const Summary* summary_;
  kernel::parquet::FileWriter parquet_;
  RowBuilder rows_;
  size_t bytes_ = 0;
};

Error Unreadable(const std::string& path) {
  return Error("CHECKPOINT_UNREADABLE", "{} holds no state", path);
}

/// Calls `visit(record, key group)`. Files of earlier releases give 0 for the latter.
template <class Visit>
void ReadRows(kernel::BatchReader& reader, const std::string& path, const Visit& visit) {
  std::string pieces;
  while (const kernel::Batch* batch = reader.Next()) {
    const kernel::ColumnView keys = batch->View(kKey), values = batch->View(kValue),
                             dues = batch->View(kDue), groups = batch->View(kKeyGroup);
    for (size_t row = 0, rows = batch->rows(); row < rows; ++row) {
      if (keys.IsNull(row) || (dues.IsNull(row) && values.IsNull(row))) throw Unreadable(path);
      Record record{keys.Get<std::string_view>(row)};
      if (!values.IsNull(row)) record.value = values.Get<std::string_view>(row);
      if (dues.IsNull(row) || !pieces.empty())
        record.value = pieces.append(record.value.value_or(""));
      if (dues.IsNull(row)) continue;
      record.due = dues.Get<int64_t>(row);
      visit(record, groups.IsNull(row) ? 0 : groups.Get<uint32_t>(row));
      pieces.clear();
    }
  }
  if (!pieces.empty()) throw Unreadable(path);
}

}  // namespace

JournalFile::~JournalFile() {
  Close();
  for (const auto& [group, records] : read_ahead_) read_ahead_bytes -= std::ssize(records);
}

void JournalFile::Write(const std::optional<Summary>& summary) {
  const auto file = engine_.files().Create(path_);
  Writer writer(*file, summary);
  for (size_t group = 0; group < kKeyGroups; ++group) writer.AddGroup(group, (*unwritten_)[group]);
  writer.Finish();
  file->Finish();
  const std::lock_guard lock(mutex_);
  unwritten_.reset();
}

void JournalFile::ReadAll(const RecordVisitor& visit) const {
  const kernel::ParquetFile parquet(engine_, path_);
  ReadRows(*parquet.Read(Columns(false), 0, parquet.row_groups().size()), path_,
           [&](const Record& record, size_t) { visit(record); });
}

std::optional<Summary> JournalFile::ReadSummary() const {
  const kernel::ParquetFile parquet(engine_, path_);
  if (parquet.schema().size() <= kSummary || parquet.row_groups().empty()) return std::nullopt;
  const auto reader = parquet.Read({Columns(true)[kSummary]}, 0, 1);
  const kernel::Batch* batch = reader->Next();
  if (!batch || batch->View(0).IsNull(0)) throw Unreadable(path_);
  const auto bytes = batch->View(0).Get<std::string_view>(0);
  // Another size means another number of key groups.
  if (bytes.size() != sizeof(Summary)) return std::nullopt;
  return LoadFixed<Summary>(bytes.data());
}

void JournalFile::ReadIndex() {
  const std::lock_guard lock(mutex_);
  if (segments_ || unwritten_) return;
  std::vector<Segment> segments;
  size_t row_group = 0;
  const kernel::ParquetFile parquet(engine_, path_);
  for (const auto& bounds : parquet.BoundsOf(Columns(false)[kKeyGroup])) {
    if (bounds.low.is_null() || bounds.high.is_null()) throw Unreadable(path_);
    const auto low = static_cast<size_t>(bounds.low.integer()),
               high = static_cast<size_t>(bounds.high.integer());
    if (low > high || high >= kKeyGroups) throw Unreadable(path_);
    if (segments.empty() || segments.back().low != low) segments.push_back({low, high, row_group});
    segments.back().end = ++row_group;
  }
  if (row_group == 1 && segments[0].low < segments[0].high &&
      parquet.row_groups()[0].bytes <= kSmallFileBytes && HasRoomToReadAhead())
    ReadShared(*parquet.Read(Columns(false), 0, 1), segments[0], /*group=*/kKeyGroups);
  segments_ = std::move(segments);
}

void JournalFile::ReadGroup(size_t group, const RecordVisitor& visit) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const GroupedRecords> unwritten = unwritten_;
  lock.unlock();
  if (unwritten) {
    for (const std::string& part : (*unwritten)[group]) ForEachRecord(part, visit);
    return;
  }
  ReadIndex();
  const auto segment = std::ranges::lower_bound(*segments_, group, {}, &Segment::high);
  if (segment == segments_->end() || segment->low > group) return;
  lock.lock();
  if (segment->low == segment->high) {
    const auto rows = Open(*segment);
    lock.unlock();
    return ReadRows(*rows, path_, [&](const Record& record, size_t) { visit(record); });
  }
  const auto ahead = read_ahead_.extract(group);
  if (ahead) read_ahead_bytes -= std::ssize(ahead.mapped());
  const std::string records =
      ahead ? std::move(ahead.mapped()) : ReadShared(*Open(*segment), *segment, group);
  lock.unlock();
  ForEachRecord(records, visit);
}

void JournalFile::Close() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(open_, nullptr)) --open_files;
}

std::unique_ptr<kernel::BatchReader> JournalFile::Open(const Segment& segment) {
  const auto parquet = open_ ? open_ : std::make_shared<kernel::ParquetFile>(engine_, path_);
  // Groups are mostly read in order.
  const bool stays_open = &segment != &segments_->back() && (open_ || HasRoomForOpenFile());
  open_files += (stays_open ? 1 : 0) - (open_ ? 1 : 0);
  open_ = stays_open ? parquet : nullptr;
  return parquet->Read(Columns(false), segment.first, segment.end);
}

std::string JournalFile::ReadShared(kernel::BatchReader& rows, const Segment& segment,
                                    size_t group) {
  const bool has_room = HasRoomToReadAhead();
  std::array<std::string, kKeyGroups + 1> records;
  ReadRows(rows, path_, [&](const Record& record, size_t of) {
    if (of < segment.low || of > segment.high) throw Unreadable(path_);
    if (of == group || has_room) record.Encode(records[of]);
  });
  for (size_t other = segment.low; has_room && other <= segment.high; ++other) {
    if (other == group) continue;
    const auto [ahead, is_new] = read_ahead_.try_emplace(other, std::move(records[other]));
    if (is_new) read_ahead_bytes += std::ssize(ahead->second);
  }
  return std::move(records[group]);
}

}  // namespace headrace::state
