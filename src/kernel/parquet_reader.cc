#include "kernel/parquet_reader.h"

#include <numeric>
#include <set>

#include "base/cancel.h"
#include "base/memory_budget.h"
#include "kernel/duck/conform.h"
#include "kernel/duck/database.h"
#include "kernel/duck/errors.h"
#include "kernel/duck/files.h"
#include "kernel/duck/list_readers.h"
#include "kernel/duck/parquet_repairs.h"
#include "kernel/duck/parquet_types.h"
#include "kernel/duck/wide_rows.h"
#include "kernel/parquet/hadoop_lz4.h"
#include "kernel/stored_variants.h"

namespace headrace::kernel {
namespace {

using duck::FieldOf;
using duck::Mismatch;
using duckdb::LogicalTypeId;

std::optional<size_t> ColumnOf(const Schema& schema, const Field& wanted) {
  const auto exact = std::ranges::find(schema, wanted.name, &Field::name);
  return exact != schema.end() ? std::optional<size_t>(exact - schema.begin())
                               : FindField(schema, wanted.name);
}

/// Whether the column's bounds are values of `wanted` as they stand, in Spark's order.
bool HasPlainBounds(const duckdb::ParquetColumnSchema& column, const DataType& stored,
                    const DataType& wanted) {
  switch (column.type.id()) {
    case LogicalTypeId::TINYINT:
    case LogicalTypeId::SMALLINT:
    case LogicalTypeId::INTEGER:
    case LogicalTypeId::BIGINT:
      return wanted.IsIntegral();
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ:
      return column.type_info == duckdb::ParquetExtraTypeInfo::UNIT_MICROS && stored == wanted;
    case LogicalTypeId::DECIMAL:
      return stored == wanted && (column.parquet_type == duckdb_parquet::Type::INT32 ||
                                  column.parquet_type == duckdb_parquet::Type::INT64);
    case LogicalTypeId::DATE:
    case LogicalTypeId::VARCHAR:
      return stored == wanted;
    default:
      return false;
  }
}

Value BoundOf(const std::string& bytes, const DataType& type) {
  if (type.Is(TypeId::kString)) return bytes;
  if (bytes.size() != 4 && bytes.size() != 8) return {};
  const auto* data = duckdb::const_data_ptr_cast(bytes.data());
  const int64_t whole =
      bytes.size() == 4 ? duckdb::Load<int32_t>(data) : duckdb::Load<int64_t>(data);
  return type.Is(TypeId::kDecimal) ? Value(Int128{whole}) : Value(whole);
}

/// Has DuckDB read the groups that are marked as variants as the structs that they are.
bool UnmarkVariants(duckdb_parquet::FileMetaData& footer) {
  bool any = false;
  for (auto& element : footer.schema) {
    if (!element.__isset.logicalType || !element.logicalType.__isset.VARIANT) continue;
    element.__isset.logicalType = false;
    any = true;
  }
  return any;
}

void AddLeaves(const duckdb::ParquetColumnSchema& column, std::set<size_t>& leaves) {
  if (column.children.empty()) leaves.insert(column.column_index);
  for (const auto& child : column.children) AddLeaves(child, leaves);
}

template <class Action>
auto Reading(const std::string& path, Action action) {
  try {
    return action();
  } catch (const Error&) {
    throw;
  } catch (const std::exception&) {
    Error error = duck::CaughtError();
    // These are no fault of the file's, and ignoreCorruptFiles must not pass over it for them.
    if (error.Is(kOutOfMemory) || error.Is(storage::kStorageError) || error.Is(kCanceled))
      throw error;
    const std::string cause =
        duckdb::StringUtil::Replace(error.message(), " 'headrace://file'", "");
    throw Error("FAILED_READ_FILE", "cannot read the Parquet file {}: {}", path, cause);
  }
}

}  // namespace

struct ParquetFile::State {
  duckdb::unique_ptr<duckdb::ParquetReader> NewReader() const {
    return duckdb::make_uniq<duckdb::ParquetReader>(duck::SharedContext(), duck::NameOf(*file),
                                                    duckdb::ParquetOptions(), footer);
  }

  std::string path;
  std::unique_ptr<storage::ReadableFile> file;
  duckdb::shared_ptr<duckdb::ParquetFileMetadataCache> footer;
  duckdb::vector<duckdb::ParquetColumnSchema> columns;
  Schema stored;  ///< With variants as structs.
  Schema schema;
  duck::Calendars calendars;
  bool uses_hadoop_lz4 = false;
};

class ParquetFile::Reader final : public BatchReader {
 public:
  Reader(std::shared_ptr<const State> file, const Schema& wanted, size_t first, size_t end)
      : file_(std::move(file)), first_(first), end_(end), out_(FieldTypes(wanted)), parts_({}) {
    std::vector<DataType> parts;
    for (const Field& field : wanted) {
      const std::optional<size_t> column = ColumnFor(field);
      sources_.push_back(column ? std::optional(columns_.size()) : std::nullopt);
      has_variants_.push_back(column && HasVariant(field.type));
      if (has_variants_.back())
        parts.push_back(VariantsAs(file_->stored[*column].type, field.type));
      if (column) columns_.push_back(*column);
    }
    parts_ = Batch(std::move(parts));
    Start();
  }

