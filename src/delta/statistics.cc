#include "delta/statistics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/json_text.h"
#include "base/text.h"
#include "types/calendar.h"
#include "types/value_text.h"

namespace headrace::delta {
namespace {

using kernel::ColumnSummary;

constexpr size_t kStringCharactersMax = 32;
constexpr std::string_view kLastCharacter = "\xF4\x8F\xBF\xBF";

std::string_view Prefix(std::string_view text) {
  size_t end = 0;
  for (size_t characters = 0; end < text.size(); ++end) {
    if ((text[end] & 0xC0) != 0x80 && ++characters > kStringCharactersMax) break;
  }
  return text.substr(0, end);
}

/// A bound as JSON; empty for one that JSON or other readers cannot hold.
std::string FormatBound(const Value& value, const DataType& type, bool upper) {
  using enum TypeId;
  const bool is_time = type.Is(kDate) || type.Is(kTimestamp) || type.Is(kTimestampNtz);
  if (value.is_null() || !(is_time || type.IsNumeric() || type.Is(kString))) return "";
  if (type.Is(TypeId::kString)) {
    const std::string_view prefix = Prefix(value.text());
    if (!upper || prefix.size() == value.text().size()) return JsonString(prefix);
    if (value.text().substr(prefix.size()).starts_with(kLastCharacter)) return "";
    return JsonString(std::string(prefix) + std::string(kLastCharacter));
  }
  if (type.IsFloating() && !std::isfinite(value.real())) return "";
  if (type.IsNumeric()) return FormatValue(value, type);
  const bool is_date = type.Is(TypeId::kDate);
  const int64_t days = is_date ? value.integer() : FloorDiv(value.integer(), kMicrosPerDay);
  const CivilDate date = CivilDate::FromDays(days);
  if (date.year < 1 || date.year > 9999) return "";
  const std::string day = fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
  if (is_date) return JsonString(day);
  const int64_t millis = FloorMod(value.integer(), kMicrosPerDay) / 1000;
  return fmt::format("\"{}T{:02}:{:02}:{:02}.{:03}{}\"", day, millis / 3'600'000,
                     millis / 60'000 % 60, millis / 1000 % 60, millis % 1000,
                     type.Is(TypeId::kTimestamp) ? "Z" : "");
}

/// The members of the three objects that mirror the schema.
struct Members {
  void Add(const Field& field, const ColumnSummary& column, int64_t& budget) {
    if (budget <= 0) return;
    const auto put = [&](std::vector<std::string>& to, const std::string& json) {
      if (!json.empty() && json != "{}") to.push_back(JsonString(field.name) + ":" + json);
    };
    if (field.type.Is(TypeId::kStruct)) {
      Members inner;
      for (size_t i = 0; i < column.fields.size(); ++i)
        inner.Add(field.type.fields()[i], column.fields[i], budget);
      put(lows, Object(inner.lows));
      put(highs, Object(inner.highs));
      put(nulls, Object(inner.nulls));
      return;
    }
    --budget;
    put(nulls, std::to_string(column.nulls));
    if (column.bounds.has_nan) return;
    put(lows, FormatBound(column.bounds.low, field.type, false));
    put(highs, FormatBound(column.bounds.high, field.type, true));
  }

  static std::string Object(const std::vector<std::string>& members) {
    return "{" + JoinText(members, ",") + "}";
  }

  std::vector<std::string> lows;
  std::vector<std::string> highs;
  std::vector<std::string> nulls;
};

/// Empty if it tells nothing.
std::string ParsedJson(const kernel::ColumnView& column, size_t row) {
  const DataType& type = column.type();
  if (column.IsNull(row)) return "";
  if (type.Is(TypeId::kBoolean)) return column.Get<bool>(row) ? "true" : "false";
  if (type.Is(TypeId::kString)) return JsonString(column.Get<std::string_view>(row));
  if (!type.Is(TypeId::kStruct)) return FormatBound(column.GetValue(row), type, /*upper=*/false);
  std::vector<std::string> members;
  for (size_t i = 0; i < type.fields().size(); ++i) {
    const std::string& name = type.fields()[i].name;
    const std::string json = ParsedJson(column.child(i), row);
    if (!json.empty()) members.push_back(JsonString(name) + ":" + json);
  }
  return Members::Object(members);
}

}  // namespace

std::string StatisticsJson(const kernel::ColumnView& parsed, size_t row) {
  return ParsedJson(parsed, row);
}

std::string StatisticsJson(const Schema& schema, int64_t rows,
                           const std::vector<ColumnSummary>& columns, int64_t indexed,
                           const std::vector<std::string>& always) {
  Members all;
  for (size_t i = 0; i < schema.size(); ++i) {
    int64_t unlimited = INT64_MAX;
    all.Add(schema[i], columns[i],
            std::ranges::count(always, schema[i].name) ? unlimited : indexed);
  }
  return fmt::format(R"({{"numRecords":{},"minValues":{},"maxValues":{},"nullCount":{}}})", rows,
                     Members::Object(all.lows), Members::Object(all.highs),
                     Members::Object(all.nulls));
}

}  // namespace headrace::delta
