#include "delta/scan.h"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "base/error.h"
#include "base/scheduler.h"
#include "delta/column_mapping.h"
#include "delta/partition_values.h"
#include "delta/row_tracking.h"
#include "delta/skipping.h"
#include "delta/stored_rows.h"
#include "delta/workload.h"
#include "kernel/parquet_reader.h"
#include "storage/overlap.h"
#include "types/sized_strings.h"

namespace headrace::delta {
namespace {

/// Larger files are shared out by row groups.
constexpr int64_t kSplitBytes = 16 << 20;
/// A smaller file is not opened beforehand to see which row groups can be skipped.
constexpr int64_t kWholeFileBytes = 512 << 10;
/// So many of a scan's files stay open, as it may be run again with other columns.
constexpr size_t kOpenFilesMax = 8;
/// About how much more text the same rows would take.
constexpr int64_t kBytesPerStoredByte = 4;

std::string Padded(std::string_view text, int64_t length) {
  length -= std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
  return std::string(text).append(std::max<int64_t>(length, 0), ' ');
}

Value Padded(const Value& value, const DataType& type, const StringSizes& sizes) {
  if (value.is_null() || !sizes.pads()) return value;
  if (!type.IsNested()) return Padded(value.text(), sizes.length);
  const auto pad_each = [&](Value::Items items) {
    for (size_t i = 0; i < items.size(); ++i) {
      const size_t field = type.Is(TypeId::kArray) ? 0 : i;
      items[i] = Padded(items[i], type.fields()[field].type, sizes.parts[field]);
    }
    return items;
  };
  if (!type.Is(TypeId::kMap)) return pad_each(value.items());
  Value::Items entries;
  for (const Value& entry : value.items()) entries.emplace_back(pad_each(entry.items()));
  return entries;
}

/// How each column of a scan's batches comes about.
struct Layout {
  enum class From { kFile, kPartition, kNowhere, kFileNumber, kRowNumber };
  struct Column {
    From from;
    Field physical;
    Tracked tracked = Tracked::kNothing;
    /// A CHAR is padded as it is read.
    StringSizes sizes;
  };
  std::vector<Column> columns;
  std::vector<DataType> types;
  Schema stored;  ///< The columns that come from the file.
};

/// A predicate, with its values in order, and the column that it is about.
struct Condition {
  kernel::Predicate predicate;
  Layout::Column column;
};

/// A file that its statistics do not rule out.
struct Candidate {
  size_t part;
  /// Nullopt if the file is read whole.
  std::optional<std::vector<bool>> wanted_groups;
};

/// Row groups of one file that follow each other.
struct Stretch {
  size_t part;
  size_t first_group = 0;
  size_t end_group = 1;
  /// Unless 0, the two count equal shares of the file's groups, of so many.
  size_t shares = 1;
};

class FilesTable final : public kernel::Table, public StoredRows {
 public:
  FilesTable(const kernel::Engine& engine, SnapshotPtr table, std::vector<FileRows> parts,
             ScanOptions options)
      : engine_(engine),
        table_(std::move(table)),
        parts_(std::move(parts)),
        options_(std::move(options)) {}

  std::vector<kernel::Split> Splits(const kernel::ScanRequest& request) const override;

  int64_t EstimateRows() const override {
    constexpr int64_t kRowBytes = 32;
    int64_t rows = 0;
    for (const auto& [file, only] : parts_) {
      rows += only ? std::ssize(*only) : LiveRows(*file).value_or(file->size / kRowBytes);
    }
    return rows;
  }

  std::string Version() const override { return options_.version; }
  std::vector<Piece> Pieces() const override { return {{table_, parts_, options_}}; }

 private:
  class Reader;

  Layout::Column ColumnAt(size_t position) const {
    const Schema& schema = options_.schema;
    if (position >= schema.size()) {
      return {position == schema.size() ? Layout::From::kFileNumber : Layout::From::kRowNumber,
              PositionColumns()[position - schema.size()]};
    }
    const Field& field = schema[position];
    const bool partition = IsPartitionColumn(table_->metadata, field.name);
    const Field physical = PhysicalField(field, table_->metadata);
    return {field.type.Is(TypeId::kVoid) ? Layout::From::kNowhere
            : partition                  ? Layout::From::kPartition
                                         : Layout::From::kFile,
            physical, TrackedBy(field, table_->metadata), StringSizes::Of(field)};
  }

