#include <cmath>

#include "functions/binding/aggregate_nodes.h"
#include "functions/binding/function.h"

namespace headrace::functions {
namespace {

using enum TypeId;
using Real = std::optional<double>;

/// The kernel's variance refuses NaN and the infinities, so they are noted apart.
ExprPtr Spread(Call& call) {
  const ExprPtr finite = call.Map(kDouble, [](double x) { return std::isfinite(x) ? x : 0; });
  const ExprPtr odd = call.Map(kBoolean, [](double x) { return !std::isfinite(x); });
  const ExprPtr variance =
      Aggregate(call, call.name.ends_with("pop") ? "var_pop" : "var_samp", kDouble, {finite});
  return call.Map(kDouble, {variance, Aggregate(call, "max", kBoolean, {odd})},
                  [root = call.name.starts_with("std")](double value, bool any_odd) -> double {
                    return any_odd ? NAN : root ? std::sqrt(value) : value;
                  });
}

/// Sums of the powers of the distance from the mean.
struct Moments {
  double n = 0, mean = 0, m2 = 0, m3 = 0, m4 = 0;

  void Add(double x) {
    const double delta = x - mean;
    const double step = delta / ++n;
    mean += step;
    m2 += delta * (delta - step);
    m3 = m3 - 3 * step * m2 + delta * (delta * delta - step * step);
    m4 = m4 - 4 * step * m3 - 6 * (step * step) * m2 +
         delta * (delta * (delta * delta) - step * (step * step));
  }
};

ExprPtr Shape(Call& call) {
  return call.Map(kDouble, {AllOf(call, call.args[0])},
                  [skew = call.name == "skewness"](List values) -> Real {
                    Moments of;
                    for (const Cell x : values) {
                      if (!x.null()) of.Add(x.real());
                    }
                    if (of.m2 == 0) return std::nullopt;
                    return skew ? std::sqrt(of.n) * of.m3 / std::sqrt(of.m2 * of.m2 * of.m2)
                                : of.n * of.m4 / (of.m2 * of.m2) - 3;
                  });
}

/// Of the rows in which neither argument is NULL. `y` is the first.
struct Pairs {
  Moments y, x;
  double products = 0;
};

using OfPairs = Real (*)(const Row&, const Pairs&);

ExprPtr Paired(Call& call, OfPairs finish) {
  return call.Map(kDouble, {AllOf(call, MakeStruct({}, call.args))}, [finish](Row& row, List rows) {
    Pairs pairs;
    for (const Cell pair : rows) {
      if (pair.field(0).null() || pair.field(1).null()) continue;
      const double delta = pair.field(0).real() - pairs.y.mean;
      pairs.y.Add(pair.field(0).real());
      pairs.x.Add(pair.field(1).real());
      pairs.products += delta * (pair.field(1).real() - pairs.x.mean);
    }
    return pairs.x.n == 0 ? Real() : finish(row, pairs);
  });
}

template <OfPairs finish>
ExprPtr Of(Call& call) {
  return Paired(call, finish);
}

Real Correlation(const Row& row, const Pairs& of) {
  if (of.x.n == 1) return std::nullopt;
  if (of.x.m2 * of.y.m2 == 0) return row.Fail("DIVIDE_BY_ZERO", "a constant has no correlation");
  return of.products / std::sqrt(of.x.m2 * of.y.m2);
}

Real PopulationCovariance(const Row&, const Pairs& of) { return of.products / of.x.n; }
Real SampleCovariance(const Row&, const Pairs& of) {
  return of.x.n == 1 ? Real() : of.products / (of.x.n - 1);
}
Real Slope(const Row&, const Pairs& of) { return of.x.m2 == 0 ? Real() : of.products / of.x.m2; }
Real Intercept(const Row& row, const Pairs& of) {
  return of.x.m2 == 0 ? Real() : of.y.mean - *Slope(row, of) * of.x.mean;
}
Real Determination(const Row&, const Pairs& of) {
  if (of.x.m2 == 0) return std::nullopt;
  const double correlation = of.products / std::sqrt(of.x.m2 * of.y.m2);
  return of.y.m2 == 0 ? 1 : correlation * correlation;
}

template <size_t side>
ExprPtr PairedMean(Call& call) {
  const ExprPtr& value = call.args[side];
  return call.Apply("avg",
                    {If(Test(Op::kIsNull, {call.args[1 - side]}), NullOf(value->type), value)});
}

constexpr Function kFunctions[] = {
    {"stddev stddev_samp std(x DOUBLE)", "The sample standard deviation.", Spread},
    {"stddev_pop(x DOUBLE)", "The population standard deviation.", Spread},
    {"variance var_samp(x DOUBLE)", "The sample variance.", Spread},
    {"var_pop(x DOUBLE)", "The population variance.", Spread},
    {"skewness(x DOUBLE)", "The skewness.", Shape},
    {"kurtosis(x DOUBLE)", "The excess kurtosis.", Shape},
    {"corr(y DOUBLE, x DOUBLE)", "Pearson's correlation.", Of<Correlation>},
    {"covar_pop(y DOUBLE, x DOUBLE)", "The population covariance.", Of<PopulationCovariance>},
    {"covar_samp(y DOUBLE, x DOUBLE)", "The sample covariance.", Of<SampleCovariance>},
    {"regr_count(y NUMERIC, x NUMERIC)",
     "The number of rows that have both; the next use only those.",
     [](Call& call) { return Apply("count", call.args, call.settings); }},
    {"regr_avgx(y NUMERIC, x NUMERIC)", "The mean of `x`.", PairedMean<1>},
    {"regr_avgy(y NUMERIC, x NUMERIC)", "The mean of `y`.", PairedMean<0>},
    {"regr_slope(y DOUBLE, x DOUBLE)", "The slope of the least-squares line.", Of<Slope>},
    {"regr_intercept(y DOUBLE, x DOUBLE)", "Its intercept.", Of<Intercept>},
    {"regr_r2(y DOUBLE, x DOUBLE)", "Its coefficient of determination.", Of<Determination>},
    {"regr_sxx(y DOUBLE, x DOUBLE)", "The sum of the squared deviations of `x`.",
     Of<+[](const Row&, const Pairs& of) -> Real { return of.x.m2; }>},
    {"regr_syy(y DOUBLE, x DOUBLE)", "The same for `y`.",
     Of<+[](const Row&, const Pairs& of) -> Real { return of.y.m2; }>},
    {"regr_sxy(y DOUBLE, x DOUBLE)", "The sum of the products of their deviations.",
     Of<+[](const Row&, const Pairs& of) -> Real { return of.products; }>},
};

}  // namespace

extern constexpr FunctionGroup kStatistics = {"Aggregates", kFunctions, FunctionKind::kAggregate};

}  // namespace headrace::functions
