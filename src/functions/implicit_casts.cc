#include "functions/implicit_casts.h"

#include <utility>

#include "base/error.h"

namespace headrace::functions {
namespace {

using enum TypeId;

constexpr std::pair<std::string_view, TypeId> kClasses[] = {{"STRING", kString},
                                                            {"INT", kInt},
                                                            {"DOUBLE", kDouble},
                                                            {"BIGINT", kLong},
                                                            {"BOOLEAN", kBoolean},
                                                            {"TINYINT", kByte},
                                                            {"SMALLINT", kShort},
                                                            {"FLOAT", kFloat},
                                                            {"DECIMAL", kDecimal},
                                                            {"BINARY", kBinary},
                                                            {"DATE", kDate},
                                                            {"TIMESTAMP", kTimestamp},
                                                            {"TIMESTAMP_NTZ", kTimestampNtz},
                                                            {"YEAR_MONTH", kYearMonthInterval},
                                                            {"DAY_TIME", kDayTimeInterval},
                                                            {"INTERVAL", kCalendarInterval},
                                                            {"VARIANT", kVariant},
                                                            {"ARRAY", kArray},
                                                            {"STRINGS", kArray},
                                                            {"MAP", kMap},
                                                            {"STRUCT", kStruct},
                                                            {"NUMERIC", kDouble},
                                                            {"INTEGRAL", kInt},
                                                            {"ANY_TIMESTAMP", kTimestamp},
                                                            {"ANY", kVoid},
                                                            {"VOID", kVoid}};

TypeId IdOfClass(std::string_view name) {
  for (const auto& [known, id] : kClasses) {
    if (known == name) return id;
  }
  throw Error("INTERNAL_ERROR", "a signature names the unknown type {}", name);
}

}  // namespace

bool IsDatetime(const DataType& type) { return type.id() >= kDate && type.id() <= kTimestampNtz; }

bool IsAnsiInterval(const DataType& type) {
  return type.Is(kYearMonthInterval) || type.Is(kDayTimeInterval);
}

bool IsInterval(const DataType& type) { return IsAnsiInterval(type) || type.Is(kCalendarInterval); }

bool IsAtomic(const DataType& type) {
  return !type.IsNested() && !type.Is(kVoid) && !type.Is(kCalendarInterval);
}

DataType DecimalFor(const DataType& type) {
  if (type.Is(kDecimal)) return type;
  if (type.IsFloating())
    return type.Is(kFloat) ? DataType::Decimal(14, 7) : DataType::Decimal(30, 15);
  return DataType::Decimal(type.Is(kByte) ? 3 : type.Is(kShort) ? 5 : type.Is(kInt) ? 10 : 20, 0);
}

bool IsOfClass(const DataType& type, std::string_view name) {
  if (name == "ANY") return true;
  if (name == "NUMERIC") return type.IsNumeric();
  if (name == "INTEGRAL") return type.IsIntegral();
  if (name == "ANY_TIMESTAMP") return type.Is(kTimestamp) || type.Is(kTimestampNtz);
  if (name == "STRINGS") return type.Is(kArray) && type.element().Is(kString);
  return type.Is(IdOfClass(name));
}

DataType DefaultOfClass(std::string_view name) {
  switch (const TypeId id = IdOfClass(name)) {
    case kDecimal:
      return DataType::Decimal(kDecimalPrecisionMax, 18);
    case kYearMonthInterval:
      return DataType::Interval(IntervalField::kYear, IntervalField::kMonth);
    case kDayTimeInterval:
      return DataType::Interval(IntervalField::kDay, IntervalField::kSecond);
    case kArray:
      return DataType::Array(name == "STRINGS" ? kString : kVoid);
    case kMap:
      return DataType::Map(kVoid, kVoid);
    case kStruct:
      return DataType::Struct({});
    default:
      return id;
  }
}

std::optional<DataType> ImplicitTarget(const DataType& from, std::string_view name,
                                       const Settings& settings) {
  const DataType to = DefaultOfClass(name);
  if (to.Is(kVoid)) return std::nullopt;
  if (from.Is(kVoid)) return to;
  if (name == "INTEGRAL") return std::nullopt;
  if (name == "STRINGS" && from.Is(kArray) && !from.element().IsNested()) {
    return DataType::Array(kString, from.contains_null());
  }
  if (from.IsNumeric() && to.Is(kDecimal)) return DecimalFor(from);
  const bool parsed =
      to.IsNumeric() || IsDatetime(to) || to.Is(kBinary) || (settings.ansi && to.Is(kBoolean));
  const bool allowed = (from.Is(kString) && parsed) || (from.IsNumeric() && to.IsNumeric()) ||
                       (IsDatetime(from) && IsDatetime(to)) || (IsAtomic(from) && to.Is(kString));
  return allowed ? std::optional(to) : std::nullopt;
}

}  // namespace headrace::functions
