#include "functions/casts/scalar.h"

#include <algorithm>
#include <cmath>

#include "functions/code_points.h"
#include "functions/implicit_casts.h"
#include "types/calendar.h"
#include "types/datetime_text.h"
#include "types/decimal.h"
#include "types/interval_text.h"
#include "types/number_text.h"
#include "types/utf8.h"
#include "types/value_text.h"

namespace headrace::functions {
namespace {

using enum TypeId;

constexpr int kMicrosScale = 6;

template <class T>
bool Put(Slot out, const std::optional<T>& value) {
  if (value) out.Set(*value);
  return value.has_value();
}

bool PutWhole(Slot out, Int128 value, bool checked) {
  const auto low = static_cast<int64_t>(value);
  if (checked && WrapTo(out.type().id(), low) != value) return false;
  out.Set(low);
  return true;
}

bool FromText(std::string_view text, Slot out, const CastRules& rules) {
  const DataType& to = out.type();
  switch (to.id()) {
    case kBoolean:
      return Put(out, ParseBoolean(text));
    case kFloat:
      return Put<double>(out, ParseFloat(text));
    case kDouble:
      return Put(out, ParseDouble(text));
    case kDecimal:
      return Put(out, ParseDecimal(text, to.precision(), to.scale()));
    case kBinary:
      return Put(out, std::optional(text));
    case kDate:
      return Put(out, ParseDate(text));
    case kTimestamp:
      return Put(out, ParseTimestamp(text, rules.zone));
    case kTimestampNtz:
      return Put(out, ParseTimestampNtz(text));
    case kYearMonthInterval:
    case kDayTimeInterval:
      return Put(out, ParseInterval(text, to));
    case kCalendarInterval: {
      const auto units = ParseIntervalUnits(text);
      return units && Put(out, std::optional(units->value));
    }
    default: {
      const auto whole = ParseWhole(text, !rules.checked);
      return whole && PutWhole(out, *whole, true);
    }
  }
}

/// As Java's BigDecimal.toString, which has an exponent below one millionth.
std::string ShortDecimalText(Int128 unscaled, int scale) {
  std::string digits = fmt::format("{}", unscaled < 0 ? -unscaled : unscaled);
  const int64_t exponent = std::ssize(digits) - 1 - scale;
  if (exponent >= -6) return FormatDecimal(unscaled, scale);
  if (digits.size() > 1) digits.insert(1, ".");
  return fmt::format("{}{}E{}", unscaled < 0 ? "-" : "", digits, exponent);
}

void ToText(const Scalar& value, const DataType& from, Slot out, const CastRules& rules) {
  if (from.IsIntegral()) {
    const fmt::format_int digits(static_cast<int64_t>(value.whole));
    return out.Set(std::string_view(digits.data(), digits.size()));
  }
  if (from.Is(kString) || (from.Is(kBinary) && IsUtf8(value.text))) return out.Set(value.text);
  out.Set(ScalarText(value, from, rules));
}

/// From the number `digits` * 10^-scale.
bool FromExact(Int128 digits, int scale, Slot out, const CastRules& rules) {
  const DataType& to = out.type();
  switch (to.id()) {
    case kBoolean:
      return PutWhole(out, digits != 0, false);
    case kFloat:
      out.Set(scale == 0 ? static_cast<float>(digits) : DecimalToFloat(digits, scale));
      return true;
    case kDouble:
      out.Set(scale == 0 ? static_cast<double>(digits) : DecimalToDouble(digits, scale));
      return true;
    case kDecimal:
      return Put(out, Rescale(digits, to.scale() - scale, to.precision()));
    case kYearMonthInterval:
    case kDayTimeInterval: {
      Int128 units = 0;
      return !__builtin_mul_overflow(digits, IntervalUnit(to.end_field()), &units) &&
             PutWhole(out, DropDigits(units, scale), true);
    }
    default:
      return PutWhole(out, scale == 0 ? digits : digits / kPowersOfTen[scale], rules.checked);
  }
}

bool ToTimestamp(Int128 digits, const DataType& from, Slot out) {
  if (from.Is(kBoolean)) return PutWhole(out, digits, false);
  if (from.IsIntegral()) {
    return PutWhole(out, std::clamp<Int128>(digits * kMicrosPerSecond, INT64_MIN, INT64_MAX),
                    false);
  }
  const int extra = from.scale() - kMicrosScale;
  const auto wrapped = static_cast<unsigned __int128>(digits) * kPowersOfTen[std::max(-extra, 0)];
  return PutWhole(out, static_cast<Int128>(wrapped) / kPowersOfTen[std::max(extra, 0)], false);
}

bool FromReal(double value, Slot out, const CastRules& rules) {
  const DataType& to = out.type();
  if (to.Is(kDecimal)) return Put(out, DoubleToDecimal(value, to.precision(), to.scale()));
  if (to.IsFloating()) return Put(out, std::optional(value));
  if (to.Is(kBoolean)) return PutWhole(out, value != 0, false);
  if (to.Is(kTimestamp)) {
    if (!std::isfinite(value)) return false;
    value *= kMicrosPerSecond;
  }
  if (rules.checked && !(std::abs(value) <= 0x1p63)) return false;
  const int64_t whole = SaturateToLong(value);
  if (rules.checked || WholeBytes(to.id()) == 8) return PutWhole(out, whole, true);
  return PutWhole(out, std::clamp<int64_t>(whole, INT32_MIN, INT32_MAX), false);
}

bool BetweenDatetimes(int64_t value, const DataType& from, Slot out, const TimeZone& zone) {
  if (from.id() == out.type().id()) return PutWhole(out, value, false);
  int64_t local = from.Is(kTimestamp) ? zone.ToLocal(value) : value;
  if (from.Is(kDate) && __builtin_mul_overflow(value, kMicrosPerDay, &local)) return false;
  if (out.type().Is(kDate)) return PutWhole(out, FloorDiv(local, kMicrosPerDay), false);
  return PutWhole(out, out.type().Is(kTimestamp) ? zone.ToUtc(local) : local, false);
}

bool FromTimestamp(int64_t micros, Slot out, const CastRules& rules) {
  if (out.type().Is(kBoolean)) return PutWhole(out, micros != 0, false);
  if (out.type().IsIntegral()) return PutWhole(out, FloorDiv(micros, kMicrosPerSecond), true);
  return FromReal(static_cast<double>(micros) / kMicrosPerSecond, out, rules);
}

bool FromInterval(int64_t value, const DataType& from, Slot out) {
  const DataType& to = out.type();
  if (to.id() == from.id()) {
    const bool keeps_fraction = to.end_field() == IntervalField::kSecond;
    return PutWhole(out, keeps_fraction ? value : value - value % IntervalUnit(to.end_field()),
                    true);
  }
  if (from.end_field() == IntervalField::kSecond) return FromExact(value, kMicrosScale, out, {});
  return FromExact(value / IntervalUnit(from.end_field()), 0, out, {});
}

bool ToBigEndian(int64_t value, const DataType& from, Slot out) {
  const uint64_t swapped = __builtin_bswap64(value);
  const std::string_view bytes(reinterpret_cast<const char*>(&swapped), sizeof swapped);
  out.Set(bytes.substr(sizeof swapped - WholeBytes(from.id())));
  return true;
}

}  // namespace

Scalar Scalar::Of(Cell cell) {
  const DataType& type = cell.type();
  if (type.Is(kString) || type.Is(kBinary)) return {.text = cell.text()};
  if (type.IsFloating()) return {.real = cell.real()};
  return {.whole = type.Is(kDecimal) ? cell.unscaled() : cell.whole()};
}

Value Scalar::ToValue(const DataType& type) const {
  if (type.Is(kString) || type.Is(kBinary)) return text;
  if (type.IsFloating()) return real;
  if (type.Is(kBoolean)) return whole != 0;
  return type.Is(kDecimal) ? Value(whole) : Value(static_cast<int64_t>(whole));
}

std::string ScalarText(const Scalar& value, const DataType& type, const CastRules& rules) {
  if (type.Is(kBinary)) return RepairUtf8(value.text);
  if (type.Is(kDecimal) && !rules.checked) return ShortDecimalText(value.whole, type.scale());
  return FormatValue(value.ToValue(type), type, rules.zone);
}

bool CastScalar(const Scalar& value, const DataType& from, Slot out, const CastRules& rules) {
  const DataType& to = out.type();
  const auto low = static_cast<int64_t>(value.whole);
  if (to.Is(kString)) {
    ToText(value, from, out, rules);
    return true;
  }
  if (from.Is(kString) || from.Is(kBinary)) return FromText(value.text, out, rules);
  if (from.IsFloating()) return FromReal(value.real, out, rules);
  if (from.id() <= kDecimal) {
    if (to.Is(kTimestamp)) return ToTimestamp(value.whole, from, out);
    if (to.Is(kBinary)) return ToBigEndian(low, from, out);
    return FromExact(value.whole, from.scale(), out, rules);
  }
  if (to.id() >= kDate && to.id() <= kTimestampNtz) {
    return BetweenDatetimes(low, from, out, rules.zone);
  }
  if (from.Is(kTimestamp)) return FromTimestamp(low, out, rules);
  return IsAnsiInterval(from) && FromInterval(low, from, out);
}

Error CastFailure(const Scalar& value, const DataType& from, const DataType& to,
                  const CastRules& rules) {
  const std::string shown = Excerpt(FormatValue(value.ToValue(from), from, rules.zone));
  const bool number = from.Is(kString) ? to.Is(kDecimal) && ParseDouble(value.text) &&
                                             value.text.find_first_of("nNdDfF") == std::string::npos
                                       : std::isfinite(value.real) || !to.Is(kTimestamp);
  const char* hint =
      rules.stores ? "use try_cast to get NULL instead"
                   : "use try_cast to get NULL instead, or set spark.sql.ansi.enabled to false";
  if (!number) {
    return Error(IsAnsiInterval(to) ? "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING"
                                    : "CAST_INVALID_INPUT",
                 "the {} '{}' is not a valid {}", from.ToSql(), shown, to.ToSql())
        .Hint(hint);
  }
  const bool too_long = from.Is(kString) && std::abs(*ParseDouble(value.text)) >= 1e38;
  const char* error_class = too_long          ? "NUMERIC_OUT_OF_SUPPORTED_RANGE"
                            : to.Is(kDecimal) ? "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION"
                                              : "CAST_OVERFLOW";
  return Error(rules.stores ? "CAST_OVERFLOW_IN_TABLE_INSERT" : error_class,
               "the {} {} does not fit in {}", from.ToSql(), shown, to.ToSql())
      .Hint(hint);
}

int64_t SaturateToLong(double value) {
  if (std::abs(value) < 0x1p63) return static_cast<int64_t>(value);
  return std::isnan(value) ? 0 : value < 0 ? INT64_MIN : INT64_MAX;
}

}  // namespace headrace::functions
