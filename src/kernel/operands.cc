#include "kernel/operands.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "kernel/evaluator.h"

namespace headrace::kernel {
namespace {

/// Repeating an operand doubles it at each level of `nullif(nullif(...))`, up to this size.
constexpr int kRepeatedNodesMax = 256;

bool IsVolatileCall(const Expr& expr) {
  const Call* call = expr.As<Call>();
  return call && (!call->deterministic || call->per_row);
}

/// Null unless `expr` is a constant that does not fail.
ExprPtr AsLiteral(const ExprPtr& expr) {
  if (!IsConstant(*expr)) return nullptr;
  try {
    return MakeExpr(Literal{EvaluateConstant(expr)}, expr->type, expr->nullable);
  } catch (const Error&) {
    return nullptr;
  }
}

ExprPtr Replaced(const ExprPtr& whole, const ExprPtr& part, const ExprPtr& replacement) {
  return Rewrite(whole,
                 [&](const ExprPtr& found) { return found == part ? replacement : nullptr; });
}

}  // namespace

bool IsVolatile(const Expr& expr) { return Contains(expr, IsVolatileCall); }

bool MayRepeat(const Expr& operand) {
  int nodes = 0;
  return !Contains(operand, [&](const Expr& part) {
    return ++nodes > kRepeatedNodesMax || part.As<Subquery>() || IsVolatileCall(part);
  });
}

ExprPtr MakeLet(const ExprPtr& operand, const ExprPtr& whole) {
  if (const ExprPtr literal = AsLiteral(operand)) return Replaced(whole, operand, literal);
  size_t level = 0;
  Rewrite(whole, [&](const ExprPtr& part) {
    if (part == operand) return part;
    if (const Let* inner = part->As<Let>()) level = std::max(level, inner->level + 1);
    return ExprPtr();
  });
  const ExprPtr mention = MakeExpr(Operand{level}, operand->type, operand->nullable);
  return MakeExpr(Let{level}, whole->type, whole->nullable,
                  {operand, Replaced(whole, operand, mention)});
}

ExprPtr EvaluatingOnce(std::span<const ExprPtr> operands, ExprPtr whole) {
  std::unordered_map<const Expr*, int> extra_mentions;
  for (const ExprPtr& operand : operands) {
    if (operand && !MayRepeat(*operand)) --extra_mentions[operand.get()];
  }
  if (extra_mentions.empty()) return whole;
  Rewrite(whole, [&](const ExprPtr& part) {
    const auto found = extra_mentions.find(part.get());
    if (found == extra_mentions.end()) return ExprPtr();
    ++found->second;
    return part;
  });
  for (const ExprPtr& operand : operands) {
    const auto found = extra_mentions.find(operand.get());
    if (found != extra_mentions.end() && std::exchange(found->second, 0) > 0)
      whole = MakeLet(operand, whole);
  }
  return whole;
}

ExprPtr BodyWith(const Expr& let, const ExprPtr& value) {
  const size_t level = let.As<Let>()->level;
  const std::function<ExprPtr(const ExprPtr&)> replace = [&](const ExprPtr& part) -> ExprPtr {
    if (const Let* inner = part->As<Let>(); inner && inner->level == level)
      return WithArgs(*part, {Rewrite(part->args[0], replace), part->args[1]});
    const Operand* mention = part->As<Operand>();
    if (!mention || mention->level != level) return nullptr;
    return MakeExpr(value->node, part->type, part->nullable, value->args);
  };
  return Rewrite(let.args[1], replace);
}

}  // namespace headrace::kernel
