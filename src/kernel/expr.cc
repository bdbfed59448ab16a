#include "kernel/expr.h"

#include <algorithm>
#include <atomic>

#include "base/overloaded.h"

namespace headrace::kernel {
namespace {

bool SameNode(const Expr::Node& a, const Expr::Node& b) {
  return std::visit(
      Overloaded{[](const ColumnRef& x, const ColumnRef& y) { return x.id == y.id; },
                 [](const Literal& x, const Literal& y) { return x.value == y.value; },
                 [](const Call& x, const Call& y) {
                   return x.body == y.body || (x.deterministic && x.key == y.key);
                 },
                 [](const Native& x, const Native& y) { return x.name == y.name; },
                 [](const Op& x, const Op& y) { return x == y; },
                 [](const GetField& x, const GetField& y) { return x.index == y.index; },
                 [](const Aggregate& x, const Aggregate& y) { return x == y; },
                 [](const Window& x, const Window& y) { return x == y; },
                 [](const Subquery& x, const Subquery& y) {
                   return x.kind == y.kind && x.query == y.query;
                 },
                 [](const Let& x, const Let& y) { return x.level == y.level; },
                 [](const Operand& x, const Operand& y) { return x.level == y.level; },
                 [](const auto&, const auto&) { return false; }},
      a, b);
}

}  // namespace

ColumnId NewColumnId() {
  static std::atomic<uint64_t> last = 0;
  return ColumnId{++last};
}

ExprPtr MakeExpr(Expr::Node node, DataType type, bool nullable, std::vector<ExprPtr> args) {
  return std::make_shared<const Expr>(
      Expr{std::move(node), std::move(type), nullable, std::move(args)});
}

ExprPtr MakeLiteral(Value value, DataType type) {
  const bool nullable = value.is_null();
  return MakeExpr(Literal{std::move(value)}, std::move(type), nullable);
}

ExprPtr MakeCall(CallKey key, ScalarBody body, DataType type, bool nullable,
                 std::vector<ExprPtr> args) {
  return MakeExpr(Call{std::move(key), std::make_shared<const ScalarBody>(std::move(body))},
                  std::move(type), nullable, std::move(args));
}

ExprPtr MakeTest(Op op, std::vector<ExprPtr> args) {
  const bool total = op == Op::kIsNull || op == Op::kIsNotNull || op == Op::kNullSafeEqual;
  const bool nullable = !total && std::ranges::any_of(args, &Expr::nullable);
  return MakeExpr(op, TypeId::kBoolean, nullable, std::move(args));
}

ExprPtr MakeGetField(ExprPtr value, size_t index) {
  const Field field = value->type.fields().at(index);
  const bool nullable = value->nullable || field.nullable;
  return MakeExpr(GetField{index}, field.type, nullable, {std::move(value)});
}

ExprPtr WithArgs(const Expr& expr, std::vector<ExprPtr> args) {
  return MakeExpr(expr.node, expr.type, expr.nullable, std::move(args));
}

bool Contains(const Expr& expr, const std::function<bool(const Expr&)>& test) {
  return test(expr) ||
         std::ranges::any_of(expr.args, [&](const ExprPtr& arg) { return Contains(*arg, test); });
}

ExprPtr Rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace) {
  if (ExprPtr replaced = replace(expr)) return replaced;
  std::vector<ExprPtr> args;
  for (const ExprPtr& arg : expr->args) args.push_back(Rewrite(arg, replace));
  return args == expr->args ? expr : WithArgs(*expr, std::move(args));
}

bool SameExpr(const Expr& a, const Expr& b) {
  if (&a == &b) return true;
  return SameNode(a.node, b.node) && SameShape(a.type, b.type) &&
         std::ranges::equal(a.args, b.args,
                            [](const ExprPtr& x, const ExprPtr& y) { return SameExpr(*x, *y); });
}

bool IsConstant(const Expr& expr) {
  return !Contains(expr, [](const Expr& part) {
    if (const Call* call = part.As<Call>()) return !call->deterministic || call->per_row;
    return part.As<ColumnRef>() || part.As<Aggregate>() || part.As<Window>() ||
           part.As<Subquery>() || part.As<Operand>() || part.Is(Op::kQueryTime);
  });
}

}  // namespace headrace::kernel
