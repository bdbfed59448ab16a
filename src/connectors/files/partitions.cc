#include "connectors/files/partitions.h"

#include <algorithm>

#include "formats/csv/cells.h"
#include "types/utf8.h"
#include "types/value_text.h"

namespace headrace::connectors {
namespace {

struct Folder {
  std::string key;
  /// Empty for NULL.
  std::string value;
};

std::vector<Folder> FoldersOf(const ListedFile& file) {
  std::vector<Folder> folders;
  if (file.relative.find('=') == std::string::npos) return folders;
  std::vector<std::string> segments = SplitText(file.relative, '/');
  segments.pop_back();
  for (const std::string_view segment : segments) {
    const size_t equals = segment.find('=');
    if (equals == segment.npos || equals == 0) continue;
    const std::string_view value = segment.substr(equals + 1);
    folders.push_back({PercentDecode(segment.substr(0, equals)),
                       value == "__HIVE_DEFAULT_PARTITION__" ? "" : PercentDecode(value)});
  }
  return folders;
}

std::optional<std::string> TextOf(const ListedFile& file, std::string_view key) {
  for (Folder& folder : FoldersOf(file)) {
    if (EqualsIgnoreCase(folder.key, key)) return std::move(folder.value);
  }
  return std::nullopt;
}

std::vector<std::string> CommonKeys(std::span<const ListedFile> files) {
  std::vector<std::string> keys;
  if (files.empty()) return keys;
  for (const Folder& folder : FoldersOf(files[0])) keys.push_back(folder.key);
  const bool common = std::ranges::all_of(files, [&](const ListedFile& file) {
    return std::ranges::equal(FoldersOf(file), keys, EqualsIgnoreCase, &Folder::key);
  });
  if (!common) keys.clear();
  return keys;
}

/// As in CSV, except that there are no booleans, and a timestamp has a date and a time of day.
DataType TypeOf(std::span<const ListedFile> files, std::string_view key) {
  static const formats::CsvOptions rules({{"timestampFormat", "yyyy-MM-dd HH:mm:ss[.S]"}}, {});
  DataType type;
  for (const ListedFile& file : files) {
    formats::InferCsvCell(TextOf(file, key).value_or(""), rules, type);
  }
  return type.Is(TypeId::kVoid) || type.Is(TypeId::kBoolean) ? TypeId::kString : type;
}

}  // namespace

Schema InferPartitions(std::span<const ListedFile> files, const SourceOptions& options,
                       bool infer_types, const Dialect& dialect) {
  Schema columns;
  for (const std::string& key : options.partition_columns.value_or(CommonKeys(files))) {
    if (FindField(columns, key)) continue;
    columns.push_back({key, infer_types ? TypeOf(files, key) : TypeId::kString});
    if (columns.back().type.Is(TypeId::kTimestamp)) columns.back().type = dialect.timestamp_type;
  }
  return columns;
}

std::optional<Value> PartitionValue(const ListedFile& file, const Field& column,
                                    const TimeZone& zone) {
  const auto text = TextOf(file, column.name);
  if (!text) return std::nullopt;
  if (text->empty()) return Value();
  if (!column.type.IsNested()) {
    if (auto value = ParseValue(RepairUtf8(*text), column.type, zone)) return value;
  }
  throw Error("INVALID_PARTITION_VALUE", "{}: {}", file.info.path,
              formats::IncompatibilityProblem(column.name, column.type, *text))
      .Hint("give the column another type in `schema` or `schemaHints`");
}

}  // namespace headrace::connectors
