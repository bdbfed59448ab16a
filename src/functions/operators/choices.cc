#include <algorithm>
#include <cmath>

#include "functions/binding/function.h"

namespace headrace::functions {
namespace {

using enum TypeId;

ExprPtr When(Call& call) {
  Exprs& args = call.args;
  Exprs results;
  call.text = "CASE";
  for (size_t i = 0; i + 1 < args.size(); i += 2) {
    if (!call.type(i).Is(kBoolean)) throw call.WrongType(i, "BOOLEAN");
    call.text += fmt::format(" WHEN {} THEN {}", call.given[i].text, call.given[i + 1].text);
    results.push_back(args[i + 1]);
  }
  call.text += args.size() % 2 ? " ELSE " + call.given.back().text + " END" : " END";
  if (args.size() % 2 == 0) args.push_back(NullOf(kVoid));
  results.push_back(args.back());
  const DataType type = call.Unify(results);
  for (size_t i = 0; i < results.size(); ++i)
    args[std::min(2 * i + 1, args.size() - 1)] = results[i];
  return kernel::MakeExpr(Op::kCase, type, AnyNullable(results), args);
}

ExprPtr WhenEqual(Call& call) {
  constexpr size_t kRepeatedTextBytesMax = 10'000;
  Argument subject = call.given[0];
  subject.text = Excerpt(subject.text, kRepeatedTextBytesMax);
  FunctionCall when{"when", {call.given.begin() + 1, call.given.end()}};
  for (size_t i = 0; i + 1 < when.args.size(); i += 2) {
    BoundCall test = BindCall({"=", {subject, when.args[i]}}, call.settings);
    when.args[i] = {std::move(test.expr), std::move(test.text)};
  }
  BoundCall bound = BindCall(when, call.settings);
  call.text = std::move(bound.text);
  return bound.expr;
}

ExprPtr Choose(Call& call) {
  call.text = "(" + call.text + ")";
  call.Unify(std::span(call.args).subspan(1));
  return If(call.args[0], call.args[1], call.args[2]);
}

ExprPtr Coalesce(Call& call) {
  const DataType type = call.Unify(call.args);
  if (call.args.size() == 1) return call.args[0];
  return kernel::MakeExpr(Op::kCoalesce, type,
                          std::ranges::all_of(call.args, &kernel::Expr::nullable), call.args);
}

ExprPtr NullIf(Call& call) {
  const ExprPtr& value = call.args[0];
  const ExprPtr other = call.args.size() > 1 ? call.args[1] : IntLiteral(0);
  return If(call.Apply("=", {value, other}), NullOf(value->type), value);
}

ExprPtr NanValue(Call& call) {
  call.Unify(call.args);
  return If(call.Apply("isnan", {call.args[0]}), call.args[1], call.args[0]);
}

template <int sign>
ExprPtr Extreme(Call& call) {
  const auto is_string = [](const ExprPtr& arg) { return arg->type.Is(kString); };
  const bool has_string = std::ranges::any_of(call.args, is_string);
  for (const ExprPtr& arg : call.args) {
    if (has_string && !is_string(arg) && !arg->type.Is(kVoid)) {
      throw call.Mismatch("DATA_DIFF_TYPES", "a STRING does not mix with " + arg->type.ToSql());
    }
  }
  const DataType type = call.Unify(call.args);
  call.CheckOrderable(type);
  const ExprPtr best = call.Map(type, [](Row& row) {
    Cell found = row.arg(0);
    for (size_t i = 1; i < row.args.size(); ++i) {
      const Cell cell = row.arg(i);
      if (found.null() || (!cell.null() && sign * CompareCells(cell, found) > 0)) found = cell;
    }
    return found;
  });
  return WithNullable(best, std::ranges::all_of(call.args, &kernel::Expr::nullable));
}

constexpr Function kFunctions[] = {
    {"when(condition ANY, result ANY, [more ANY...])",
     "CASE: the result after the first true condition, else an odd last argument.", When},
    {"case(value ANY, candidate ANY, result ANY, [more ANY...])",
     "CASE x: the result after the first candidate that equals the value, else an odd last "
     "argument.",
     WhenEqual},
    {"IF iff(condition BOOLEAN!, then ANY, otherwise ANY)",
     "`then` if the condition is true, else `otherwise`.", Choose},
    {"coalesce(values ANY...)", "The first value that is not NULL.", Coalesce},
    {"nvl ifnull(value ANY, fallback ANY)", "The value, or the fallback if it is NULL.", Coalesce},
    {"nvl2(value ANY, then ANY, otherwise ANY)", "`then` unless the value is NULL.",
     [](Call& call) {
       return call.Apply("if", {Test(Op::kIsNotNull, {call.args[0]}), call.args[1], call.args[2]});
     }},
    {"nullif(value ANY, other ANY)", "The value, or NULL if it equals the other.", NullIf},
    {"nullifzero(value ANY)", "The value, or NULL if it is 0.", NullIf},
    {"zeroifnull(value ANY)", "The value, or 0 if it is NULL.",
     [](Call& call) { return call.Apply("coalesce", {call.args[0], IntLiteral(0)}); }},
    {"isnan(x DOUBLE|FLOAT) -> BOOLEAN", "Whether `x` is NaN; false for NULL.",
     [](Call& call) {
       return WithNullable(call.Map([](std::optional<double> x) { return x && std::isnan(*x); }),
                           false);
     }},
    {"nanvl(x DOUBLE|FLOAT, fallback DOUBLE|FLOAT)", "`x`, or the fallback if it is NaN.",
     NanValue},
    {"greatest(a ANY, others ANY...)", "The greatest value that is not NULL.", Extreme<1>},
    {"least(a ANY, others ANY...)", "The least value that is not NULL.", Extreme<-1>},
};

}  // namespace

extern constexpr FunctionGroup kChoices = {"Conditions", kFunctions};

}  // namespace headrace::functions
