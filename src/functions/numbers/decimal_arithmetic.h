#pragma once

#include <optional>

#include "types/decimal.h"

namespace headrace::functions {

enum class Operator { kAdd, kSubtract, kMultiply, kDivide, kQuotient, kRemainder, kModulo };

/// Spark's type for the result of an operator on two decimals.
DataType DecimalResultType(Operator op, const DataType& left, const DataType& right,
                           bool allow_precision_loss);

/// One operator between decimals of two types, with Spark's rounding.
class DecimalOperation {
 public:
  DecimalOperation(Operator op, const DataType& left, const DataType& right,
                   const DataType& result);

  DataType type() const { return DataType::Decimal(precision_, scale_); }
  /// nullopt if the result does not fit. A divisor is not 0.
  std::optional<Int128> operator()(Int128 a, Int128 b) const {
    if (op_ > Operator::kMultiply || dropped_ > 0) return InWideNumbers(a, b);
    if (op_ == Operator::kMultiply) {
      // Values are mostly far smaller than their types allow.
      const auto x = static_cast<int64_t>(a), y = static_cast<int64_t>(b);
      const Int128 product = Int128{x} * y;
      return x == a && y == b && FitsPrecision(product, precision_) ? product : InWideNumbers(a, b);
    }
    if (!narrow_) return InWideNumbers(a, b);
    return a * kPowersOfTen[left_zeros_] +
           (op_ == Operator::kAdd ? b : -b) * kPowersOfTen[right_zeros_];
  }

 private:
  std::optional<Int128> InWideNumbers(Int128 a, Int128 b) const;

  Operator op_;
  int precision_;
  int scale_;
  /// The zeros that each operand gains first, and the digits that the result loses last.
  int left_zeros_ = 0;
  int right_zeros_ = 0;
  int dropped_ = 0;
  /// Whether no step of a sum can overflow 128 bits.
  bool narrow_ = false;
};

}  // namespace headrace::functions
