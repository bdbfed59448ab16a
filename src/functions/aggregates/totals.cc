#include <algorithm>

#include "functions/binding/aggregate_nodes.h"
#include "functions/binding/function.h"
#include "functions/coercion.h"
#include "functions/implicit_casts.h"
#include "functions/numbers/decimal_arithmetic.h"
#include "types/decimal.h"

namespace headrace::functions {
namespace {

using enum TypeId;

ExprPtr Count(Call& call) {
  if (!call.distinct() && !AnyNullable(call.args)) return Aggregate(call, "count_star", kLong, {});
  if (call.args.size() == 1) return CountOf(call, call.args[0]);
  Exprs present;
  for (const ExprPtr& arg : call.args) present.push_back(Test(Op::kIsNotNull, {arg}));
  const ExprPtr row = MakeStruct({}, call.args);
  return CountOf(call, If(kernel::MakeTest(Op::kAnd, present), row, NullOf(row->type)));
}

ExprPtr CountIf(Call& call) {
  return CountOf(call, If(call.args[0], call.args[0], NullOf(kBoolean)));
}

/// The kernel's sum fails past 38 digits. This one adds the high and the low digits apart, and is
/// NULL there.
ExprPtr SumInHalves(Call& call, const DataType& type) {
  static constexpr Int128 kHalf = kPowersOfTen[kDecimalPrecisionMax / 2];
  const ExprPtr high = call.Map(type, [](Int128 x) { return x / kHalf; });
  const ExprPtr low = call.Map(type, [](Int128 x) { return x % kHalf; });
  return call.Map(type, {Aggregate(call, "sum", type, {high}), Aggregate(call, "sum", type, {low})},
                  [](Int128 highs, Int128 lows) -> std::optional<Int128> {
                    highs += lows / kHalf;
                    if (highs > kHalf || highs < -kHalf) return std::nullopt;
                    const Int128 sum = highs * kHalf + lows % kHalf;
                    if (FitsPrecision(sum, kDecimalPrecisionMax)) return sum;
                    return std::nullopt;
                  });
}

/// The exact sum of whole numbers, intervals or decimals, in 38 digits.
ExprPtr WideSum(Call& call) {
  const bool decimals = call.type(0).Is(kDecimal);
  const auto type = DataType::Decimal(kDecimalPrecisionMax, decimals ? call.type(0).scale() : 0);
  const bool may_overflow = decimals && call.type(0).precision() + 10 > kDecimalPrecisionMax;
  if (may_overflow && call.name.starts_with("try_") && !call.distinct())
    return SumInHalves(call, type);
  return Aggregate(call, "sum", type, call.args);
}

DataType Widened(const DataType& decimal, int digits, int scale) {
  return DataType::Decimal(std::min(decimal.precision() + digits, kDecimalPrecisionMax),
                           std::min(decimal.scale() + scale, kDecimalPrecisionMax));
}

ExprPtr Sum(Call& call) {
  const DataType& type = call.type(0);
  if (type.IsFloating()) return Aggregate(call, "sum", kDouble, {Convert(call.args[0], kDouble)});
  if (type.Is(kDecimal)) {
    return call.Map(Widened(type, 10, 0), {WideSum(call)},
                    [](Row& row, Int128 sum) -> std::optional<Int128> {
                      if (FitsPrecision(sum, row.out.type().precision())) return sum;
                      return row.Fail("ARITHMETIC_OVERFLOW", "the sum does not fit in {}",
                                      row.out.type().ToSql());
                    });
  }
  if (IsAnsiInterval(type) && call.name == "sum") call.settings.ansi = true;
  const bool wraps = !call.settings.ansi && call.name == "sum";
  return call.Map(type.IsIntegral() ? kLong : type, {WideSum(call)},
                  [wraps](Row& row, Int128 sum) -> std::optional<int64_t> {
                    const auto low = static_cast<int64_t>(sum);
                    if (wraps || WrapTo(row.out.type().id(), low) == sum) return low;
                    return row.Fail(row.out.type().Is(kLong)
                                        ? "ARITHMETIC_OVERFLOW"
                                        : "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION",
                                    "the sum does not fit in {}", row.out.type().ToSql());
                  });
}

ExprPtr Average(Call& call) {
  const DataType& type = call.type(0);
  const ExprPtr count = CountOf(call, call.args[0]);
  if (type.IsFloating() || type.IsIntegral()) {
    const ExprPtr sum = type.IsFloating() ? Sum(call) : call.Cast(WideSum(call), kDouble);
    return call.Map(kDouble, {sum, count},
                    [](double total, int64_t n) { return total / static_cast<double>(n); });
  }
  const ExprPtr sum = WideSum(call);
  const DataType result = type.Is(kDecimal) ? Widened(type, 4, 4) : sum->type;
  const DecimalOperation divide(Operator::kDivide, sum->type, DecimalFor(kLong), result);
  if (IsAnsiInterval(type)) {
    return call.Map(DefaultOfClass(type.Is(kDayTimeInterval) ? "DAY_TIME" : "YEAR_MONTH"),
                    {sum, count},
                    [divide, tries = call.name == "try_avg"](Row& row, Int128 total,
                                                             int64_t n) -> std::optional<int64_t> {
                      if (WrapTo(row.out.type().id(), static_cast<int64_t>(total)) == total)
                        return static_cast<int64_t>(*divide(total, n));
                      if (tries) return std::nullopt;
                      throw Error("INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION",
                                  "the sum does not fit in {}; try_avg gives NULL instead",
                                  row.out.type().ToSql());
                    });
  }
  return call.Map(result, {sum, count},
                  [divide](Row& row, Int128 total, int64_t n) -> std::optional<Int128> {
                    if (const auto mean = divide(total, n)) return mean;
                    return row.Fail("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
                                    "the mean does not fit in {}", row.out.type().ToSql());
                  });
}

/// The kernel's aggregate of the same name, with the argument's type.
ExprPtr Native(Call& call) { return Aggregate(call, call.name, call.type(0), call.args); }

ExprPtr By(Call& call, const ExprPtr& order) {
  call.CheckOrderable(order->type);
  return Aggregate(call, call.name.starts_with("max") ? "arg_max_null" : "arg_min_null",
                   call.type(0), {call.args[0], OrderKey(order)});
}

ExprPtr Extreme(Call& call) {
  call.CheckOrderable(call.type(0));
  return call.type(0).IsNested() ? By(call, call.args[0]) : Native(call);
}

ExprPtr End(Call& call) {
  const bool skips =
      call.IgnoresNulls() || (call.args.size() > 1 && call.Constant(1) == Value(true));
  call.text = call.Print(call.name, 1);
  const bool last = call.name.starts_with("last");
  const Text name = skips ? (last ? "last_not_null" : "any_value") : (last ? "last" : "first");
  return Aggregate(call, name, call.type(0), {call.args[0]});
}

constexpr Function kFunctions[] = {
    {"count(values ANY...)", "The number of rows in which no value is NULL.", Count},
    {"count_if(condition BOOLEAN)", "The number of rows in which it is true.", CountIf},
    {"approx_count_distinct(value ANY, [relative_error DOUBLE])",
     "The number of different values. Headrace counts them exactly.",
     [](Call& call) {
       call.text = call.Print(call.name, 1);
       return kernel::MakeExpr(kernel::Aggregate{"count", true}, kLong, false, {call.args[0]});
     }},
    {"sum(x NUMERIC|DAY_TIME|YEAR_MONTH)", "The sum.", Sum},
    {"try_sum(x NUMERIC|DAY_TIME|YEAR_MONTH)", "The sum, or NULL on overflow.", Lenient<Sum>},
    {"avg mean(x NUMERIC|DAY_TIME|YEAR_MONTH)", "The mean.", Average},
    {"try_avg(x NUMERIC|DAY_TIME|YEAR_MONTH)", "The mean, or NULL on overflow.", Lenient<Average>},
    {"product(x DOUBLE)", "The product.", Native},
    {"min(value ANY)", "The least value.", Extreme},
    {"max(value ANY)", "The greatest value.", Extreme},
    {"min_by(value ANY, order ANY)", "The value in the row with the least `order`.",
     [](Call& call) { return By(call, call.args[1]); }},
    {"max_by(value ANY, order ANY)", "The value in the row with the greatest `order`.",
     [](Call& call) { return By(call, call.args[1]); }},
    {"first first_value any_value(value ANY, [ignore_nulls BOOLEAN!])", "The first row's value.",
     End},
    {"last last_value(value ANY, [ignore_nulls BOOLEAN!])", "The last row's value.", End},
    {"bool_and every(condition BOOLEAN)", "Whether it holds in every row.",
     [](Call& call) { return Aggregate(call, "min", kBoolean, call.args); }},
    {"bool_or any some(condition BOOLEAN)", "Whether it holds in any row.",
     [](Call& call) { return Aggregate(call, "max", kBoolean, call.args); }},
    {"bit_and(x INTEGRAL)", "The bits set in every row.", Native},
    {"bit_or(x INTEGRAL)", "The bits set in any row.", Native},
    {"bit_xor(x INTEGRAL)", "The bits set in an odd number of rows.", Native},
};

}  // namespace

extern constexpr FunctionGroup kTotals = {"Aggregates", kFunctions, FunctionKind::kAggregate};

}  // namespace headrace::functions
