#include "functions/numbers/decimal_arithmetic.h"

#include <algorithm>
#include <compare>

#include "types/decimal.h"

namespace headrace::functions {
namespace {

using enum Operator;
using UInt128 = unsigned __int128;

/// A magnitude of 256 bits, which holds the product of any two decimals.
struct Wide {
  UInt128 high = 0;
  UInt128 low = 0;

  auto operator<=>(const Wide&) const = default;
  Wide operator+(Wide other) const {
    return {high + other.high + (low + other.low < low), low + other.low};
  }
  Wide operator-(Wide other) const {
    return {high - other.high - (low < other.low), low - other.low};
  }
};

UInt128 Magnitude(Int128 value) { return value < 0 ? -value : value; }

Wide Product(UInt128 a, UInt128 b) {
  const UInt128 a_low = static_cast<uint64_t>(a);
  const UInt128 b_low = static_cast<uint64_t>(b);
  const auto middle = [](UInt128 part) { return Wide{part >> 64, part << 64}; };
  return Wide{(a >> 64) * (b >> 64), a_low * b_low} + middle((a >> 64) * b_low) +
         middle(a_low * (b >> 64));
}

/// Leaves the remainder in `value`.
Wide Divide(Wide& value, Wide divisor) {
  if (value.high == 0 && divisor.high == 0) {
    const Wide quotient{0, value.low / divisor.low};
    value.low -= quotient.low * divisor.low;
    return quotient;
  }
  Wide quotient;
  Wide rest;
  for (int bit = 255; bit >= 0; --bit) {
    rest = rest + rest + Wide{0, (bit >= 128 ? value.high >> (bit - 128) : value.low >> bit) & 1};
    quotient = quotient + quotient + Wide{0, rest >= divisor};
    if (rest >= divisor) rest = rest - divisor;
  }
  value = rest;
  return quotient;
}

Wide DivideHalfUp(Wide value, Wide divisor) {
  const Wide quotient = Divide(value, divisor);
  return quotient + Wide{0, value >= divisor - value};
}

/// `value` * 10^zeros; nullopt if that has more than 76 digits.
std::optional<Wide> WithZeros(UInt128 value, int zeros) {
  const int first = std::max(zeros - kDecimalPrecisionMax, 0);
  if (value >= static_cast<UInt128>(kPowersOfTen[kDecimalPrecisionMax - first]))
    return std::nullopt;
  return Product(value * kPowersOfTen[first], kPowersOfTen[zeros - first]);
}

/// The digits that the exact result needs before and after the point.
std::pair<int, int> DigitsOf(Operator op, const DataType& a, const DataType& b) {
  const int a_whole = a.precision() - a.scale();
  const int b_whole = b.precision() - b.scale();
  const int scale = std::max(a.scale(), b.scale());
  switch (op) {
    case kMultiply:
      return {a_whole + b_whole + 1, a.scale() + b.scale()};
    case kDivide:
      return {a_whole + b.scale(), std::max(6, a.scale() + b.precision() + 1)};
    case kQuotient:
      return {std::max(a_whole + b.scale(), 1), 0};
    case kRemainder:
    case kModulo:
      return {std::min(a_whole, b_whole), scale};
    default:
      return {std::max(a_whole, b_whole) + 1, scale};
  }
}

}  // namespace

DataType DecimalResultType(Operator op, const DataType& left, const DataType& right,
                           bool allow_precision_loss) {
  constexpr int kMax = kDecimalPrecisionMax;
  auto [whole, scale] = DigitsOf(op, left, right);
  if (whole + scale <= kMax) return DataType::Decimal(whole + scale, scale);
  // Spark gives up digits after the point, but keeps six of them.
  if (allow_precision_loss)
    return DataType::Decimal(kMax, std::max(kMax - whole, std::min(scale, 6)));
  scale = std::min(scale, kMax);
  const int excess = std::min(whole, kMax) + scale - kMax;
  return DataType::Decimal(kMax, op == kDivide && excess > 0 ? scale - excess / 2 - 1 : scale);
}

DecimalOperation::DecimalOperation(Operator op, const DataType& left, const DataType& right,
                                   const DataType& result)
    : op_(op), precision_(result.precision()), scale_(result.scale()) {
  if (op == kMultiply) {
    dropped_ = left.scale() + right.scale() - scale_;
    return;
  }
  const int shift = right.scale() - left.scale() + (op == kDivide ? scale_ : 0);
  left_zeros_ = std::max(shift, 0);
  right_zeros_ = std::max(-shift, 0);
  if (op != kDivide && op != kQuotient) dropped_ = left.scale() + left_zeros_ - scale_;
  narrow_ = std::max(left.precision() + left_zeros_, right.precision() + right_zeros_) <
            kDecimalPrecisionMax;
}

std::optional<Int128> DecimalOperation::InWideNumbers(Int128 a, Int128 b) const {
  const std::optional<Wide> left = WithZeros(Magnitude(a), left_zeros_);
  if (!left) return std::nullopt;
  const Wide right = *WithZeros(Magnitude(b), right_zeros_);
  const bool signs_differ = (a < 0) != (op_ == kSubtract ? b > 0 : b < 0);
  bool negative = signs_differ;
  Wide result = *left;
  if (op_ == kAdd || op_ == kSubtract) {
    negative = (a < 0) != (signs_differ && result < right);
    result = signs_differ ? std::max(result, right) - std::min(result, right) : result + right;
  } else if (op_ == kMultiply) {
    result = Product(result.low, right.low);
  } else if (op_ == kDivide) {
    result = DivideHalfUp(result, right);
  } else if (const Wide quotient = Divide(result, right); op_ == kQuotient) {
    result = quotient;
  } else {
    const bool flips = op_ == kModulo && a < 0 && b > 0 && result != Wide{};
    if (flips) result = right - result;
    negative = a < 0 && !flips;
  }
  if (dropped_ > 0) result = DivideHalfUp(result, *WithZeros(1, dropped_));
  if (result >= Wide{0, static_cast<UInt128>(kPowersOfTen[precision_])}) return std::nullopt;
  return negative ? -static_cast<Int128>(result.low) : static_cast<Int128>(result.low);
}

}  // namespace headrace::functions
