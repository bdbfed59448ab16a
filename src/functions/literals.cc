#include "functions/literals.h"

#include "base/query_clock.h"
#include "functions/binding/call.h"
#include "functions/casts/scalar.h"
#include "functions/casts/special_times.h"
#include "functions/implicit_casts.h"
#include "functions/text/hex.h"
#include "kernel/evaluator.h"
#include "types/datetime_text.h"
#include "types/interval_text.h"
#include "types/value_text.h"

namespace headrace::functions {
namespace {

using enum TypeId;
using kernel::MakeLiteral;

ExprPtr UnitsLiteral(const IntervalUnits& units) {
  const CalendarInterval& value = units.value;
  if (units.end <= IntervalField::kMonth) {
    return MakeLiteral(value.months, DataType::Interval(units.start, units.end));
  }
  if (units.start <= IntervalField::kMonth) {
    throw Error("INVALID_INTERVAL_FORMAT.MIXED_UNITS",
                "an interval cannot mix years or months with days or smaller units");
  }
  const Int128 micros = Int128{value.days} * IntervalUnit(IntervalField::kDay) + value.micros;
  if (micros != static_cast<int64_t>(micros)) return nullptr;
  return MakeLiteral(static_cast<int64_t>(micros), DataType::Interval(units.start, units.end));
}

ExprPtr ParseLiteral(const std::string& keyword, Text text, const Settings& settings) {
  if (keyword == "X") {
    const auto bytes = DecodeHex(text);
    return bytes ? MakeLiteral(*bytes, kBinary) : nullptr;
  }
  if (keyword == "INTERVAL") {
    const auto units = ParseIntervalUnits(text);
    return units ? UnitsLiteral(*units) : nullptr;
  }
  if (keyword == "TIME") throw Unsupported("the TIME type");
  if (keyword != "DATE" && keyword != "TIMESTAMP" && keyword != "TIMESTAMP_LTZ" &&
      keyword != "TIMESTAMP_NTZ") {
    throw Error("UNSUPPORTED_TYPED_LITERAL", "there are no literals of type {}", keyword);
  }
  const TypeId type = keyword == "DATE"                            ? kDate
                      : keyword == "TIMESTAMP_NTZ"                 ? kTimestampNtz
                      : keyword == "TIMESTAMP" && !NamesZone(text) ? settings.dialect.timestamp_type
                                                                   : kTimestamp;
  if (const ExprPtr time = SpecialTime(text, type, settings)) {
    const ExprPtr now = MakeLiteral(QueryMicros(), kTimestamp);
    const auto fix = [&](const ExprPtr& part) { return part->Is(Op::kQueryTime) ? now : nullptr; };
    return MakeLiteral(kernel::EvaluateConstant(kernel::Rewrite(time, fix)), type);
  }
  if (type == kTimestampNtz && NamesZone(text)) return nullptr;
  const auto value = ParseValue(text, type, settings.zone);
  return value ? MakeLiteral(*value, type) : nullptr;
}

std::string NestedText(const Value& value, const DataType& type, const Settings& settings) {
  std::vector<std::string> parts;
  const auto add = [&](const Value& item, const DataType& item_type) {
    const std::string text = LiteralText(item, item_type, settings);
    parts.push_back(item_type.Is(kString) && !item.is_null() ? "'" + text + "'" : text);
  };
  for (const Value& item : value.items()) {
    if (type.Is(kArray)) {
      add(item, type.element());
    } else if (type.Is(kMap)) {
      add(item.items()[0], type.key());
      add(item.items()[1], type.value());
    } else {
      const Field& field = type.fields()[parts.size() / 2];
      add(field.name, kString);
      add(item, field.type);
    }
  }
  const char* maker = type.Is(kArray) ? "ARRAY" : type.Is(kMap) ? "MAP" : "NAMED_STRUCT";
  return fmt::format("{}({})", maker, JoinText(parts, ", "));
}

}  // namespace

ExprPtr TypedLiteral(Text keyword, Text text, const Settings& settings) {
  if (ExprPtr literal = ParseLiteral(Upper(keyword), text, settings)) return literal;
  throw Error("INVALID_TYPED_LITERAL", "'{}' is not a valid {} literal", Excerpt(text),
              Upper(keyword));
}

ExprPtr IntervalLiteral(Text text, IntervalField start, IntervalField end) {
  const DataType type = DataType::Interval(start, end);
  if (const auto value = ParseInterval(text, type)) return MakeLiteral(*value, type);
  throw Error("INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING", "'{}' is not a valid {}",
              Excerpt(text), type.ToSql());
}

std::string LiteralText(const Value& value, const DataType& type, const Settings& settings) {
  if (value.is_null()) return "NULL";
  if (type.IsNested()) return NestedText(value, type, settings);
  if (type.Is(kBinary) || type.Is(kVariant)) return "X'" + EncodeHex(value.text()) + "'";
  if (type.Is(kDecimal)) return ScalarText({value.unscaled()}, type, {.checked = false});
  const std::string text = FormatValue(value, type, settings.zone);
  if (IsDatetime(type)) return fmt::format("{} '{}'", type.ToSql(), text);
  return type.Is(kCalendarInterval) ? "INTERVAL '" + text + "'" : text;
}

}  // namespace headrace::functions
