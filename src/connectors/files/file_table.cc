#include "connectors/files/file_table.h"

#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "connectors/files/file_rows.h"
#include "connectors/files/partitions.h"
#include "types/schema_json.h"
#include "types/setting_table.h"
#include "types/utf8.h"

namespace headrace::connectors {
namespace {

using kernel::Predicate;

constexpr int64_t kTypicalRowBytes = 100;

bool Meets(const Value& value, const Predicate& predicate) {
  using Test = Predicate::Test;
  if (value.is_null() || predicate.test == Test::kIsNull) {
    return value.is_null() && predicate.test == Test::kIsNull;
  }
  return predicate.test == Test::kIsNotNull ||
         std::ranges::any_of(predicate.values, [&](const Value& bound) {
           const int order = value.Compare(bound);
           if (order < 0)
             return predicate.test == Test::kLess || predicate.test == Test::kLessOrEqual;
           if (order > 0)
             return predicate.test == Test::kGreater || predicate.test == Test::kGreaterOrEqual;
           return predicate.test != Test::kLess && predicate.test != Test::kGreater;
         });
}

/// Puts together the columns of a scan from a part of one file, its path and its metadata.
class PartReader final : public kernel::BatchReader {
 public:
  PartReader(FileSetPtr set, const ListedFile& file, const formats::FilePart& part,
             std::span<const size_t> columns, formats::ReadRequest request)
      : set_(std::move(set)), file_(file.info), batch_(TypesOf(columns)) {
    const std::vector<Origin> origins = Arrange(file, request);
    for (const size_t column : columns) {
      const Origin& origin = origins_.emplace_back(origins[column]);
      if (!origin.column) continue;
      if (*origin.column < request.wanted.size()) {
        request.wanted[*origin.column] = true;
      } else {
        request.rescued_wanted = true;
      }
    }
    try {
      reader_ = set_->format().Read(part, std::move(request));
    } catch (const Error&) {
      set_->HandleReadError(file_);
    }
  }

  kernel::Batch* Next() override {
    const kernel::Batch* read = NextFromFile();
    if (!read) return nullptr;
    batch_.Reset();
    for (size_t i = 0; i < origins_.size(); ++i) {
      const Origin& origin = origins_[i];
      origin.column ? batch_.Share(i, *read, *origin.column) : batch_.SetConstant(i, origin.value);
    }
    batch_.SetRows(read->rows());
    return &batch_;
  }

 private:
  /// A column of the format's batches, or else one value for all rows.
  struct Origin {
    std::optional<size_t> column;
    Value value;
  };

  std::vector<DataType> TypesOf(std::span<const size_t> columns) const {
    std::vector<DataType> types;
    for (const size_t column : columns) types.push_back(set_->schema()[column].type);
    return types;
  }

  /// The origin of each of the source's columns. Tells `request` which are the file's.
  std::vector<Origin> Arrange(const ListedFile& file, formats::ReadRequest& request) const {
    std::vector<Origin> origins;
    for (size_t i = 0; i < set_->data_columns(); ++i) {
      if (auto value = PathValue(*set_, file, i)) {
        origins.push_back({std::nullopt, std::move(*value)});
        request.ignored.push_back(set_->schema()[i].name);
      } else {
        origins.push_back({request.schema.size()});
        request.schema.push_back(set_->schema()[i]);
      }
    }
    request.wanted.resize(request.schema.size());
    if (set_->rescues()) origins.push_back({request.schema.size()});
    origins.push_back({std::nullopt, FileMetadata(file_)});
    return origins;
  }

  const kernel::Batch* NextFromFile() {
    try {
      return reader_ ? reader_->Next() : nullptr;
    } catch (const Error&) {
      reader_.reset();
      set_->HandleReadError(file_);
      return nullptr;
    }
  }

  FileSetPtr set_;
  storage::FileInfo file_;
  kernel::Batch batch_;
  std::vector<Origin> origins_;
  std::unique_ptr<kernel::BatchReader> reader_;
};

class Files final : public kernel::Table, public FileRows {
 public:
  explicit Files(FileRows rows) : FileRows(std::move(rows)) {}

  std::vector<kernel::Split> Splits(const kernel::ScanRequest& scan) const override {
    const auto columns = std::make_shared<const std::vector<size_t>>(scan.columns);
    std::vector<kernel::Split> splits;
    for (const ListedFile& file : files) {
      if (!MayMeet(file, scan.predicates)) continue;
      for (formats::FilePart& part : set->format().Cut(file.info)) {
        if (part.end <= file.bytes_read) continue;
        part.begin = std::max(part.begin, file.bytes_read);
        splits.push_back({part.end - part.begin, [this, &file, part, columns] {
                            return std::make_unique<PartReader>(set, file, part, *columns,
                                                                RequestFor(file));
                          }});
      }
    }
    return splits;
  }

  int64_t EstimateRows() const override {
    int64_t bytes = 0;
    for (const ListedFile& file : files) bytes += file.info.size;
    return bytes / kTypicalRowBytes + std::ssize(files);
  }

  std::string Version() const override {
    const FileSourceSpec& spec = set->spec();
    std::string text =
        fmt::format("{} {} {} {}\n", static_cast<int>(spec.reader), spec.settings.zone.name(),
                    set->options().rescue_file_path, SchemaToJson(set->schema()));
    text += SettingsFingerprint(spec.configuration);
    for (const auto& [key, value] : set->options().all)
      text += fmt::format("{:?} {:?}\n", key, value);
    for (const ListedFile& file : files) {
      text +=
          fmt::format("{:?} {} {}\n", file.info.path, file.info.size, file.info.modified_micros);
    }
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest;
    SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
    return fmt::format("{:02x}", fmt::join(digest, ""));
  }

 private:
  bool MayMeet(const ListedFile& file, std::span<const Predicate> predicates) const {
    return std::ranges::all_of(predicates, [&](const Predicate& predicate) {
      if (predicate.column >= set->data_columns()) return true;
      const auto value = PathValue(*set, file, predicate.column);
      return !value || Meets(*value, predicate);
    });
  }

  formats::ReadRequest RequestFor(const ListedFile& file) const {
    formats::ReadRequest request{.rescue = set->rescues(), .warnings = warnings_};
    if (set->options().rescue_file_path) request.rescued_path = RepairUtf8(file.info.path);
    if (on_new_fields)
      request.on_new_fields = std::bind_front(std::cref(on_new_fields), std::cref(file));
    return request;
  }

  std::shared_ptr<formats::WarningBudget> warnings_ = std::make_shared<formats::WarningBudget>();
};

}  // namespace

std::optional<Value> PathValue(const FileSet& set, const ListedFile& file, size_t column) {
  const Field& field = set.schema()[column];
  const SourceOptions& options = set.options();
  const auto is_field = [&](const std::string& name) { return EqualsIgnoreCase(name, field.name); };
  const bool named =
      FindField(set.file_schema().partitions, field.name) ||
      (options.partition_columns && std::ranges::any_of(*options.partition_columns, is_field));
  if (!named && (!options.schema || options.partition_columns)) return std::nullopt;
  auto value = PartitionValue(file, field, set.spec().settings.zone);
  if (!named || value) return value;
  // The source's path may have been narrowed to one partition's folder.
  return PartitionValue({file.info, file.info.path}, field, set.spec().settings.zone)
      .value_or(Value());
}

kernel::TablePtr FileTable(FileSetPtr set, ListedFiles files, NewFieldsHandler on_new_fields) {
  return std::make_shared<Files>(
      FileRows{std::move(set), std::move(files), std::move(on_new_fields)});
}

}  // namespace headrace::connectors
