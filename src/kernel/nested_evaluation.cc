#include "kernel/nested_evaluation.h"

#include <algorithm>

#include "base/error.h"
#include "kernel/evaluator.h"
#include "kernel/operands.h"

namespace headrace::kernel {
namespace {

/// Evaluates the rows [first, first + count) of `args` into the same rows of `out`.
void EvaluateRows(Evaluator& evaluator, Batch& input, std::span<const ColumnView> args,
                  size_t first, size_t count, ColumnWriter& out) {
  input.Reset();
  input.SetRows(count);
  for (size_t i = 0; i < args.size(); ++i) {
    ColumnWriter column = input.Writer(i);
    for (size_t row = 0; row < count; ++row) column.Copy(row, args[i], first + row);
  }
  const ColumnView result = evaluator.Evaluate(input).View(0);
  for (size_t row = 0; row < count; ++row) out.Copy(first + row, result, row);
}

/// As EvaluateRows, halving the range to find the rows that fail.
void TryRows(Evaluator& evaluator, Batch& input, std::span<const ColumnView> args, size_t first,
             size_t count, ColumnWriter& out) {
  try {
    EvaluateRows(evaluator, input, args, first, count, out);
  } catch (const Error& error) {
    // These say nothing of a row.
    if (error.Is("OUT_OF_MEMORY") || error.Is("INTERNAL_ERROR") ||
        error.Is("UNKNOWN_FIELD_EXCEPTION") || error.error_class().starts_with("SCHEMA_REGISTRY")) {
      throw;
    }
    if (count == 1) return out.SetNull(first);
    TryRows(evaluator, input, args, first, count / 2, out);
    TryRows(evaluator, input, args, first + count / 2, count - count / 2, out);
  }
}

/// A call that gives `inner`, in which `columns` stand for `args`. What else `inner` takes from the
/// query around it becomes further arguments.
ExprPtr AsCall(const ExprPtr& inner, std::vector<Column> columns, std::vector<ExprPtr> args,
               decltype(EvaluateRows)* evaluate, int64_t query_time_micros) {
  const ExprPtr closed = Rewrite(inner, [&](const ExprPtr& part) -> ExprPtr {
    const ColumnRef* column = part->As<ColumnRef>();
    if (column && std::ranges::count(columns, column->id, &Column::id) > 0) return part;
    if (!column && !part->As<Aggregate>() && !part->As<Window>() && !part->As<Subquery>())
      return nullptr;
    args.push_back(part);
    return columns.emplace_back(column ? Column{column->id, part->type} : Column::For(*part)).Ref();
  });
  const auto body = [bound = BoundExprs(columns, {&closed, 1}, query_time_micros),
                     types = ColumnTypes(columns),
                     evaluate](std::span<const ColumnView> views, size_t rows, ColumnWriter& out) {
    Evaluator evaluator(bound);
    Batch input(types);
    for (size_t first = 0; first < rows; first += kBatchRowsMax)
      evaluate(evaluator, input, views, first, std::min(kBatchRowsMax, rows - first), out);
  };
  Call call{{"nested", {fmt::to_string(fmt::underlying(NewColumnId()))}},
            std::make_shared<const ScalarBody>(body)};
  Contains(*closed, [&](const Expr& part) {
    if (const Call* made = part.As<Call>()) {
      call.deterministic &= made->deterministic;
      call.per_row |= made->per_row;
    }
    return false;
  });
  return MakeExpr(std::move(call), inner->type, true, std::move(args));
}

}  // namespace

ExprPtr TryAsCall(const ExprPtr& attempt, int64_t query_time_micros) {
  return AsCall(attempt, {}, {}, TryRows, query_time_micros);
}

ExprPtr LetAsCall(const Expr& let, int64_t query_time_micros) {
  const Column operand = Column::For(*let.args[0]);
  return AsCall(BodyWith(let, operand.Ref()), {operand}, {let.args[0]}, EvaluateRows,
                query_time_micros);
}

}  // namespace headrace::kernel
