#include "functions/registry.h"

#include <algorithm>
#include <utility>

#include "functions/binding/function.h"
#include "functions/binding/missing.h"
#include "functions/binding/signature.h"
#include "functions/rebinding.h"
#include "kernel/operands.h"

namespace headrace::functions {
namespace {

struct Overload {
  std::string name;
  const Function* function;
  FunctionKind kind;
};

const std::vector<Overload>& SortedOverloads() {
  static const std::vector<Overload> sorted = [] {
    std::vector<Overload> all;
    for (const FunctionGroup* group : FunctionGroups()) {
      for (const Function& function : group->functions) {
        for (const FunctionName& name : NamesIn(function.signature)) {
          all.push_back({Lower(name.called), &function, group->kind});
        }
      }
    }
    std::ranges::stable_sort(all, {}, &Overload::name);
    return all;
  }();
  return sorted;
}

std::span<const Overload> OverloadsOf(Text name) {
  return std::ranges::equal_range(SortedOverloads(), Lower(name), {}, &Overload::name);
}

thread_local Rebinding::Binder rebinder = nullptr;

}  // namespace

Rebinding::Rebinding(Binder binder) : outer_(std::exchange(rebinder, binder)) {}
Rebinding::~Rebinding() { rebinder = outer_; }

std::optional<FunctionKind> FindFunction(std::string_view name) {
  const auto overloads = OverloadsOf(name);
  return overloads.empty() ? std::nullopt : std::optional(overloads[0].kind);
}

BoundCall BindCall(const FunctionCall& source, const Settings& settings) {
  if (const Rebinding::Binder binder = rebinder) {
    const Rebinding plain(nullptr);
    return binder(source, settings);
  }
  Call call(source, settings);
  const auto overloads = OverloadsOf(call.name);
  if (overloads.empty()) {
    if (IsKnownMissing(call.name)) throw Unsupported(fmt::format("the function `{}`", call.name));
    throw Error("UNRESOLVED_ROUTINE", "there is no function `{}`", source.name)
        .Hint(DidYouMean(call.name, FunctionNames()));
  }
  const Overload& best = *std::ranges::max_element(overloads, {}, [&](const Overload& overload) {
    return Signature(overload.function->signature).FitOf(source.args, settings);
  });
  if (source.distinct && best.kind != FunctionKind::kAggregate) {
    throw Error("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX",
                "`{}` does not take DISTINCT", call.name);
  }
  Signature(best.function->signature).Prepare(source.args, call);
  call.never_fails = best.function->never_fails;
  ExprPtr expr = best.function->bind(call);
  call.CheckClauses();
  // AND and OR repeat only tests that may be repeated, and the planners must see their parts.
  if (best.kind == FunctionKind::kScalar && call.name != "and" && call.name != "or") {
    Exprs operands;
    for (const Argument& arg : source.args) operands.push_back(arg.expr);
    expr = kernel::EvaluatingOnce(operands, std::move(expr));
  }
  return {std::move(expr), std::move(call.text), std::move(call.generated)};
}

kernel::ExprPtr Apply(std::string_view name, std::vector<kernel::ExprPtr> args,
                      const Settings& settings) {
  FunctionCall call{std::string(name)};
  for (ExprPtr& arg : args) {
    std::string text = arg->type.ToSql();
    call.args.push_back({std::move(arg), std::move(text)});
  }
  return BindCall(call, settings).expr;
}

std::vector<std::string> FunctionNames() {
  std::vector<std::string> names;
  for (const Overload& overload : SortedOverloads()) {
    if (names.empty() || names.back() != overload.name) names.push_back(overload.name);
  }
  return names;
}

}  // namespace headrace::functions
