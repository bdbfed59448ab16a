#include "spark/sql/calls.h"

#include <algorithm>

#include "dataflow/operators/stage_logic.h"
#include "functions/cast.h"
#include "functions/rebinding.h"
#include "kernel/rel.h"
#include "plan/draft.h"
#include "spark/sql/syntax.h"

namespace headrace::spark {
namespace {

using functions::FunctionCall;
using functions::FunctionKind;
using kernel::Column;
using kernel::Expr;
using kernel::ExprPtr;

/// These bind to the kernel's own forms and to casts, which the printer knows, and into which the
/// planners of joins and of views must see.
constexpr std::string_view kPlain[] = {
    "!",      "!=",       "<",          "<=",         "<=>",     "<>",    "=",
    "==",     ">",        ">=",         "and",        "between", "count", "coalesce",
    "if",     "ifnull",   "iff",        "in",         "isnull",  "not",   "isnotnull",
    "nvl",    "nvl2",     "nullif",     "nullifzero", "or",      "when",  "named_struct",
    "struct", "count_if", "equal_null", "zeroifnull", "case"};

thread_local int lambda_depth = 0;

ExprPtr Spelled(const std::string& name, Spelling spelling, const Expr& like,
                std::vector<ExprPtr> args) {
  kernel::CallKey key{name, {spelling.print(Numbered("#", args.size()))}};
  if (const auto& settings = spelling.settings)
    key.parameters.insert(key.parameters.end(),
                          {fmt::to_string(settings->ansi), settings->zone.name()});
  auto body = std::make_shared<const kernel::ScalarBody>(std::move(spelling));
  return MakeExpr(kernel::Call{std::move(key), std::move(body), !plan::DependsOnChance(like)},
                  like.type, like.nullable, std::move(args));
}

/// Binds `lambda` again, for Spark, to parameters of the given types.
ExprPtr SpelledLambda(const functions::Lambda& lambda, const std::vector<Column>& parameters) {
  const Texts names = Numbered(fmt::format("v{}_", ++lambda_depth), parameters.size());
  const std::shared_ptr<void> leaving(nullptr, [](void*) { --lambda_depth; });
  const functions::Rebinding rebinding(BindForSpark);
  const ExprPtr body = Rewrite(lambda.bind(RefsOf(parameters)).expr, [&](const ExprPtr& part) {
    const auto* column = part->As<kernel::ColumnRef>();
    const auto at =
        column ? std::ranges::find(parameters, column->id, &Column::id) : parameters.end();
    if (at == parameters.end()) return ExprPtr();
    const std::string name = names[at - parameters.begin()];
    return Spelled("variable", {[name](const Texts&) { return name; }}, *part, {});
  });
  const auto print = [names](const Texts& args) {
    // Spark's grammar has no brackets around a lone parameter.
    return fmt::format("{} -> {}", names.size() == 1 ? names[0] : "(" + List(names) + ")", args[0]);
  };
  return Spelled("lambda", {print}, *body, {body});
}

ExprPtr AggregateOf(std::string name, const FunctionCall& call, const DataType& type, bool nullable,
                    std::vector<ExprPtr> args) {
  // Views and streams know how to keep these up, and Headrace means the same by them.
  const bool is_common = name == "count" || name == "min" || name == "max" ||
                         (name == "sum" && !args[0]->type.Is(TypeId::kString) && !call.distinct);
  if (!is_common) name.insert(0, dataflow::kRemoteAggregate);
  kernel::Aggregate aggregate{std::move(name), call.distinct};
  for (const auto& [key, order] : call.within_group) {
    aggregate.order.push_back(order);
    args.push_back(key.expr);
  }
  return MakeExpr(std::move(aggregate), type, nullable, std::move(args));
}

ExprPtr SpelledAggregate(const std::string& name, const FunctionCall& call, const Expr& bound,
                         std::vector<ExprPtr> args, const Settings& settings) {
  if (call.ignore_nulls && args.size() == 1 && !name.starts_with("collect") && name != "array_agg")
    args.push_back(kernel::MakeLiteral(true, TypeId::kBoolean));
  if (call.respect_nulls && (name.starts_with("collect") || name == "array_agg"))
    throw NotOnSpark(fmt::format("{} with RESPECT NULLS", name));
  if ((name != "avg" && name != "mean") || !bound.type.Is(TypeId::kDouble))
    return AggregateOf(name, call, bound.type, bound.nullable, std::move(args));
  // As a sum and a count, a mean can be kept up without its rows.
  const ExprPtr value = Cast(args[0], TypeId::kDouble, functions::CastMode::kExplicit, settings);
  const auto divide = [](const Texts& parts) { return fmt::format("try_divide({})", List(parts)); };
  return Spelled(name, {divide}, bound,
                 {AggregateOf("sum", call, TypeId::kDouble, true, {value}),
                  AggregateOf("count", call, TypeId::kLong, false, {value})});
}

}  // namespace

void Spelling::operator()(std::span<const kernel::ColumnView>, size_t,
                          kernel::ColumnWriter&) const {
  throw NotOnSpark("a function of a lambda's parameter, where a constant is needed,");
}

const Spelling* SpellingOf(const Expr& expr) {
  const auto* call = expr.As<kernel::Call>();
  return call && call->body ? call->body->target<Spelling>() : nullptr;
}

bool IsFoldable(const Expr& expr) {
  return !Contains(expr, [](const Expr& part) {
    if (const auto* call = part.As<kernel::Call>())
      return !call->deterministic || call->per_row || SpellingOf(part);
    return part.As<kernel::ColumnRef>() || part.As<kernel::Aggregate>() ||
           part.As<kernel::Window>() || part.As<kernel::Subquery>() || part.As<kernel::Operand>();
  });
}

functions::BoundCall BindForSpark(const FunctionCall& call, const Settings& settings) {
  // Only binding a lambda tells the types of its parameters.
  FunctionCall watched = call;
  std::vector<std::vector<Column>> parameters(call.args.size());
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (!call.args[i].lambda) continue;
    watched.args[i].lambda->bind = [&, i](std::span<const ExprPtr> given) {
      parameters[i].clear();
      for (const ExprPtr& parameter : given) parameters[i].push_back(Column::For(*parameter));
      parameters[i].resize(call.args[i].lambda->parameter_count);
      return call.args[i].lambda->bind(given);
    };
  }
  functions::BoundCall bound = BindCall(watched, settings);
  const std::string name = Lower(call.name);
  const FunctionKind kind = *functions::FindFunction(name);
  if (IsFoldable(*bound.expr) || kind == FunctionKind::kWindow || std::ranges::count(kPlain, name))
    return bound;

  CheckSparkHas(name);
  std::vector<ExprPtr> args;
  for (const functions::Argument& arg : call.args)
    args.push_back(arg.lambda ? SpelledLambda(*arg.lambda, parameters[args.size()]) : arg.expr);
  if (kind == FunctionKind::kAggregate) {
    bound.expr = SpelledAggregate(name, call, *bound.expr, std::move(args), settings);
    return bound;
  }
  // The resolver's own arithmetic on times knows no settings.
  const bool is_index = (name == "+" || name == "-") && call.args[0].text == "BIGINT";
  const auto print = [syntax = SyntaxOf(call, bound), type = bound.expr->type](const Texts& parts) {
    return CastSql(syntax(parts), type);
  };
  bound.expr = Spelled(name, {print, is_index ? std::nullopt : std::optional(settings)},
                       *bound.expr, std::move(args));
  return bound;
}

}  // namespace headrace::spark
