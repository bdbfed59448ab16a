#include <algorithm>
#include <cmath>
#include <numbers>

#include "functions/binding/function.h"
#include "functions/implicit_casts.h"

namespace headrace::functions {
namespace {

using Real = double (*)(double);

template <Real function>
ExprPtr Of(Call& call) {
  return call.Map(function);
}

ExprPtr Logarithm(Call& call, Real function, double floor = 0) {
  return call.Map([function, floor](double x) {
    return x <= floor ? std::nullopt : std::optional(function(x));
  });
}

std::optional<double> LogarithmTo(double base, double x) {
  if (base <= 0 || x <= 0) return std::nullopt;
  return std::log(x) / std::log(base);
}

double Power(double base, double exponent) {
  // Where C gives 1, Java gives NaN.
  return std::abs(base) == 1 && !std::isfinite(exponent) ? NAN : std::pow(base, exponent);
}

double Sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : x; }

std::optional<int64_t> Factorial(int64_t n) {
  if (n < 0 || n > 20) return std::nullopt;
  return n == 0 ? 1 : n * *Factorial(n - 1);
}

std::optional<int64_t> Bucket(double x, double from, double to, int64_t count) {
  if (count <= 0 || count == INT64_MAX || std::isnan(x) || from == to || !std::isfinite(from) ||
      !std::isfinite(to)) {
    return std::nullopt;
  }
  if (from < to ? x < from : x > from) return 0;
  if (from < to ? x >= to : x <= to) return count + 1;
  return static_cast<int64_t>(static_cast<double>(count) * (x - from) / (to - from)) + 1;
}

/// The same function, with its interval arguments as plain numbers.
ExprPtr OnIntervals(Call& call) {
  for (ExprPtr& arg : call.args) {
    if (IsAnsiInterval(arg->type)) arg = Convert(arg, TypeId::kLong);
  }
  return Apply(call.name, call.args, call.settings);
}

constexpr Function kFunctions[] = {
    {"PI()", "The ratio of a circle to its diameter.",
     [](Call&) { return kernel::MakeLiteral(std::numbers::pi, TypeId::kDouble); }},
    {"E()", "Euler's number.",
     [](Call&) { return kernel::MakeLiteral(std::numbers::e, TypeId::kDouble); }},
    {"SQRT(x DOUBLE) -> DOUBLE?", "The square root.", Of<std::sqrt>},
    {"CBRT(x DOUBLE) -> DOUBLE?", "The cube root.",
     Of<+[](double x) { return static_cast<double>(std::cbrt(static_cast<long double>(x))); }>},
    {"EXP(x DOUBLE) -> DOUBLE?", "e to the power of `x`.", Of<std::exp>},
    {"EXPM1(x DOUBLE) -> DOUBLE?", "`exp(x) - 1`.", Of<std::expm1>},
    {"POWER pow(base DOUBLE, exponent DOUBLE) -> DOUBLE", "The base to that power.", Rows<Power>},
    {"ln(x DOUBLE) -> DOUBLE", "The natural logarithm; NULL unless `x` is positive.",
     [](Call& call) { return Logarithm(call, std::log); }},
    {"LOG(x DOUBLE) -> DOUBLE", "As `ln`.",
     [](Call& call) {
       call.text = "LOG(E(), " + call.given[0].text + ")";
       return Logarithm(call, std::log);
     }},
    {"LOG(base DOUBLE, x DOUBLE) -> DOUBLE", "The logarithm to a base.", Rows<LogarithmTo>},
    {"LOG10(x DOUBLE) -> DOUBLE", "The logarithm to base 10.",
     [](Call& call) { return Logarithm(call, std::log10); }},
    {"LOG2(x DOUBLE) -> DOUBLE", "The logarithm to base 2.",
     [](Call& call) {
       return Logarithm(call, [](double x) { return std::log(x) / std::numbers::ln2; });
     }},
    {"LOG1P(x DOUBLE) -> DOUBLE", "`ln(1 + x)`.",
     [](Call& call) { return Logarithm(call, std::log1p, -1); }},
    {"SIN(x DOUBLE) -> DOUBLE?", "The sine of an angle in radians.", Of<std::sin>},
    {"COS(x DOUBLE) -> DOUBLE?", "The cosine.", Of<std::cos>},
    {"TAN(x DOUBLE) -> DOUBLE?", "The tangent.", Of<std::tan>},
    {"COT(x DOUBLE) -> DOUBLE?", "The cotangent.", Of<+[](double x) { return 1 / std::tan(x); }>},
    {"SEC(x DOUBLE) -> DOUBLE?", "The secant.", Of<+[](double x) { return 1 / std::cos(x); }>},
    {"CSC(x DOUBLE) -> DOUBLE?", "The cosecant.", Of<+[](double x) { return 1 / std::sin(x); }>},
    {"ASIN(x DOUBLE) -> DOUBLE?", "The inverse sine.", Of<std::asin>},
    {"ACOS(x DOUBLE) -> DOUBLE?", "The inverse cosine.", Of<std::acos>},
    {"ATAN(x DOUBLE) -> DOUBLE?", "The inverse tangent.", Of<std::atan>},
    {"ATAN2(y DOUBLE, x DOUBLE) -> DOUBLE", "The angle of the point (x, y).",
     [](double y, double x) { return std::atan2(y + 0.0, x + 0.0); }},
    {"SINH(x DOUBLE) -> DOUBLE?", "The hyperbolic sine.", Of<std::sinh>},
    {"COSH(x DOUBLE) -> DOUBLE?", "The hyperbolic cosine.", Of<std::cosh>},
    {"TANH(x DOUBLE) -> DOUBLE?", "The hyperbolic tangent.", Of<std::tanh>},
    {"ASINH(x DOUBLE) -> DOUBLE?", "The inverse hyperbolic sine.", Of<std::asinh>},
    {"ACOSH(x DOUBLE) -> DOUBLE?", "The inverse hyperbolic cosine.", Of<std::acosh>},
    {"ATANH(x DOUBLE) -> DOUBLE?", "The inverse hyperbolic tangent.", Of<std::atanh>},
    {"HYPOT(x DOUBLE, y DOUBLE) -> DOUBLE", "`sqrt(x * x + y * y)`.",
     [](double x, double y) { return std::hypot(x, y); }},
    {"DEGREES(radians DOUBLE) -> DOUBLE?", "The angle in degrees.",
     Of<+[](double x) { return x * (180 / std::numbers::pi); }>},
    {"RADIANS(degrees DOUBLE) -> DOUBLE?", "The angle in radians.",
     Of<+[](double x) { return x * (std::numbers::pi / 180); }>},
    {"rint(x DOUBLE) -> DOUBLE?", "The nearest whole number; an even one on a tie.", Of<std::rint>},
    {"SIGNUM sign(x DOUBLE) -> DOUBLE?", "-1, 0 or 1.", Of<Sign>},
    {"SIGNUM sign(x DAY_TIME|YEAR_MONTH!)", "The same for an interval.", OnIntervals},
    {"factorial(n INT) -> BIGINT", "n!, for 0 to 20; otherwise NULL.", Rows<Factorial>},
    {"width_bucket(x DOUBLE, from DOUBLE, to DOUBLE, count BIGINT) -> BIGINT",
     "Which of `count` equal ranges holds `x`, from 1.", Rows<Bucket>},
    {"width_bucket(x DAY_TIME, from DAY_TIME, to DAY_TIME, count BIGINT)",
     "The same for intervals.", OnIntervals},
    {"width_bucket(x YEAR_MONTH, from YEAR_MONTH, to YEAR_MONTH, count BIGINT)",
     "The same for intervals.", OnIntervals},
};

}  // namespace

extern constexpr FunctionGroup kReal = {"Mathematics", kFunctions};

}  // namespace headrace::functions
