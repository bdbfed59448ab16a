#include <cmath>

#include "functions/binding/function.h"
#include "functions/implicit_casts.h"
#include "functions/operators/operands.h"
#include "functions/operators/time_arithmetic.h"

namespace headrace::functions {
namespace {

using enum Operator;
using enum TypeId;
using Whole = std::optional<int64_t>;

std::nullopt_t ByZero(const Row& row, Operator op) {
  return row.Fail(op >= kRemainder ? "REMAINDER_BY_ZERO" : "DIVIDE_BY_ZERO",
                  "division by zero; try_divide and try_mod give NULL instead");
}

/// A result that does not fit wraps around only if `wraps`.
Whole Narrow(const Row& row, Int128 exact, bool wraps) {
  const DataType& type = row.out.type();
  const auto low = static_cast<int64_t>(exact);
  if (WrapTo(type.id(), low) == exact || wraps) return low;
  return row.Fail(type.id() < kInt && row.args.size() == 2 ? "BINARY_ARITHMETIC_OVERFLOW"
                                                           : "ARITHMETIC_OVERFLOW",
                  "the result {} does not fit in {}", exact, type.ToSql());
}

ExprPtr OnWholes(Call& call, Operator op, bool wraps) {
  const DataType type = op == kQuotient ? kLong : call.type(0);
  if (op <= kMultiply) {
    const int64_t largest = INT64_MAX >> (64 - 8 * WholeBytes(type.id()));
    return call.Map(type, [op, wraps, largest](Row& row, int64_t a, int64_t b) {
      const Int128 exact = op == kMultiply ? Int128{a} * b
                           : op == kAdd    ? Int128{a} + b
                                           : Int128{a} - b;
      if (exact > largest || exact < -largest) return row.out.Set(Narrow(row, exact, wraps));
      row.out.Set(static_cast<int64_t>(exact));
    });
  }
  return call.Map(type, [op, wraps](Row& row, int64_t a, int64_t b) -> Whole {
    if (b == 0) return ByZero(row, op);
    if (op == kQuotient) return Narrow(row, b == -1 ? -Int128{a} : a / b, wraps);
    const int64_t rest = b == -1 ? 0 : a % b;
    return op == kModulo && rest < 0 && b > 0 ? rest + b : rest;
  });
}

ExprPtr OnReals(Call& call, Operator op) {
  return call.Map(call.type(0), [op](Row& row, double a, double b) -> std::optional<double> {
    if (op == kAdd) return a + b;
    if (op == kSubtract) return a - b;
    if (op == kMultiply) return a * b;
    if (b == 0) return ByZero(row, op);
    if (op == kDivide) return a / b;
    const double rest = std::fmod(a, b);
    return op == kModulo && rest < 0 ? std::fmod(rest + b, b) : rest;
  });
}

ExprPtr OnDecimals(Call& call, Operator op) {
  const DecimalOperation operation(
      op, call.type(0), call.type(1),
      DecimalResultType(op, call.type(0), call.type(1), call.settings.allow_precision_loss));
  if (op == kMultiply &&
      call.type(0).precision() + call.type(1).precision() < kDecimalPrecisionMax) {
    return call.Map(operation.type(), [](Int128 a, Int128 b) { return a * b; });
  }
  const ExprPtr result = call.Map(
      operation.type(), [op, operation](Row& row, Int128 a, Int128 b) -> std::optional<Int128> {
        if (op >= kDivide && b == 0) return ByZero(row, op);
        if (const auto value = operation(a, b)) return value;
        return row.Fail("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
                        "the result does not fit in {}", row.out.type().ToSql());
      });
  if (op != kQuotient) return result;
  return call.Map(kLong, {result}, [](Int128 quotient) { return static_cast<int64_t>(quotient); });
}

ExprPtr OnNumbers(Call& call, Operator op, bool tries) {
  PromoteOperands(call, false);
  for (ExprPtr& arg : call.args) {
    if (arg->type.Is(kVoid)) arg = Convert(arg, op == kQuotient ? kLong : kDouble);
  }
  if (!call.type(0).IsNumeric() || !call.type(1).IsNumeric()) throw WrongOperands(call);
  const bool decimals = call.type(0).Is(kDecimal) && call.type(1).Is(kDecimal);
  if (!decimals && op == kDivide) {
    for (ExprPtr& arg : call.args) arg = call.Cast(arg, kDouble);
  }
  if (!decimals) UnifyOperands(call);
  if (op == kQuotient && call.type(0).IsFloating()) throw WrongOperands(call);

  const bool wraps = !call.settings.ansi && !tries;
  const bool nullable = tries || op >= kDivide || (decimals && wraps) || AnyNullable(call.args);
  if (tries) call.settings.ansi = false;
  if (decimals) return WithNullable(OnDecimals(call, op), nullable);
  return WithNullable(call.type(0).IsFloating() ? OnReals(call, op) : OnWholes(call, op, wraps),
                      nullable);
}

template <Operator op>
ExprPtr Arithmetic(Call& call) {
  if (call.name != "mod" && op != kModulo) PrintInfix(call, call.name);
  const ExprPtr on_times = TimeArithmetic(call, op);
  return on_times ? on_times : OnNumbers(call, op, false);
}

template <Operator op>
ExprPtr Try(Call& call) {
  const std::string text = call.text;
  const bool ansi = std::exchange(call.settings.ansi, true);
  const ExprPtr on_times = TimeArithmetic(call, op);
  call.text = text;
  call.settings.ansi = ansi;
  return on_times ? kernel::MakeExpr(Op::kTry, on_times->type, true, {on_times})
                  : OnNumbers(call, op, true);
}

ExprPtr Signed(Call& call) {
  if (call.name.size() == 1) call.text = fmt::format("({} {})", call.name, call.given[0].text);
  if (call.name == "+" || call.name == "positive") {
    call.text = fmt::format("(+ {})", call.given[0].text);
    return call.args[0];
  }
  const bool absolute = call.name == "abs";
  const DataType& type = call.result;
  if (type.IsFloating())
    return call.Map([absolute](double x) { return absolute ? std::abs(x) : -x; });
  if (type.Is(kDecimal))
    return call.Map([absolute](Int128 x) { return absolute && x > 0 ? x : -x; });
  if (type.Is(kCalendarInterval)) {
    return call.Apply("-", {kernel::MakeLiteral(CalendarInterval{}, type), call.args[0]});
  }
  if (IsAnsiInterval(type)) call.settings.ansi = true;
  return call.Map([absolute](Row& row, int64_t x) {
    return *Narrow(row, absolute && x > 0 ? x : -Int128{x}, !row.settings.ansi);
  });
}

constexpr Function kFunctions[] = {
    {"+(a ANY, b ANY)", "The sum of numbers, of intervals, or of a time and an interval.",
     Arithmetic<kAdd>},
    {"-(a ANY, b ANY)", "The difference of numbers, times or intervals.", Arithmetic<kSubtract>},
    {"*(a ANY, b ANY)", "The product of numbers, or of an interval and a number.",
     Arithmetic<kMultiply>},
    {"/(a ANY, b ANY)", "The quotient, with its fraction.", Arithmetic<kDivide>},
    {"div(a ANY, b ANY)", "The whole part of the quotient.", Arithmetic<kQuotient>},
    {"% mod(a ANY, b ANY)", "The remainder, with the sign of `a`.", Arithmetic<kRemainder>},
    {"pmod(a ANY, b ANY)", "The remainder, not negative for a positive `b`.", Arithmetic<kModulo>},
    {"try_add(a ANY, b ANY)", "`a + b`, or NULL on overflow.", Try<kAdd>},
    {"try_subtract(a ANY, b ANY)", "`a - b`, or NULL on overflow.", Try<kSubtract>},
    {"try_multiply(a ANY, b ANY)", "`a * b`, or NULL on overflow.", Try<kMultiply>},
    {"try_divide(a ANY, b ANY)", "`a / b`, or NULL if `b` is 0.", Try<kDivide>},
    {"try_mod(a ANY, b ANY)", "`a % b`, or NULL if `b` is 0.", Try<kRemainder>},
    {"- negative(x NUMERIC|DAY_TIME|YEAR_MONTH|INTERVAL) -> x", "`x` with the other sign.", Signed},
    {"+ positive(x NUMERIC|DAY_TIME|YEAR_MONTH|INTERVAL) -> x", "`x` itself.", Signed},
    {"abs(x NUMERIC|DAY_TIME|YEAR_MONTH) -> x", "The absolute value.", Signed},
};

}  // namespace

extern constexpr FunctionGroup kArithmetic = {"Arithmetic", kFunctions};

}  // namespace headrace::functions
