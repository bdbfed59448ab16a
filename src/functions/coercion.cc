#include "functions/coercion.h"

#include <algorithm>

#include "base/text.h"
#include "functions/casts/rules.h"
#include "functions/implicit_casts.h"

namespace headrace::functions {
namespace {

using enum TypeId;
using Common = std::optional<DataType>;

enum class Widening { kNone, kDecimals, kStrings };

Common OfNumbers(const DataType& a, const DataType& b, Widening widening, bool ansi) {
  if (!a.Is(kDecimal) && !b.Is(kDecimal)) {
    const TypeId wider = std::max(a.id(), b.id());
    return ansi && wider == kFloat ? kDouble : wider;
  }
  if (a.IsFloating() || b.IsFloating()) {
    return widening == Widening::kNone ? Common() : Common(kDouble);
  }
  const DataType x = DecimalFor(a);
  const DataType y = DecimalFor(b);
  const int whole = std::max(x.precision() - x.scale(), y.precision() - y.scale());
  const int scale = std::min(std::max(x.scale(), y.scale()), kDecimalPrecisionMax - whole);
  const DataType wider = DataType::Decimal(whole + scale, scale);
  const bool tight = a.Is(kDecimal) != b.Is(kDecimal) && (wider == a || wider == b);
  return widening != Widening::kNone || tight ? Common(wider) : Common();
}

Common WithString(const DataType& other, bool ansi) {
  if (!IsAtomic(other)) return std::nullopt;
  if (!ansi) return other.Is(kBinary) || other.Is(kBoolean) ? Common() : Common(kString);
  if (other.IsNumeric()) return other.IsIntegral() ? kLong : kDouble;
  return IsAnsiInterval(other) ? Common() : other;
}

Common OfTwo(const DataType& a, const DataType& b, Widening widening, bool ansi);

Common OfNested(const DataType& a, const DataType& b, Widening widening, bool ansi) {
  if (a.fields().size() != b.fields().size()) return std::nullopt;
  Schema fields;
  for (const Field& x : a.fields()) {
    const Field& y = b.fields()[fields.size()];
    const Common type = OfTwo(x.type, y.type, widening, ansi);
    if (!type || !EqualsIgnoreCase(x.name, y.name)) return std::nullopt;
    const bool adds_nulls = CastAddsNulls(x.type, *type) || CastAddsNulls(y.type, *type);
    if (adds_nulls && a.Is(kMap) && fields.empty()) return std::nullopt;
    fields.push_back({x.name, *type, x.nullable || y.nullable || adds_nulls});
  }
  return a.WithFields(std::move(fields));
}

Common OfTwo(const DataType& a, const DataType& b, Widening widening, bool ansi) {
  if (a == b || b.Is(kVoid)) return a;
  if (a.Is(kVoid)) return b;
  if (a.IsNumeric() && b.IsNumeric()) return OfNumbers(a, b, widening, ansi);
  if (IsDatetime(a) && IsDatetime(b)) {
    return a.Is(kTimestamp) || b.Is(kTimestamp) ? kTimestamp : kTimestampNtz;
  }
  if (widening == Widening::kStrings && (a.Is(kString) || b.Is(kString))) {
    return WithString(a.Is(kString) ? b : a, ansi);
  }
  if (a.id() != b.id()) return std::nullopt;
  if (a.IsNested()) return OfNested(a, b, widening, ansi);
  return DataType::Interval(std::min(a.start_field(), b.start_field()),
                            std::max(a.end_field(), b.end_field()));
}

Common OfAll(std::span<const DataType> types, Widening widening, bool ansi) {
  // Outside ANSI mode a string lets types meet that otherwise would not, wherever it stands.
  const bool as_strings = widening == Widening::kStrings && !ansi &&
                          std::ranges::find(types, kString, &DataType::id) != types.end();
  Common common = as_strings ? kString : kVoid;
  for (const DataType& type : types) {
    if (common) common = OfTwo(*common, type, widening, ansi);
  }
  return common;
}

}  // namespace

Common TightestType(const DataType& a, const DataType& b, const Settings& settings) {
  return OfTwo(a, b, Widening::kNone, settings.ansi);
}

Common CommonType(std::span<const DataType> types, const Settings& settings) {
  return OfAll(types, Widening::kStrings, settings.ansi);
}

Common CommonTypeWithoutStrings(std::span<const DataType> types, const Settings& settings) {
  return OfAll(types, Widening::kDecimals, settings.ansi);
}

bool IsOrderable(const DataType& type) {
  return !type.Is(kMap) && !type.Is(kVariant) && !type.Is(kCalendarInterval) &&
         std::ranges::all_of(type.fields(), IsOrderable, &Field::type);
}

}  // namespace headrace::functions
