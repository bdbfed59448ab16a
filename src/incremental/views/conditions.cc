#include "incremental/views/conditions.h"

#include "incremental/changes/plan_parts.h"
#include "kernel/evaluator.h"
#include "warehouse/quality.h"

namespace headrace::incremental {
namespace {

using kernel::Expr;
using kernel::ExprPtr;
using kernel::RelPtr;
using warehouse::IsGate;
using warehouse::KeptBy;

bool ReadsClock(const Expr& expr) {
  return Contains(expr, [](const Expr& part) { return part.Is(kernel::Op::kQueryTime); });
}

/// `expr`, with the value in place of each part that depends on nothing but the time.
ExprPtr FoldedAt(const ExprPtr& expr, int64_t micros) {
  return Rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (!ReadsClock(*part)) return part;
    const ExprPtr fixed = AtTime(part, micros);
    return IsConstant(*fixed) ? kernel::MakeLiteral(EvaluateConstant(fixed), part->type) : nullptr;
  });
}

RelPtr WithPlainConditions(const RelPtr& plan) {
  RelPtr rel = WithChildren(*plan, WithPlainConditions);
  const auto* filter = rel->As<kernel::Filter>();
  return filter ? MakeFilter(rel->inputs[0], PlainCondition(filter->condition, 0)) : rel;
}

}  // namespace

ExprPtr AtTime(const ExprPtr& expr, int64_t micros) {
  return Rewrite(expr, [&](const ExprPtr& part) {
    return part->Is(kernel::Op::kQueryTime) ? kernel::MakeLiteral(micros, part->type) : nullptr;
  });
}

ExprPtr PlainCondition(const ExprPtr& condition, int64_t micros) {
  return AtTime(IsGate(*condition) ? KeptBy(*condition) : condition, micros);
}

bool DiffersBetween(const ExprPtr& condition, int64_t micros, int64_t other_micros) {
  const ExprPtr kept = IsGate(*condition) ? KeptBy(*condition) : condition;
  return ReadsClock(*kept) && !SameExpr(*FoldedAt(kept, micros), *FoldedAt(kept, other_micros));
}

bool VariesOnlyInFilters(const RelPtr& plan) { return IsRepeatable(*WithPlainConditions(plan)); }

}  // namespace headrace::incremental
