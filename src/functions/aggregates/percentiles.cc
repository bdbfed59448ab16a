#include <algorithm>
#include <cmath>

#include "functions/binding/aggregate_nodes.h"
#include "functions/binding/function.h"
#include "functions/collections/elements.h"
#include "functions/implicit_casts.h"

namespace headrace::functions {
namespace {

using enum TypeId;

/// A group's values in order, each with how many there are up to and with it.
struct Ranked {
  std::vector<Cell> values;
  std::vector<int64_t> counts;

  /// From structs of a value and, perhaps, its frequency.
  Ranked(List rows, bool descending) {
    std::vector<Cell> sorted = CellsOf(rows);
    const bool weighted = rows.size() > 0 && rows[0].type().fields().size() > 1;
    std::erase_if(
        sorted, [&](Cell row) { return row.field(0).null() || (weighted && row.field(1).null()); });
    std::sort(sorted.begin(), sorted.end(),
              [](Cell a, Cell b) { return CompareCells(a.field(0), b.field(0)) < 0; });
    if (descending) std::ranges::reverse(sorted);
    for (const Cell row : sorted) {
      const int64_t frequency = weighted ? row.field(1).whole() : 1;
      if (frequency < 0)
        throw Error("NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "a frequency is negative");
      if (frequency == 0) continue;
      counts.push_back(frequency + (values.empty() ? 0 : counts.back()));
      values.push_back(row.field(0));
    }
  }

  double total() const { return static_cast<double>(counts.back()); }
  /// `rank` counts from 0.
  Cell At(double rank) const {
    return values[std::ranges::upper_bound(counts, static_cast<int64_t>(rank)) - counts.begin()];
  }
};

void Discrete(const Ranked& ranked, double share, Slot out) {
  out.Set(ranked.At(std::max(std::ceil(share * ranked.total()) - 1, 0.0)));
}

void Continuous(const Ranked& ranked, double share, Slot out) {
  const bool real = out.type().Is(kDouble);
  const auto at = [&](double rank) {
    return real ? ranked.At(rank).real() : static_cast<double>(ranked.At(rank).whole());
  };
  const double rank = share * (ranked.total() - 1);
  const double low = std::floor(rank);
  const double high = std::ceil(rank);
  const double value = at(low) == at(high) || low == high
                           ? at(low)
                           : (high - rank) * at(low) + (rank - low) * at(high);
  real ? out.Set(value) : out.Set(static_cast<int64_t>(value));
}

/// Argument 1 is a share, or an array of them.
ExprPtr Percentiles(Call& call, const Exprs& row_values, bool descending,
                    decltype(Discrete)* pick) {
  const bool many = call.type(1).Is(kArray);
  call.args[1] = call.Cast(call.args[1], many ? DataType::Array(kDouble) : kDouble);
  const Value given = call.Constant(1);
  std::vector<double> shares;
  for (const Value& share : many && !given.is_null() ? given.items() : Value::Items{given}) {
    if (share.is_null()) throw call.Mismatch("UNEXPECTED_NULL", "the percentage is NULL");
    if (!(share.real() >= 0 && share.real() <= 1)) {
      throw call.Mismatch("VALUE_OUT_OF_RANGE", "the percentage must be from 0 to 1");
    }
    shares.push_back(share.real());
  }
  call.DependOn(descending ? "descending" : "");
  const DataType type = row_values[0]->type;
  return call.Map(many ? DataType::Array(type, false) : type,
                  {AllOf(call, MakeStruct({}, row_values))}, [=](Row& row, List rows) {
                    const Ranked ranked(rows, descending);
                    if (ranked.values.empty() || shares.empty()) return row.out.SetNull();
                    if (!many) return pick(ranked, shares[0], row.out);
                    ListWriter out(row.out);
                    for (const double share : shares) pick(ranked, share, out.Add());
                  });
}

ExprPtr Measurable(const Call& call, const ExprPtr& value) {
  if (!IsAnsiInterval(value->type)) return call.Cast(value, kDouble);
  return Convert(value,
                 DefaultOfClass(value->type.Is(kDayTimeInterval) ? "DAY_TIME" : "YEAR_MONTH"));
}

ExprPtr Exact(Call& call) {
  if (call.name == "median") call.args.push_back(kernel::MakeLiteral(0.5, kDouble));
  Exprs values = {Measurable(call, call.args[0])};
  if (call.args.size() > 2) values.push_back(call.args[2]);
  return Percentiles(call, values, false, Continuous);
}

ExprPtr Approximate(Call& call) {
  const Value accuracy = call.Constant(2);
  if (accuracy.is_null() || accuracy.integer() <= 0 || accuracy.integer() > INT32_MAX) {
    throw call.Mismatch("VALUE_OUT_OF_RANGE", "the accuracy must be a positive INT");
  }
  return Percentiles(call, {call.args[0]}, false, Discrete);
}

ExprPtr Within(Call& call) {
  const std::vector<SortKey>& keys = call.WithinGroup();
  if (keys.size() != 1 || call.distinct()) {
    throw Error("INVALID_WITHIN_GROUP_EXPRESSION",
                "`{}` needs WITHIN GROUP with one key, and no DISTINCT", call.name);
  }
  const bool descending = keys[0].order.descending;
  call.text +=
      fmt::format(" WITHIN GROUP (ORDER BY {}{})", keys[0].key.text, descending ? " DESC" : "");
  call.args.insert(call.args.begin(), Measurable(call, keys[0].key.expr));
  return Percentiles(call, {call.args[0]}, descending,
                     call.name.ends_with("disc") ? Discrete : Continuous);
}

ExprPtr Mode(Call& call) {
  const std::vector<SortKey>& keys = call.WithinGroup();
  if (call.args.empty() != (keys.size() == 1)) {
    throw Error("INVALID_WITHIN_GROUP_EXPRESSION",
                "`mode` takes an argument or else WITHIN GROUP with one key");
  }
  const ExprPtr value = keys.empty() ? call.args[0] : keys[0].key.expr;
  const bool descending = !keys.empty() && keys[0].order.descending;
  call.text = call.Print(call.name, 1);
  if (!keys.empty() || (call.args.size() > 1 && call.Constant(1) == Value(true))) {
    call.text = fmt::format("mode() WITHIN GROUP (ORDER BY {}{})",
                            keys.empty() ? call.given[0].text : keys[0].key.text,
                            descending ? "" : " DESC");
  }
  call.DependOn(descending ? "descending" : "");
  return call.Map(value->type, {AllOf(call, MakeStruct({}, {value}))}, [descending](List rows) {
    const std::vector<Cell> values = Ranked(rows, descending).values;
    std::optional<Cell> best;
    for (size_t i = 0, run = 0, longest = 0; i < values.size(); ++i) {
      run = i > 0 && CompareCells(values[i - 1], values[i]) == 0 ? run + 1 : 1;
      if (run > longest) best = values[i];
      longest = std::max(longest, run);
    }
    return best;
  });
}

constexpr Function kFunctions[] = {
    {"percentile(x NUMERIC|DAY_TIME|YEAR_MONTH, share DOUBLE|ARRAY, frequency INTEGRAL = 1)",
     "The value below which that share lies, interpolated.", Exact},
    {"median(x NUMERIC|DAY_TIME|YEAR_MONTH)", "The percentile at 0.5.", Exact},
    {"percentile_approx approx_percentile(x NUMERIC|DATE|ANY_TIMESTAMP|DAY_TIME|YEAR_MONTH, share "
     "DOUBLE|ARRAY, accuracy INTEGRAL = 10000)",
     "The least value that reaches the share. Headrace finds it exactly.", Approximate},
    {"percentile_cont(share DOUBLE|ARRAY)", "As `percentile`, of the key in WITHIN GROUP.", Within},
    {"percentile_disc(share DOUBLE|ARRAY)", "The same, without interpolating.", Within},
    {"mode([value ANY], [deterministic BOOLEAN])",
     "The commonest value; the least of them on a tie.", Mode},
};

}  // namespace

extern constexpr FunctionGroup kPercentiles = {"Aggregates", kFunctions, FunctionKind::kAggregate};

}  // namespace headrace::functions
