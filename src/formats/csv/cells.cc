#include "formats/csv/cells.h"

#include "formats/inferred_types.h"
#include "formats/scalar_cells.h"
#include "types/number_text.h"

namespace headrace::formats {
namespace {

std::optional<bool> ParseTrueOrFalse(std::string_view cell) {
  if (EqualsIgnoreCase(cell, "true")) return true;
  if (EqualsIgnoreCase(cell, "false")) return false;
  return std::nullopt;
}

/// `cell` as a cast should see it. A cast takes more spellings of NaN and infinity than CSV does.
std::string_view FloatingText(std::string_view cell, const CsvOptions& options) {
  if (cell == options.nan_value) return "NaN";
  if (cell == options.positive_infinity) return "Infinity";
  if (cell == options.negative_infinity) return "-Infinity";
  if (cell.empty() || (cell.back() >= '0' && cell.back() <= '9')) return cell;
  const std::string_view word = Trim(cell);
  const bool spelled = word.find_first_of("nN") != word.npos;
  return !spelled || word.ends_with("NaN") || word.ends_with("Infinity") ? cell : "";
}

bool SetValue(std::string_view cell, const CsvOptions& options, kernel::ColumnWriter& out,
              size_t row) {
  const DataType& type = out.type();
  if (type.Is(TypeId::kString) || type.Is(TypeId::kBinary)) {
    out.SetString(row, cell);
    return true;
  }
  if (type.IsIntegral()) return SetWhole(cell, out, row);
  if (type.IsFloating()) return SetFloating(FloatingText(cell, options), out, row);
  if (type.Is(TypeId::kDecimal)) return SetDecimal(cell, out, row);
  if (type.Is(TypeId::kBoolean)) return SetIfAny(ParseTrueOrFalse(cell), out, row);
  return SetTemporal(cell, options.times, out, row);
}

DataType TypeOf(std::string_view cell, const CsvOptions& options) {
  if (const auto whole = ParseDigits(cell)) {
    return *whole == static_cast<int32_t>(*whole) ? TypeId::kInt : TypeId::kLong;
  }
  if (ParseDouble(FloatingText(cell, options))) {
    if (cell.find_first_not_of("+-.0123456789eE") != cell.npos) return TypeId::kDouble;
    const DataType exact = DecimalTypeOf(cell);
    return exact.scale() == 0 ? exact : TypeId::kDouble;
  }
  if (options.prefer_date && options.times.LooksLikeDate(cell)) return TypeId::kDate;
  if (const auto type = options.times.TimestampTypeOf(cell)) return *type;
  return ParseTrueOrFalse(cell) ? TypeId::kBoolean : TypeId::kString;
}

}  // namespace

void CheckCsvColumns(const Schema& schema) {
  for (const Field& field : schema) {
    if (field.type.IsNested() || field.type.Is(TypeId::kVariant)) {
      throw Error("UNSUPPORTED_DATATYPE", "CSV cannot hold `{}`, which is {}", field.name,
                  field.type.ToSql());
    }
  }
}

bool SetCsvCell(std::string_view cell, const CsvOptions& options, kernel::ColumnWriter& out,
                size_t row) {
  const bool is_null = cell == options.null_value;
  if (!is_null && SetValue(cell, options, out, row)) return true;
  out.SetNull(row);
  return is_null;
}

void InferCsvCell(std::string_view cell, const CsvOptions& options, DataType& type) {
  if (type.Is(TypeId::kString) || cell.empty() || cell == options.null_value) return;
  if (type.Is(TypeId::kDouble) && ParseDouble(FloatingText(cell, options))) return;
  const DataType found = TypeOf(cell, options);
  if (found != type) type = CommonCsvType(type, found, options);
}

DataType CommonCsvType(const DataType& a, const DataType& b, const CsvOptions& options) {
  const DataType common = CommonType(a, b);
  const bool mixed = (common.Is(TypeId::kTimestamp) || common.Is(TypeId::kTimestampNtz)) &&
                     (a.Is(TypeId::kDate) || b.Is(TypeId::kDate));
  return mixed && !options.dates_are_timestamps ? TypeId::kString : common;
}

std::string CellCountProblem(size_t found, size_t expected) {
  return fmt::format("it has {} cell{} instead of {}", found, found == 1 ? "" : "s", expected);
}

std::string PositionalName(size_t position) { return fmt::format("_c{}", position); }

}  // namespace headrace::formats
