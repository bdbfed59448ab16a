#include "formats/typed_files.h"

#include <algorithm>

#include "base/error.h"
#include "formats/rescued_values.h"
#include "kernel/parquet_reader.h"

namespace headrace::formats {
namespace {

/// The fields of both, each in the wider of its types, or the earlier where neither is wider.
DataType Widest(const DataType& a, const DataType& b) {
  if (a == b) return a;
  if (!a.IsNested() || a.id() != b.id()) {
    return a.Is(TypeId::kVoid) || kernel::ParquetReadsAs(a, b) ? b : a;
  }
  Schema fields = a.fields();
  for (const Field& field : b.fields()) {
    if (const auto at = FindField(fields, field.name)) {
      fields[*at].type = Widest(fields[*at].type, field.type);
    } else {
      fields.push_back(field);
    }
  }
  return a.WithFields(std::move(fields));
}

class TypedReader final : public kernel::BatchReader {
 public:
  TypedReader(const TypedPart& part, ReadRequest request, const JsonWriter& writer,
              bool case_sensitive)
      : request_(std::move(request)),
        writer_(writer),
        case_sensitive_(case_sensitive && request_.rescue),
        batch_(request_.BatchTypes()) {
    Schema read;
    for (size_t i = 0; i < request_.schema.size(); ++i) {
      if (!request_.wanted[i]) continue;
      const Field& field = request_.schema[i];
      const auto at = FindField(part.stored, field.name);
      const bool rescued = request_.rescue && at && !Fits(part.stored[*at], field);
      (rescued ? incompatibilitys_ : shared_).push_back(i);
      if (!rescued) read.push_back(field);
    }
    FindStrays(part.stored);
    columns_ = part.read(read);
    if (request_.rescued_wanted && !strays_.empty()) stray_columns_ = part.read(strays_);
  }

  kernel::Batch* Next() override {
    const kernel::Batch* read = columns_->Next();
    if (!read) return nullptr;
    batch_.Reset();
    for (size_t i = 0; i < shared_.size(); ++i) batch_.Share(shared_[i], *read, i);
    for (const size_t column : incompatibilitys_) batch_.SetConstant(column, {});
    batch_.SetRows(read->rows());
    stray_columns_ ? Rescue() : batch_.SetConstant(request_.schema.size(), {});
    return &batch_;
  }

 private:
  bool Fits(const Field& stored, const Field& wanted) const {
    return (!case_sensitive_ || stored.name == wanted.name) &&
           kernel::ParquetReadsAs(stored.type, wanted.type);
  }

  void FindStrays(const Schema& stored) {
    for (const Field& field : stored) {
      const auto at = FindField(request_.schema, field.name);
      const bool fits = at && Fits(field, request_.schema[*at]);
      const DataType type = fits ? Surplus(field.type, request_.schema[*at].type) : field.type;
      if (type.Is(TypeId::kVoid) || request_.Ignores(field.name)) continue;
      strays_.push_back({field.name, type});
    }
    if (request_.on_new_fields && !strays_.empty()) request_.on_new_fields(stored);
  }

  void Rescue() {
    const kernel::Batch* strays = stray_columns_->Next();
    Check(strays && strays->rows() == batch_.rows(), "two readers of one file keep in step");
    std::vector<kernel::ColumnView> views;
    for (size_t i = 0; i < strays_.size(); ++i) views.push_back(strays->View(i));
    kernel::ColumnWriter out = batch_.Writer(request_.schema.size());
    RescuedValues values;
    for (size_t row = 0; row < batch_.rows(); ++row) {
      for (size_t i = 0; i < views.size(); ++i) {
        if (!views[i].IsNull(row)) writer_.Append(views[i], row, values.Member(strays_[i].name));
      }
      values.MoveTo(out, row, request_.rescued_path);
    }
  }

  ReadRequest request_;
  const JsonWriter& writer_;
  bool case_sensitive_;
  kernel::Batch batch_;
  /// The wanted columns that `columns_` gives, and those that the file has in another type.
  std::vector<size_t> shared_;
  std::vector<size_t> incompatibilitys_;
  std::unique_ptr<kernel::BatchReader> columns_;
  /// What the file holds that reaches no column.
  Schema strays_;
  std::unique_ptr<kernel::BatchReader> stray_columns_;
};

}  // namespace

DataType Surplus(const DataType& stored, const DataType& wanted) {
  Schema fields;
  for (const Field& field : stored.fields()) {
    const auto at = FindField(wanted.fields(), field.name);
    const DataType type = at ? Surplus(field.type, wanted.fields()[*at].type) : field.type;
    if (!type.Is(TypeId::kVoid)) fields.push_back({field.name, type});
  }
  if (fields.empty()) return {};
  return stored.Is(TypeId::kMap) ? stored : stored.WithFields(std::move(fields));
}

TypedFormat::TypedFormat(const FormatSpec& spec)
    : writer_({{"timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX"},
               {"timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"}},
              spec.settings.zone),
      merges_files_(!spec.as_spark || spec.options.Bool("mergeSchema", false)),
      case_sensitive_(spec.options.Bool("readerCaseSensitive", false)) {}

Schema TypedFormat::Infer(const FilePart& part) const {
  return part.begin == 0 ? Open(part).stored : Schema();
}

Schema TypedFormat::Settle(std::span<const Schema> drafts) const {
  DataType type = DataType::Struct({});
  for (const Schema& draft : drafts) {
    if (merges_files_ || type.fields().empty()) type = Widest(type, DataType::Struct(draft));
  }
  return AsNullable(type).fields();
}

std::unique_ptr<kernel::BatchReader> TypedFormat::Read(const FilePart& part,
                                                       ReadRequest request) const {
  const TypedPart opened = OpenAs(part, request.schema);
  return std::make_unique<TypedReader>(opened, std::move(request), writer_, case_sensitive_);
}

}  // namespace headrace::formats
