#include <algorithm>

#include "functions/binding/aggregate_nodes.h"
#include "functions/binding/function.h"
#include "types/decimal.h"

namespace headrace::functions {
namespace {

struct Bin {
  double center;
  double height;
};

/// java.util.Random, with the seed by which Spark chooses among equal gaps.
class TieBreaker {
 public:
  double Next() {
    const uint64_t high = Bits(26);
    return static_cast<double>(high << 27 | Bits(27)) * 0x1p-53;
  }

 private:
  static constexpr uint64_t kMultiplier = 0x5DEECE66D;

  uint64_t Bits(int count) {
    state_ = (state_ * kMultiplier + 11) & ((uint64_t{1} << 48) - 1);
    return state_ >> (48 - count);
  }

  uint64_t state_ = 31183 ^ kMultiplier;
};

/// Ben-Haim and Tom-Tov's streaming histogram: past the limit, the two closest bins merge.
void Add(double x, size_t limit, std::vector<Bin>& bins, TieBreaker& random) {
  auto at = std::ranges::lower_bound(bins, x, {}, &Bin::center);
  if (at == bins.end() || at->center != x) at = bins.insert(at, {x, 0});
  ++at->height;
  if (bins.size() <= limit) return;
  const auto gap = [](auto bin) { return bin[1].center - bin->center; };
  auto first = bins.begin();
  double ties = 1;
  for (auto bin = first + 1; bin + 1 != bins.end(); ++bin) {
    if (gap(bin) < gap(first)) {
      first = bin;
      ties = 1;
    } else if (gap(bin) == gap(first) && random.Next() <= 1 / ++ties) {
      first = bin;
    }
  }
  const double height = first->height + first[1].height;
  *first = {first->center * (first->height / height) + first[1].center / height * first[1].height,
            height};
  bins.erase(first + 1);
}

ExprPtr Histogram(Call& call) {
  const Value count = call.Constant(1);
  if (count.is_null() || count.integer() < 2)
    throw call.Mismatch("VALUE_OUT_OF_RANGE", "there must be two bins or more");
  const DataType type =
      DataType::Array(DataType::Struct({{"x", call.type(0)}, {"y", TypeId::kDouble}}));
  return call.Map(
      type, {AllOf(call, call.args[0])}, [limit = count.integer()](Row& row, List values) {
        const DataType& of = row.args[0].type().element();
        std::vector<Bin> bins;
        TieBreaker random;
        for (const Cell x : values) {
          if (x.null()) continue;
          Add(of.IsFloating() ? x.real()
                              : DecimalToDouble(of.Is(TypeId::kDecimal) ? x.unscaled() : x.whole(),
                                                of.IsNumeric() ? of.scale() : 0),
              limit, bins, random);
        }
        if (bins.empty()) return row.out.SetNull();
        ListWriter out(row.out);
        for (const Bin& bin : bins) {
          const Slot added = out.Add();
          if (of.Is(TypeId::kDecimal)) {
            added.field(0).Set(DoubleToDecimal(bin.center, of.precision(), of.scale()));
          } else {
            of.IsFloating() ? added.field(0).Set(bin.center)
                            : added.field(0).Set(static_cast<int64_t>(bin.center));
          }
          added.field(1).Set(bin.height);
        }
      });
}

constexpr Function kFunctions[] = {
    {"histogram_numeric(x NUMERIC|DATE|ANY_TIMESTAMP|DAY_TIME|YEAR_MONTH, bins INT)",
     "An approximate histogram: the centre and the height of each bin.", Histogram},
};

}  // namespace

extern constexpr FunctionGroup kHistograms = {"Aggregates", kFunctions, FunctionKind::kAggregate};

}  // namespace headrace::functions