  Batch* Next() override {
    return Reading(file_->path, [&]() -> Batch* {
      out_.Reset();
      if (!ScanOrRepair()) return nullptr;
      for (size_t i = 0; i < columns_.size(); ++i) {
        file_->calendars.Apply(stored_.data[i], stored_.size(),
                               reader_->root_schema->children[columns_[i]],
                               *reader_->GetFileMetadata());
      }
      parts_.Reset();
      parts_.SetRows(stored_.size());
      for (size_t i = 0, part = 0; i < sources_.size(); ++i) {
        if (has_variants_[i]) {
          duck::Conform(stored_.data[*sources_[i]], stored_.size(), parts_.types()[part],
                        parts_.chunk().data[part]);
          ColumnWriter writer = out_.Writer(i);
          JoinVariants(parts_.View(part++), stored_.size(), writer);
        } else if (sources_[i]) {
          duck::Conform(stored_.data[*sources_[i]], stored_.size(), out_.types()[i],
                        out_.chunk().data[i]);
        } else {
          out_.SetConstant(i, {});
        }
      }
      out_.SetRows(stored_.size());
      return &out_;
    });
  }

 private:
  void Start() {
    scan_.reset();
    reader_ = file_->NewReader();
    if (file_->uses_hadoop_lz4) Unpack();
    duck::ReadAsStored(*reader_, raw_strings_);
    duckdb::vector<duckdb::LogicalType> types;
    for (const size_t column : columns_) {
      reader_->column_ids.push_back(duckdb::MultiFileLocalColumnId(column));
      reader_->column_indexes.emplace_back(column);
      types.push_back(reader_->root_schema->children[column].type);
    }
    stored_.Destroy();
    duck::InitializeChunk(stored_, types);
    duckdb::vector<duckdb::idx_t> groups;
    // DuckDB takes an empty row group for the end of the file.
    for (size_t group = first_; group < end_; ++group) {
      if (reader_->GetFileMetadata()->row_groups[group].num_rows > 0) groups.push_back(group);
    }
    reader_->InitializeScan(duck::SharedContext(), scan_.emplace(), std::move(groups));
    duck::ReplaceListReaders(*reader_, *scan_);
  }

  /// Goes over to a copy of the pages that are needed.
  void Unpack() {
    std::set<size_t> leaves;
    for (const size_t column : columns_) AddLeaves(reader_->root_schema->children[column], leaves);
    auto footer = duckdb::make_uniq<duckdb_parquet::FileMetaData>(*reader_->GetFileMetadata());
    unpacked_ = parquet::WithoutHadoopLz4(*file_->file, *footer, first_, end_,
                                          std::vector(leaves.begin(), leaves.end()));
    auto cache = duckdb::make_shared_ptr<duckdb::ParquetFileMetadataCache>(
        std::move(footer), reader_->GetHandle(), nullptr,
        duckdb::make_uniq<duckdb_parquet::FileCryptoMetaData>(), 0);
    reader_ =
        duckdb::make_uniq<duckdb::ParquetReader>(duck::SharedContext(), duck::NameOf(*unpacked_),
                                                 duckdb::ParquetOptions(), std::move(cache));
  }

  bool Scan() {
    do {
      stored_.SetCardinality(0);
      reader_->Scan(duck::SharedContext(), *scan_, stored_);
      if (scan_->finished) return false;
    } while (stored_.size() == 0);
    return true;
  }

  /// DuckDB refuses a string that is not UTF-8, and Spark does not. The file is then read again
  /// with its strings as bytes, which Conform repairs.
  bool ScanOrRepair() {
    try {
      const bool has_rows = Scan();
      ++batches_read_;
      return has_rows;
    } catch (const duckdb::InvalidInputException& error) {
      if (raw_strings_ || !duckdb::StringUtil::Contains(error.what(), "Invalid string encoding"))
        throw;
    }
    raw_strings_ = true;
    Start();
    for (size_t i = 0; i < batches_read_; ++i) Scan();
    return Scan();
  }

