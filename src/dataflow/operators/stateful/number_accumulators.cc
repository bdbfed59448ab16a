#include <cmath>

#include "base/error.h"
#include "dataflow/operators/stateful/accumulator.h"
#include "formats/cell_numbers.h"
#include "state/cells.h"

// Accumulators of a fixed size.
namespace headrace::dataflow {
namespace {

using kernel::ColumnView;
using kernel::ColumnWriter;
using state::LoadFixed;
using state::StoreFixed;

class Count final : public Accumulator {
 public:
  explicit Count(bool skips_nulls) : skips_nulls_(skips_nulls) {}

  size_t FixedBytes() const override { return sizeof(int64_t); }

  void Add(std::span<const ColumnView> args, std::span<const Row> rows) const override {
    for (const auto [row, group] : rows) {
      if (!skips_nulls_ || !args[0].IsNull(row)) Raise(*group, 1);
    }
  }
  void Merge(std::string& group, std::string_view later) const override { Raise(group, Of(later)); }
  void Write(std::string_view group, ColumnWriter& out, size_t row) const override {
    out.Set(row, Of(group));
  }

 private:
  int64_t Of(std::string_view group) const { return LoadFixed<int64_t>(&group[place.offset]); }
  void Raise(std::string& group, int64_t by) const {
    StoreFixed(Of(group) + by, &group[place.offset]);
  }

  bool skips_nulls_;
};

struct Moments {
  double count = 1;
  double mean = 0;
  double squares = 0;  ///< Of the distances from the mean.
};

Moments Pooled(Moments a, Moments b) {
  const double count = a.count + b.count, distance = b.mean - a.mean, step = distance / count;
  return {count, a.mean + step * b.count,
          a.squares + b.squares + distance * step * a.count * b.count};
}

/// Combines the values that are not NULL. Its state is whether there was one, then a T.
template <class T, class Combine>
class Fold final : public Accumulator {
 public:
  Fold(Combine combine, int lost_degrees) : combine_(combine), lost_degrees_(lost_degrees) {}

  size_t FixedBytes() const override { return 1 + sizeof(T); }

  void Add(std::span<const ColumnView> args, std::span<const Row> rows) const override {
    for (const auto [row, group] : rows) {
      if (!args[0].IsNull(row)) Take(*group, Read(args[0], row));
    }
  }

  void Merge(std::string& group, std::string_view later) const override {
    if (later[place.offset]) Take(group, LoadFixed<T>(&later[place.offset + 1]));
  }

  void Write(std::string_view group, ColumnWriter& out, size_t row) const override {
    if (!group[place.offset]) return out.SetNull(row);
    out.SetValue(row, ValueOf(LoadFixed<T>(&group[place.offset + 1]), out.type()));
  }

 private:
  static T Read(const ColumnView& column, size_t row) {
    if constexpr (std::is_same_v<T, Int128>) return WholeOf(column, row);
    if constexpr (std::is_same_v<T, double>) return formats::RealAt(column, row);
    if constexpr (std::is_same_v<T, Moments>) return {.mean = formats::RealAt(column, row)};
  }

  static Value ValueOf(double value, const DataType&) { return value; }
  static Value ValueOf(Int128 value, const DataType& type) {
    if (type.Is(TypeId::kBoolean)) return value != 0;
    return type.Is(TypeId::kDecimal) ? Value(value) : Value(static_cast<int64_t>(value));
  }
  Value ValueOf(Moments of, const DataType&) const {
    return of.count > lost_degrees_ ? Value(of.squares / (of.count - lost_degrees_)) : Value();
  }

  void Take(std::string& group, T value) const {
    char* at = &group[place.offset];
    StoreFixed<T>(std::exchange(*at, 1) ? combine_(LoadFixed<T>(at + 1), value) : value, at + 1);
  }

  Combine combine_;
  int lost_degrees_;
};

template <class T, class Combine>
std::unique_ptr<Accumulator> Folding(Combine combine, int lost_degrees = 0) {
  return std::make_unique<Fold<T, Combine>>(combine, lost_degrees);
}

std::unique_ptr<Accumulator> OfReals(std::string_view name) {
  if (name == "sum") return Folding<double>(std::plus());
  if (name == "product") return Folding<double>(std::multiplies());
  // NaN is greater than any other number.
  if (name == "min") return Folding<double>([](double a, double b) { return std::fmin(a, b); });
  if (name == "max")
    return Folding<double>([](double a, double b) { return std::isnan(b) || b > a ? b : a; });
  if (name.starts_with("var_")) return Folding<Moments>(&Pooled, name == "var_samp");
  return nullptr;
}

std::unique_ptr<Accumulator> OfWholeNumbers(std::string_view name) {
  if (name == "min") return Folding<Int128>([](Int128 a, Int128 b) { return std::min(a, b); });
  if (name == "max") return Folding<Int128>([](Int128 a, Int128 b) { return std::max(a, b); });
  if (name == "bit_and") return Folding<Int128>(std::bit_and());
  if (name == "bit_or") return Folding<Int128>(std::bit_or());
  if (name == "bit_xor") return Folding<Int128>(std::bit_xor());
  if (name != "sum") return nullptr;
  return Folding<Int128>([](Int128 a, Int128 b) {
    if (__builtin_add_overflow(a, b, &a))
      throw Error("ARITHMETIC_OVERFLOW", "a sum has more than 38 digits");
    return a;
  });
}

}  // namespace

std::unique_ptr<Accumulator> NumberAccumulator(const kernel::Expr& expr) {
  const auto& aggregate = *expr.As<kernel::Aggregate>();
  const std::string& name = aggregate.name;
  if (aggregate.distinct) return nullptr;
  if (name.starts_with("count")) return std::make_unique<Count>(name == "count");
  const DataType& type = expr.args[0]->type;
  if (type.IsFloating()) return OfReals(name);
  const bool is_whole = type.id() < TypeId::kCalendarInterval && !type.Is(TypeId::kString) &&
                        !type.Is(TypeId::kBinary);
  return is_whole ? OfWholeNumbers(name) : nullptr;
}

}  // namespace headrace::dataflow
