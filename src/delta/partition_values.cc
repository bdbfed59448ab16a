#include "delta/partition_values.h"

#include <algorithm>

#include "base/error.h"
#include "delta/action_json.h"
#include "types/value_text.h"

namespace headrace::delta {
namespace {

std::string Escape(std::string_view text) {
  // File systems allow 255 bytes in a name. The log has the whole value, so a folder need not.
  constexpr size_t kBytesMax = 120;
  std::string escaped = PercentEncode(text, [](unsigned char c) {
    return std::isalnum(c) ||
           std::string_view(" _-.+,@").find(static_cast<char>(c)) != std::string_view::npos;
  });
  if (escaped.size() <= kBytesMax) return escaped;
  const size_t percent = escaped.rfind('%', kBytesMax - 1);
  escaped.resize(percent != std::string::npos && percent + 3 > kBytesMax ? percent : kBytesMax);
  return escaped;
}

}  // namespace

bool IsPartitionColumn(const Metadata& metadata, std::string_view name) {
  return std::ranges::any_of(metadata.partition_columns, [&](const std::string& column) {
    return EqualsIgnoreCase(column, name);
  });
}

std::optional<std::string> FormatPartitionValue(const Value& value, const DataType& type) {
  if (value.is_null()) return std::nullopt;
  std::string text = FormatValue(value, type);
  if (text.empty()) return std::nullopt;
  if (!type.Is(TypeId::kTimestamp)) return text;
  std::ranges::replace(text, ' ', 'T');
  if (text.find('.') == std::string::npos) text += '.';
  return text.append(text.find('.') + 7 - text.size(), '0') + 'Z';
}

Value PartitionValue(const DataFile& file, const Field& physical, const TimeZone& zone) {
  const auto found = std::ranges::find_if(file.partition_values, [&](const auto& entry) {
    return EqualsIgnoreCase(entry.first, physical.name);
  });
  if (found == file.partition_values.end() || found->second.value_or("").empty()) return {};
  const std::string& text = *found->second;
  if (physical.type.Is(TypeId::kString) || physical.type.Is(TypeId::kBinary)) return text;
  if (std::optional<Value> value = ParseValue(text, physical.type, zone)) return *std::move(value);
  throw Error(kDamagedLog, "{} has '{}' for the {} partition column `{}`", file.uri, Excerpt(text),
              physical.type.ToSql(), physical.name);
}

std::string PartitionFolder(std::string_view name, const std::optional<std::string>& value) {
  return Escape(name) + "=" + (value ? Escape(*value) : "__HIVE_DEFAULT_PARTITION__");
}

bool StoresEmptyAsNull(const Metadata& table, const Field& column) {
  return (column.type.Is(TypeId::kString) || column.type.Is(TypeId::kBinary)) &&
         IsPartitionColumn(table, column.name);
}

}  // namespace headrace::delta
