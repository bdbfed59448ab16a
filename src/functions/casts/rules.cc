#include "functions/casts/rules.h"

#include <algorithm>

#include "functions/cast.h"
#include "functions/implicit_casts.h"

namespace headrace::functions {
namespace {

using enum TypeId;

bool IsExact(const DataType& type) { return type.IsIntegral() || type.Is(kDecimal); }

/// Whether a variant can hold the type. Only one that is being read may hold maps and structs.
bool FitsVariant(const DataType& type, bool reading) {
  if (type.Is(kArray)) return FitsVariant(type.element(), reading);
  if (!type.IsNested()) return !IsInterval(type) && !type.Is(kVoid);
  return reading && (!type.Is(kMap) || type.key().Is(kString)) &&
         std::ranges::all_of(type.fields(),
                             [](const Field& field) { return FitsVariant(field.type, true); });
}

bool CanAssign(const DataType& from, const DataType& to) {
  return from.id() == to.id() || (from.IsNumeric() && to.IsNumeric()) ||
         (IsDatetime(from) && IsDatetime(to)) || (to.Is(kString) && !from.IsNested());
}

bool CanCastInAnsi(const DataType& from, const DataType& to) {
  if (CanAssign(from, to) || to.Is(kString)) return true;
  if (from.Is(kString)) return !to.IsNested() && !to.Is(kVoid);
  if (from.IsNumeric()) {
    return to.Is(kBoolean) || to.Is(kTimestamp) || (IsExact(from) && IsAnsiInterval(to));
  }
  if (IsAnsiInterval(from)) return IsExact(to);
  return to.IsNumeric() && (from.Is(kBoolean) || from.Is(kTimestamp));
}

bool CanCastOnlyInLegacy(const DataType& from, const DataType& to) {
  return (from.IsIntegral() && to.Is(kBinary)) || (from.Is(kBoolean) && to.Is(kTimestamp)) ||
         (from.Is(kTimestamp) && to.Is(kBoolean)) ||
         (from.Is(kDate) && (to.Is(kBoolean) || to.IsNumeric()));
}

bool CanCastFields(const DataType& from, const DataType& to, CastMode mode,
                   const Settings& settings) {
  const auto fits = [&](const Field& a, const Field& b) {
    if (!CanCast(a.type, b.type, mode, settings)) return false;
    if (b.nullable || mode == CastMode::kStoreAssignment) return true;
    const bool lenient = mode == CastMode::kTry || !settings.ansi;
    return !a.nullable && !(lenient && CastAddsNulls(a.type, b.type));
  };
  return std::ranges::equal(from.fields(), to.fields(), fits);
}

}  // namespace

bool CanCast(const DataType& from, const DataType& to, CastMode mode, const Settings& settings) {
  if (from.Is(kVoid) || from == to) return true;
  if (from.IsNested() && from.id() == to.id()) return CanCastFields(from, to, mode, settings);
  if (mode == CastMode::kStoreAssignment) return CanAssign(from, to);
  if (from.Is(kVariant)) return FitsVariant(to, true);
  if (to.Is(kVariant)) return FitsVariant(from, false);
  return CanCastInAnsi(from, to) ||
         (mode == CastMode::kExplicit && !settings.ansi && CanCastOnlyInLegacy(from, to));
}

bool CanUpCast(const DataType& from, const DataType& to) {
  if (from.Is(kVoid) || from == to) return true;
  if (from.IsNested()) {
    return from.id() == to.id() &&
           std::ranges::equal(from.fields(), to.fields(), CanUpCast, &Field::type, &Field::type);
  }
  if (from.IsNumeric() && to.IsNumeric()) {
    if (to.Is(kDecimal)) return HoldsExactly(from, to);
    if (!from.Is(kDecimal)) return from.id() <= to.id();
    return to.IsIntegral() && from.scale() == 0 && from.precision() < DecimalFor(to).precision();
  }
  return !to.Is(kDate) && CanAssign(from, to);
}

bool HoldsExactly(const DataType& from, const DataType& to) {
  if (from.IsIntegral() && to.IsIntegral()) return from.id() <= to.id();
  if (to.Is(kDouble)) return from.id() >= kByte && from.id() <= kDouble && !from.Is(kLong);
  if (!IsExact(from) || !to.Is(kDecimal)) return false;
  const DataType decimal = DecimalFor(from);
  return to.scale() >= decimal.scale() &&
         to.precision() - to.scale() >= decimal.precision() - decimal.scale();
}

bool CastAddsNulls(const DataType& from, const DataType& to) {
  if (from.Is(kVoid) || from == to) return false;
  if (from.Is(kVariant)) return true;
  if (from.Is(kString)) return !to.Is(kBinary) && !to.Is(kVariant);
  if (to.Is(kString) || to.Is(kVariant)) return false;
  if (from.IsFloating() && to.Is(kTimestamp)) return true;
  if (IsDatetime(from) && IsDatetime(to)) return false;
  if (from.Is(kDate) || to.Is(kDate) || to.Is(kCalendarInterval)) return true;
  if (from.Is(kTimestamp) && to.IsIntegral()) return !to.Is(kLong);
  if (to.Is(kDecimal)) {
    const int whole = to.precision() - to.scale();
    if (from.Is(kBoolean)) return whole < 1;
    return !HoldsExactly(from, to) &&
           !(from.Is(kDecimal) && whole > from.precision() - from.scale());
  }
  return from.IsNumeric() && !from.IsIntegral() && to.IsIntegral();
}

}  // namespace headrace::functions