  std::optional<size_t> ColumnFor(const Field& field) const {
    const Schema& schema = file_->stored;
    const std::optional<size_t> column = ColumnOf(schema, field);
    if (auto mismatch = column ? Mismatch(schema[*column], field.type) : std::nullopt)
      throw mismatch->Within(file_->path);
    return column;
  }

  std::shared_ptr<const State> file_;
  size_t first_;
  size_t end_;
  std::vector<size_t> columns_;  // The file's, for each of stored_.
  bool raw_strings_ = false;
  size_t batches_read_ = 0;
  std::unique_ptr<storage::ReadableFile> unpacked_;
  duckdb::unique_ptr<duckdb::ParquetReader> reader_;
  std::optional<duckdb::ParquetReaderScanState> scan_;
  duckdb::DataChunk stored_;
  std::vector<std::optional<size_t>> sources_;  // For each column of out_, its place in stored_.
  Batch out_;
  std::vector<bool> has_variants_;
  Batch parts_;  // The columns that have variants, with those as the file has them.
};

ParquetFile::ParquetFile(const Engine& engine, const std::string& path, const Options& options) {
  auto state = std::make_shared<State>(State{path, engine.files().Open(path)});
  Reading(path, [&] {
    auto reader = state->NewReader();
    state->footer = reader->metadata;
    auto& footer = const_cast<duckdb_parquet::FileMetaData&>(*reader->GetFileMetadata());
    if (duck::WrapLoneFields(footer)) reader = state->NewReader();
    state->calendars = {footer, options};
    state->uses_hadoop_lz4 = parquet::UsesHadoopLz4(footer);
    for (const auto& column : reader->root_schema->children) {
      state->schema.push_back(FieldOf(column, *reader->GetFileMetadata()));
    }
    state->columns = std::move(reader->root_schema->children);
    if (!UnmarkVariants(footer)) {
      state->stored = state->schema;
      return;
    }
    const auto plain = state->NewReader();
    for (const auto& column : plain->root_schema->children) {
      state->stored.push_back(FieldOf(column, *plain->GetFileMetadata()));
    }
  });
  state_ = std::move(state);
}

const Schema& ParquetFile::schema() const { return state_->schema; }

Schema ParquetFile::SchemaWithIds() const {
  return Reading(state_->path, [&] {
    const auto reader = state_->NewReader();
    Schema schema = state_->schema;
    for (size_t i = 0; i < schema.size(); ++i) {
      schema[i] =
          duck::WithIds(schema[i], reader->root_schema->children[i], *reader->GetFileMetadata());
    }
    return schema;
  });
}

std::vector<ParquetFile::RowGroup> ParquetFile::row_groups() const {
  std::vector<RowGroup> groups;
  for (const auto& group : state_->footer->metadata->row_groups) {
    groups.push_back({group.num_rows, group.total_byte_size});
  }
  return groups;
}

std::vector<ParquetFile::Bounds> ParquetFile::BoundsOf(const Field& wanted) const {
  const auto& groups = state_->footer->metadata->row_groups;
  std::vector<Bounds> all(groups.size());
  const std::optional<size_t> at = ColumnOf(state_->stored, wanted);
  if (!at || state_->stored[*at].type.IsNested()) return all;
  const duckdb::ParquetColumnSchema& column = state_->columns[*at];
  const bool is_plain = HasPlainBounds(column, state_->stored[*at].type, wanted.type);
  for (size_t i = 0; i < groups.size(); ++i) {
    if (column.column_index >= groups[i].columns.size()) continue;
    const duckdb_parquet::Statistics& told =
        groups[i].columns[column.column_index].meta_data.statistics;
    if (told.__isset.null_count && told.null_count >= 0) all[i].nulls = told.null_count;
    // The older `min` and `max` are in no agreed order.
    if (is_plain && told.__isset.min_value) all[i].low = BoundOf(told.min_value, wanted.type);
    if (is_plain && told.__isset.max_value) all[i].high = BoundOf(told.max_value, wanted.type);
    if (!state_->calendars.Of(column, *state_->footer->metadata)) continue;
    const int64_t agreed =
        wanted.type.Is(TypeId::kDate) ? Rebase::kAgreedDays : Rebase::kAgreedMicros;
    for (Value* bound : {&all[i].low, &all[i].high}) {
      if (!bound->is_null() && bound->integer() < agreed) *bound = {};
    }
  }
  return all;
}

std::unique_ptr<BatchReader> ParquetFile::Read(const Schema& wanted, size_t first,
                                               size_t end) const {
  return Reading(state_->path,
                 [&] { return std::make_unique<Reader>(state_, wanted, first, end); });
}

bool ParquetReadsAs(const DataType& stored, const DataType& wanted) {
  return !Mismatch({"", stored}, wanted);
}

}  // namespace headrace::kernel
