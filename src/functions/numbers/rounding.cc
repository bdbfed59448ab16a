#include <algorithm>
#include <cmath>

#include "functions/binding/function.h"
#include "functions/casts/scalar.h"
#include "functions/implicit_casts.h"
#include "types/decimal.h"

namespace headrace::functions {
namespace {

using enum TypeId;

/// `digits` * 10^-`from`, rounded to the scale `to`; if that is negative, as a whole number.
std::optional<Int128> RoundDigits(Int128 digits, int64_t from, int64_t to, Rounding rounding) {
  if (to >= from) return digits;
  return Rescale(DropDigits(digits, from - to, rounding), std::max<int64_t>(-to, 0),
                 kDecimalPrecisionMax);
}

ExprPtr RoundDecimal(Call& call, int64_t scale, Rounding rounding) {
  const int from = call.type(0).scale();
  const int64_t whole = call.type(0).precision() - from + 1;
  const int64_t kept = std::clamp<int64_t>(scale, 0, from);
  const int64_t precision = scale < 0 ? std::max(whole, 1 - scale) : whole + kept;
  const DataType type = DataType::Decimal(
      static_cast<int>(std::min<int64_t>(precision, kDecimalPrecisionMax)), static_cast<int>(kept));
  return call.Map(type, {call.args[0]}, [=](Int128 digits) {
    if (const auto rounded = RoundDigits(digits, from, scale, rounding)) return *rounded;
    throw Error("NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION",
                "the rounded value has over 38 digits");
  });
}

template <Rounding rounding>
ExprPtr Round(Call& call) {
  const Value places = call.Constant(1);
  if (places.is_null()) {
    return NullOf(call.type(0).Is(kDecimal) ? RoundDecimal(call, 0, rounding)->type : call.type(0));
  }
  const int64_t scale = places.integer();
  if (call.type(0).Is(kDecimal)) return RoundDecimal(call, scale, rounding);
  if (call.type(0).IsIntegral()) {
    return call.Map([scale](Row& row, int64_t x) {
      const Int128 rounded = RoundDigits(x, 0, scale, rounding).value_or(0);
      const auto low = static_cast<int64_t>(rounded);
      if (WrapTo(row.out.type().id(), low) != rounded) {
        row.Fail("ARITHMETIC_OVERFLOW", "{} does not fit in {}", rounded, row.out.type().ToSql());
      }
      return low;
    });
  }
  return call.Map([scale](double x) -> double {
    if (!std::isfinite(x)) return x;
    if (rounding == Rounding::kHalfUp && scale >= 0 && scale <= 9 && std::abs(x) < 1e6) {
      const auto places = static_cast<int>(scale);
      return DecimalToDouble(*DoubleToDecimal(x, kDecimalPrecisionMax, places), places);
    }
    const ShortestDecimal decimal = ShortestDecimal::Of(x);
    if (scale >= -decimal.exponent) return x + 0.0;
    const Int128 kept = DropDigits(decimal.digits, -decimal.exponent - scale, rounding);
    return kept == 0 ? 0 : DecimalToDouble(kept, static_cast<int>(scale));
  });
}

template <Rounding rounding>
ExprPtr ToWhole(Call& call) {
  const DataType& type = call.type(0);
  if (type.IsIntegral()) return call.Cast(call.args[0], kLong);
  if (type.Is(kDecimal)) return type.scale() == 0 ? call.args[0] : RoundDecimal(call, 0, rounding);
  return call.Map([](double x) {
    return SaturateToLong(rounding == Rounding::kFloor ? std::floor(x) : std::ceil(x));
  });
}

template <Rounding rounding>
ExprPtr ToScale(Call& call) {
  const Value scale = call.Constant(1);
  if (scale.is_null()) throw Error("NON_FOLDABLE_ARGUMENT", "the scale must not be NULL");
  return RoundDecimal(call, scale.integer(), rounding);
}

constexpr Function kFunctions[] = {
    {"round(x NUMERIC, scale INT = 0) -> x?",
     "Rounded to that many digits after the point; away from zero on a tie.",
     Round<Rounding::kHalfUp>},
    {"bround(x NUMERIC, scale INT = 0) -> x?", "As `round`, but to an even digit on a tie.",
     Round<Rounding::kHalfEven>},
    {"FLOOR(x NUMERIC) -> BIGINT?", "Rounded down; a decimal stays one.",
     ToWhole<Rounding::kFloor>},
    {"floor(x DECIMAL, scale INT!) -> DECIMAL?", "Rounded down to a scale.",
     ToScale<Rounding::kFloor>},
    {"CEIL ceiling(x NUMERIC) -> BIGINT?", "Rounded up; a decimal stays one.",
     ToWhole<Rounding::kCeiling>},
    {"ceil ceiling(x DECIMAL, scale INT!) -> DECIMAL?", "Rounded up to a scale.",
     ToScale<Rounding::kCeiling>},
};

}  // namespace

extern constexpr FunctionGroup kRounding = {"Mathematics", kFunctions};

}  // namespace headrace::functions
