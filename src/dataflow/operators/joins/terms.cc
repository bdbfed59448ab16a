#include "dataflow/operators/joins/terms.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "kernel/evaluator.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/interval_text.h"

namespace headrace::dataflow {
namespace {

using kernel::ExprPtr;
using kernel::Op;

/// A sum of times and a constant.
struct Linear {
  /// Adds `sign` times `expr`; false if that is no such sum. As in Spark, a number is of seconds.
  bool Add(const ExprPtr& expr, int sign) {
    if (IsConstant(*expr)) return AddConstant(kernel::EvaluateConstant(expr), expr->type, sign);
    if (const auto* column = expr->As<kernel::ColumnRef>()) {
      factors[column->id] += sign;
      return true;
    }
    const auto* call = expr->As<kernel::Call>();
    const std::string name = call ? call->key.name : "";
    const auto& args = expr->args;
    if ((name == "+" || name == "-") && args.size() == 2)
      return Add(args[0], sign) && Add(args[1], name == "+" ? sign : -sign);
    const DataType& type = expr->type;
    return (name == "cast" || expr->Is(Op::kConvert)) &&
           (type.IsNumeric() || type.Is(TypeId::kTimestamp)) && Add(args[0], sign);
  }

  bool AddConstant(const Value& value, const DataType& type, int sign) {
    if (value.is_null()) return false;
    if (type.Is(TypeId::kDayTimeInterval)) {
      micros += Int128{sign} * value.integer();
    } else if (type.Is(TypeId::kCalendarInterval) && value.interval().months == 0) {
      const CalendarInterval span = value.interval();
      micros += sign * (Int128{span.days} * IntervalUnit(IntervalField::kDay) + span.micros);
    } else if (type.IsNumeric()) {
      const double seconds = type.IsFloating()   ? value.real()
                             : type.IsIntegral() ? static_cast<double>(value.integer())
                                                 : DecimalToDouble(value.unscaled(), type.scale());
      if (!(std::abs(seconds) < 1e12)) return false;
      micros += std::llround(sign * seconds * 1e6);
    } else {
      return false;
    }
    return micros > INT64_MIN / 2 && micros < INT64_MAX / 2;
  }

  std::map<kernel::ColumnId, int> factors;
  Int128 micros = 0;
};

}  // namespace

JoinTerms::JoinTerms(const ExprPtr& condition, const ColumnIds& left, const ColumnIds& right) {
  const auto side_of = [&](const ExprPtr& expr) -> std::optional<size_t> {
    ColumnIds ids;
    AddRefs(*expr, ids);
    if (ids.empty() || IsRandom(expr)) return std::nullopt;
    if (std::ranges::includes(left, ids)) return 0;
    return std::ranges::includes(right, ids) ? std::optional<size_t>(1) : std::nullopt;
  };
  for (const ExprPtr& term : Conjuncts(condition)) {
    const bool equates = term->Is(Op::kEqual) || term->Is(Op::kNullSafeEqual);
    if (const auto side = side_of(term)) {
      one_sided[*side].push_back(term);
    } else if (equates && side_of(term->args[0]) && side_of(term->args[1])) {
      for (const ExprPtr& key : term->args) {
        keys[*side_of(key)].push_back(key);
        if (term->Is(Op::kEqual))
          key_tests[*side_of(key)].push_back(MakeTest(Op::kIsNotNull, {key}));
      }
    } else {
      rest.push_back(term);
    }
  }
}

bool KeepsUnmatched(kernel::Join::Kind kind, size_t side) {
  using Kind = kernel::Join::Kind;
  return kind == Kind::kFull ||
         (side == 0 ? kind == Kind::kLeft || kind == Kind::kAnti : kind == Kind::kRight);
}

std::optional<int64_t> EvictionOffset(std::span<const ExprPtr> conditions, kernel::ColumnId own,
                                      kernel::ColumnId other) {
  std::optional<int64_t> least;
  for (const ExprPtr& test : conditions) {
    const bool less = test->Is(Op::kLess) || test->Is(Op::kLessOrEqual);
    if (!less && !test->Is(Op::kGreater) && !test->Is(Op::kGreaterOrEqual)) continue;
    Linear negative;  // It bounds `own` if it reads: other + micros - own < 0.
    if (!negative.Add(test->args[0], less ? 1 : -1) ||
        !negative.Add(test->args[1], less ? -1 : 1) ||
        negative.factors != std::map<kernel::ColumnId, int>{{own, -1}, {other, 1}}) {
      continue;
    }
    const bool inclusive = test->Is(Op::kLessOrEqual) || test->Is(Op::kGreaterOrEqual);
    const int64_t offset = FloorDiv(static_cast<int64_t>(negative.micros), 1000) - inclusive;
    least = std::min(offset, least.value_or(offset));
  }
  return least;
}

}  // namespace headrace::dataflow
