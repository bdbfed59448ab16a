#include "delta/new_files.h"

#include "base/error.h"
#include "base/uuid.h"
#include "delta/column_mapping.h"
#include "delta/definition.h"
#include "delta/identities.h"
#include "delta/partition_buffer.h"
#include "delta/partition_values.h"
#include "delta/properties.h"
#include "delta/row_tracking.h"

namespace headrace::delta {
namespace {

constexpr size_t kBufferBytesMax = 96 << 20;

/// `parent` is the struct that holds `column`, or null.
void CheckNulls(const Field& field, const std::string& path, const kernel::ColumnView& column,
                const kernel::ColumnView* parent, size_t rows) {
  for (size_t row = 0; !field.nullable && column.may_have_nulls() && row < rows; ++row) {
    if (!column.IsNull(row) || (parent && parent->IsNull(row))) continue;
    throw Error("DELTA_NOT_NULL_CONSTRAINT_VIOLATED", "`{}` is NOT NULL, and a row has NULL", path);
  }
  if (!field.type.Is(TypeId::kStruct)) return;
  for (size_t i = 0; const Field& child : field.type.fields()) {
    CheckNulls(child, path + "." + child.name, column.child(i++), &column, rows);
  }
}

/// As statistics count them.
int64_t LeafCount(const Schema& fields) {
  int64_t count = 0;
  for (const Field& field : fields)
    count += field.type.Is(TypeId::kStruct) ? LeafCount(field.type.fields()) : 1;
  return count;
}

}  // namespace

class NewFiles::Sink final : public kernel::BatchSink {
 public:
  Sink(NewFiles& all, size_t part)
      : all_(all),
        part_(part),
        buffer_(all.partition_columns_),
        stored_(kernel::FieldTypes(all.settings_.schema)) {}

  void Push(kernel::Batch& batch) override {
    if (batch.rows() == 0) return;
    for (size_t i = 0; i < batch.columns(); ++i) {
      const Field& field = all_.schema_[i];
      if (field.nullable && !field.type.Is(TypeId::kStruct)) continue;
      CheckNulls(field, field.name, batch.View(i), nullptr, batch.rows());
    }
    all_.rows_ += static_cast<int64_t>(batch.rows());
    if (all_.partition_columns_.empty()) return Write(batch, {}, {});
    buffer_.Add(batch);
    if (buffer_.bytes() >= kBufferBytesMax) WritePartitions();
  }

  void Finish() override {
    WritePartitions();
    Close();
  }

 private:
  void WritePartitions() {
    for (const auto& [key, runs] : buffer_.partitions()) {
      for (const auto& [batch, rows] : runs) Write(*batch, rows, key);
      Close();
    }
    buffer_.Clear();
  }

  /// No `rows` means all.
  void Write(const kernel::Batch& batch, std::span<const uint32_t> rows, const Value::Items& key) {
    stored_.Reset();
    for (size_t i = 0; i < stored_.columns(); ++i) stored_.Share(i, batch, all_.stored_columns_[i]);
    stored_.SetRows(batch.rows());
    if (!rows.empty() && rows.size() < batch.rows()) stored_.Select(rows);
    if (!writer_) Open(key);
    writer_->Append(stored_);
    if (writer_->written_bytes() >= all_.target_bytes_) Close();
  }

  void Open(const Value::Items& key) {
    std::string folder = all_.folder_;
    TextMap values;
    for (size_t i = 0; i < key.size(); ++i) {
      const Field& field = all_.schema_[all_.partition_columns_[i]];
      const std::string& name = all_.partition_names_[i];
      values[name] = FormatPartitionValue(key[i], field.type);
      if (!values[name] && !field.nullable) {
        throw Error("DELTA_NOT_NULL_CONSTRAINT_VIOLATED",
                    "`{}` is NOT NULL, and as a partition value an empty string is NULL",
                    field.name);
      }
      folder = storage::JoinPath(folder, PartitionFolder(name, values[name]));
    }
    const std::string name = fmt::format("part-{:05}-{:05}-{}.{}.parquet", part_, count_++,
                                         NewUuid(), all_.settings_.codec);
    writer_ = std::make_unique<DataFileWriter>(all_.files_, all_.settings_,
                                               storage::JoinPath(folder, name), std::move(values));
  }

  void Close() {
    if (!writer_) return;
    FilePtr file = std::exchange(writer_, nullptr)->Finish();
    const std::lock_guard lock(all_.mutex_);
    all_.written_.emplace(part_, std::move(file));
  }

  NewFiles& all_;
  size_t part_;
  size_t count_ = 0;
  PartitionBuffer buffer_;
  kernel::Batch stored_;
  std::unique_ptr<DataFileWriter> writer_;
};

NewFiles::NewFiles(const kernel::Engine& engine, const Snapshot& table, std::string folder)
    : files_(engine.files()),
      folder_(std::move(folder)),
      schema_(table.metadata.schema),
      settings_{table.root, {}, Codec(table.metadata), IndexedColumns(table.metadata)},
      target_bytes_(TargetFileBytes(table.metadata)) {
  const Schema physical = PhysicalSchema(table.metadata);
  for (const std::string& name : table.metadata.partition_columns) {
    partition_columns_.push_back(FindField(schema_, name).value());
    partition_names_.push_back(physical[partition_columns_.back()].name);
  }
  for (size_t i = 0; i < schema_.size(); ++i) {
    if (schema_[i].type.Is(TypeId::kVoid)) continue;
    if (IsPartitionColumn(table.metadata, schema_[i].name)) continue;
    if (TrackedBy(schema_[i], table.metadata) != Tracked::kNothing)
      settings_.indexed_columns = std::min(settings_.indexed_columns, LeafCount(settings_.schema));
    stored_columns_.push_back(i);
    settings_.schema.push_back(physical[i]);
    if (Identity::Of(schema_[i])) settings_.always_indexed.push_back(physical[i].name);
  }
  for (const ColumnPath& path : ClusteringOf(table)) {
    settings_.always_indexed.push_back(physical[FindField(schema_, path[0]).value()].name);
  }
}

NewFiles::~NewFiles() {
  for (const auto& [part, file] : written_) {
    try {
      files_.Remove(file->Path(settings_.root));
    } catch (const Error&) {  // No commit names the file, so it does no harm.
    }
  }
}

kernel::SinkFactory NewFiles::Sinks() {
  return [this](size_t part) { return std::make_unique<Sink>(*this, part); };
}

Files NewFiles::Take() {
  Files files;
  for (auto& [part, file] : std::exchange(written_, {})) files.push_back(std::move(file));
  return files;
}

}  // namespace headrace::delta