  std::vector<Condition> ConditionsOf(const kernel::ScanRequest& request) const {
    const auto less = [](const Value& a, const Value& b) { return a.Compare(b) < 0; };
    std::vector<Condition> conditions;
    for (const kernel::Predicate& predicate : request.predicates) {
      // Statistics are of the values as they are stored.
      if (ColumnAt(predicate.column).sizes.pads()) continue;
      auto& values =
          conditions.emplace_back(predicate, ColumnAt(predicate.column)).predicate.values;
      if (!std::ranges::is_sorted(values, less)) std::ranges::sort(values, less);
    }
    return conditions;
  }

  bool MayMatch(const DataFile& file, const std::vector<Condition>& conditions) const {
    std::optional<FileStatistics> statistics;
    for (const auto& [predicate, column] : conditions) {
      ValueRange range;
      if (column.from == Layout::From::kPartition) {
        range = ValueRange::Exactly(PartitionValue(file, column.physical, options_.zone));
      } else if (column.from == Layout::From::kFile) {
        if (!statistics) statistics.emplace(file);
        range = statistics->RangeOf(column.physical);
      }
      if (!range.MayMatch(predicate)) return false;
    }
    return true;
  }

  /// For each row group of a file, whether it may have a row that is wanted.
  std::vector<bool> WantedGroups(size_t part, const std::vector<Condition>& conditions) const {
    const auto file = Open(part);
    const auto groups = file->row_groups();
    const auto& only = parts_[part].only;
    std::vector<bool> wanted;
    for (uint64_t end = 0; const auto& group : groups) {
      const uint64_t first = std::exchange(end, end + group.rows);
      wanted.push_back(!only || std::ranges::lower_bound(*only, first) !=
                                    std::ranges::lower_bound(*only, end));
    }
    for (const auto& [predicate, column] : conditions) {
      if (column.from != Layout::From::kFile) continue;
      const auto bounds = file->BoundsOf(AsNamedIn(*file, {column.physical})[0]);
      for (size_t i = 0; i < groups.size(); ++i) {
        const auto& [low, high, nulls] = bounds[i];
        const ValueRange range{low, high, nulls != 0, nulls != groups[i].rows};
        wanted[i] = wanted[i] && range.MayMatch(predicate);
      }
    }
    return wanted;
  }

  /// The files that may have a row that is wanted. Their footers are read in parallel.
  std::vector<Candidate> Candidates(const std::vector<Condition>& conditions) const {
    std::vector<Candidate> candidates;
    std::vector<size_t> to_open;
    for (size_t part = 0; part < parts_.size(); ++part) {
      const auto& [file, only] = parts_[part];
      if (!MayMatch(*file, conditions)) continue;
      if (file->size > kWholeFileBytes && (only || !conditions.empty()))
        to_open.push_back(candidates.size());
      candidates.push_back({part});
    }
    // Without slots: the kernel's threads call this while the holders of slots wait for them.
    const size_t at_once = std::max(ThreadCount(), storage::RequestsAtOnce(table_->root));
    ConcurrentFor(to_open.size(), at_once, [&](size_t i) {
      Candidate& candidate = candidates[to_open[i]];
      candidate.wanted_groups = WantedGroups(candidate.part, conditions);
    });
    return candidates;
  }

  Schema AsNamedIn(const kernel::ParquetFile& file, const Schema& physical) const {
    const bool by_id = MappingOf(table_->metadata) == Mapping::kId;
    return by_id ? MatchByIds(physical, file.SchemaWithIds()) : physical;
  }

  std::shared_ptr<const kernel::ParquetFile> Open(size_t part) const {
    std::unique_lock lock(mutex_);
    if (const auto found = open_.find(part); found != open_.end()) return found->second;
    lock.unlock();
    const std::string path = parts_[part].file->Path(table_->root);
    try {
      auto file = std::make_shared<const kernel::ParquetFile>(engine_, path);
      lock.lock();
      if (open_.size() < kOpenFilesMax) open_.emplace(part, file);
      return file;
    } catch (const Error& error) {
      if (!error.Is(storage::kPathNotFound)) throw;
      throw Error("FAILED_READ_FILE.FILE_NOT_EXIST", "the log names {}, which is missing", path)
          .Hint("it was vacuumed or removed; a flow that has yet to read it needs a full refresh");
    }
  }

  const kernel::Engine& engine_;
  SnapshotPtr table_;
  std::vector<FileRows> parts_;
  ScanOptions options_;
  mutable std::mutex mutex_;
  mutable std::map<size_t, std::shared_ptr<const kernel::ParquetFile>> open_;
};

class FilesTable::Reader final : public kernel::BatchReader {
 public:
  Reader(const FilesTable& table, std::shared_ptr<const Layout> layout, const Stretch& stretch)
      : layout_(std::move(layout)), out_(layout_->types) {
    const auto& [entry, only] = table.parts_[stretch.part];
    const auto file = table.Open(stretch.part);
    const auto groups = file->row_groups();
    const auto group = [&](size_t at) {
      return stretch.shares > 0 ? groups.size() * at / stretch.shares : at;
    };
    const size_t first = group(stretch.first_group), end = group(stretch.end_group);
    if (first == end) return;
    for (size_t i = 0; i < first; ++i) next_row_ += groups[i].rows;
    stored_ = file->Read(table.AsNamedIn(*file, layout_->stored), first, end);
    keeps_marked_ = only != nullptr;
    marked_ = only ? only
                   : std::make_shared<const RowNumbers>(
                         DeletedRows(table.engine_.files(), table.table_->root, *entry));
    next_mark_ = std::ranges::lower_bound(*marked_, next_row_);
    for (const auto& [from, physical, tracked, sizes] : layout_->columns) {
      Value& constant = constants_.emplace_back();
      if (from == Layout::From::kPartition)
        constant = PartitionValue(*entry, physical, table.options_.zone);
      if (from == Layout::From::kFileNumber) constant = static_cast<int64_t>(stretch.part);
      constant = Padded(constant, physical.type, sizes);
      const auto& fallback =
          tracked == Tracked::kRowId ? entry->base_row_id : entry->default_row_commit_version;
      if (tracked != Tracked::kNothing && fallback) constant = *fallback;
    }
  }

  kernel::Batch* Next() override {
    if (!stored_ || (keeps_marked_ && next_mark_ == marked_->end())) return nullptr;
    const kernel::Batch* stored = stored_->Next();
    if (!stored) return nullptr;
    out_.Reset();
    const size_t rows = stored->rows();
    out_.SetRows(rows);
    for (size_t i = 0, next_stored = 0; i < out_.columns(); ++i) {
      const auto& [from, physical, tracked, sizes] = layout_->columns[i];
      if (tracked != Tracked::kNothing) {
        FillTracked(i, stored->View(next_stored++));
      } else if (from == Layout::From::kFile && sizes.pads()) {
        Pad(i, stored->View(next_stored++));
      } else if (from == Layout::From::kFile) {
        out_.Share(i, *stored, next_stored++);
      } else if (from == Layout::From::kRowNumber) {
        kernel::ColumnWriter writer = out_.Writer(i);
        for (uint64_t row = 0, first = next_row_; row < rows; ++row) writer.Set(row, first + row);
      } else {
        out_.SetConstant(i, constants_[i]);
      }
    }
    const uint64_t first = std::exchange(next_row_, next_row_ + rows);
    if (keeps_marked_ || (next_mark_ != marked_->end() && *next_mark_ < next_row_)) Select(first);
    return &out_;
  }

 private:
  /// A row that stores no value has that of its file, or of its place in the file.
  void FillTracked(size_t column, const kernel::ColumnView& stored) {
    kernel::ColumnWriter out = out_.Writer(column);
    const Value& of_file = constants_[column];
    const bool counts = layout_->columns[column].tracked == Tracked::kRowId;
    for (size_t row = 0; row < out_.rows(); ++row) {
      if (!stored.IsNull(row) || of_file.is_null()) {
        out.Copy(row, stored, row);
      } else {
        out.Set(row, of_file.integer() + static_cast<int64_t>(counts ? next_row_ + row : 0));
      }
    }
  }

  void Pad(size_t column, const kernel::ColumnView& stored) {
    kernel::ColumnWriter out = out_.Writer(column);
    const StringSizes& sizes = layout_->columns[column].sizes;
    for (size_t row = 0; row < out_.rows(); ++row) {
      if (stored.IsNull(row)) {
        out.SetNull(row);
      } else if (stored.type().IsNested()) {
        out.SetValue(row, Padded(stored.GetValue(row), stored.type(), sizes));
      } else {
        out.SetString(row, Padded(stored.Get<std::string_view>(row), sizes.length));
      }
    }
  }

  void Select(uint64_t first) {
    kept_.resize(out_.rows());
    auto end = kept_.begin();
    const auto keep = [&](uint32_t from, uint32_t to) {
      std::iota(end, end + (to - from), from);
      end += to - from;
    };
    uint32_t row = 0;
    for (; next_mark_ != marked_->end() && *next_mark_ < next_row_; ++next_mark_) {
      const auto marked = static_cast<uint32_t>(*next_mark_ - first);
      if (marked >= row) keeps_marked_ ? keep(marked, marked + 1) : keep(row, marked);
      row = marked + 1;
    }
    if (!keeps_marked_) keep(row, kept_.size());
    kept_.erase(end, kept_.end());
    out_.Select(kept_);
  }

  std::shared_ptr<const Layout> layout_;
  std::unique_ptr<kernel::BatchReader> stored_;
  std::vector<Value> constants_;
  /// The only rows to keep, or those to leave out.
  std::shared_ptr<const RowNumbers> marked_;
  bool keeps_marked_ = false;
  RowNumbers::const_iterator next_mark_;
  uint64_t next_row_ = 0;
  std::vector<uint32_t> kept_;
  kernel::Batch out_;
};

std::vector<kernel::Split> FilesTable::Splits(const kernel::ScanRequest& request) const {
  auto layout = std::make_shared<Layout>();
  for (const size_t position : request.columns) {
    const Layout::Column& column = layout->columns.emplace_back(ColumnAt(position));
    layout->types.push_back(column.physical.type);
    if (column.from == Layout::From::kFile) layout->stored.push_back(column.physical);
  }
  const std::vector<Condition> conditions = ConditionsOf(request);
  for (const auto& [predicate, column] : conditions) {
    if (predicate.values.empty() || column.from != Layout::From::kFile) continue;
    NoteFilter(engine_.files(), *table_, column.physical.name);
  }

  std::vector<kernel::Split> splits;
  const auto add = [&](int64_t bytes, const Stretch& stretch) {
    splits.push_back({bytes * kBytesPerStoredByte, [this, layout, stretch] {
                        return std::make_unique<Reader>(*this, layout, stretch);
                      }});
  };
  for (const auto& [part, wanted_groups] : Candidates(conditions)) {
    const int64_t size = parts_[part].file->size;
    if (!wanted_groups) {
      const size_t shares = size / kSplitBytes + 1;
      for (size_t i = 0; i < shares; ++i)
        add(size / static_cast<int64_t>(shares), {part, i, i + 1, shares});
      continue;
    }
    const std::vector<bool>& wanted = *wanted_groups;
    const int64_t group_bytes = size / std::max<int64_t>(std::ssize(wanted), 1) + 1;
    for (size_t first = 0, end = 0; first < wanted.size(); first = end + 1) {
      for (end = first; end < wanted.size() && wanted[end];) ++end;
      const size_t groups = end - first;
      const size_t count = std::min(groups, groups * group_bytes / kSplitBytes + 1);
      for (size_t i = 0; i < count; ++i) {
        const Stretch stretch{part, first + groups * i / count, first + groups * (i + 1) / count,
                              0};
        add(group_bytes * static_cast<int64_t>(stretch.end_group - stretch.first_group), stretch);
      }
    }
  }
  return splits;
}

}  // namespace

std::vector<FileRows> WholeFiles(const Files& files) {
  std::vector<FileRows> parts;
  for (const FilePtr& file : files) parts.push_back({file});
  return parts;
}

int64_t ScanBytes(const Snapshot& table) {
  int64_t bytes = 0;
  for (const FilePtr& file : table.files) bytes += file->size * kBytesPerStoredByte;
  return bytes;
}

Schema PositionColumns() {
  return {{"_file", TypeId::kInt, false}, {"_row", TypeId::kLong, false}};
}

kernel::TablePtr ScanFiles(const kernel::Engine& engine, SnapshotPtr table,
                           std::vector<FileRows> parts, ScanOptions options) {
  return std::make_shared<const FilesTable>(engine, std::move(table), std::move(parts),
                                            std::move(options));
}

kernel::TablePtr ScanTable(const kernel::Engine& engine, const SnapshotPtr& table,
                           const Schema& schema, const TimeZone& zone) {
  return ScanFiles(engine, table, WholeFiles(table->files),
                   {schema, zone, fmt::format("{}@{}", table->metadata.id, table->version)});
}

}  // namespace headrace::delta
