#include <algorithm>

#include "functions/binding/function.h"

// Spark skips the right side of AND and OR once the left decides, and queries count on that:
// `n <> 0 AND total / n > 1`. The kernel may evaluate both. So a right side that such a test may be
// guarding goes inside a CASE that repeats the tests before it.
namespace headrace::functions {
namespace {

using kernel::Expr;

/// Keeps the repeated tests from growing with the square of a long chain.
constexpr size_t kGuardsMax = 16;

bool FailsOnCommonValues(const Expr& expr) {
  static constexpr Text kNames[] = {"/",       "%",           "div",        "mod",
                                    "pmod",    "[]",          "elt",        "element_at",
                                    "to_date", "raise_error", "assert_true"};
  static constexpr Text kFamilies[] = {"to_timestamp", "make_", "parse_"};
  const auto* call = expr.As<kernel::Call>();
  if (!call) return false;
  const std::string& name = call->key.name;
  if (name == "cast") return call->key.parameters[0] == "ansi";
  return std::ranges::count(kNames, name) > 0 ||
         std::ranges::any_of(kFamilies, [&](Text family) { return name.starts_with(family); });
}

bool ReadsColumns(const ExprPtr& expr) { return !kernel::IsConstant(*expr); }

bool NeedsGuard(const ExprPtr& test) {
  const bool may_be_join_key =
      test->Is(Op::kEqual) && std::ranges::all_of(test->args, ReadsColumns);
  return !may_be_join_key && ReadsColumns(test) && kernel::Contains(*test, FailsOnCommonValues);
}

bool IsRepeatable(const Expr& test) {
  return !kernel::Contains(test, [](const Expr& part) {
    const auto* call = part.As<kernel::Call>();
    return (call && !call->deterministic) || part.As<kernel::Subquery>();
  });
}

/// Adds a `WHEN test decides THEN decided` for each test under `op`.
void AddGuards(const ExprPtr& test, Op op, const ExprPtr& decided, Exprs& branches) {
  if (test->Is(op)) {
    for (const ExprPtr& arg : test->args) AddGuards(arg, op, decided, branches);
  } else if (test->Is(Op::kCase) && test->args[1] == decided) {
    AddGuards(test->args.back(), op, decided, branches);
  } else if (IsRepeatable(*test)) {
    branches.insert(branches.end(), {Test(Op::kNullSafeEqual, {test, decided}), decided});
  }
}

std::string PrintBalanced(std::span<const Argument> tests, Text word) {
  if (tests.size() == 1) return tests[0].text;
  const size_t left = (tests.size() + 1) / 2;
  return fmt::format("({} {} {})", PrintBalanced(tests.first(left), word), word,
                     PrintBalanced(tests.subspan(left), word));
}

template <Op op>
ExprPtr Connective(Call& call) {
  // Its address marks the CASEs made here.
  static const ExprPtr decided = kernel::MakeLiteral(op == Op::kOr, TypeId::kBoolean);
  Exprs tests;
  Exprs guards;
  call.text = PrintBalanced(call.given, Upper(call.name));
  for (const ExprPtr& test : call.args) {
    tests.push_back(test);
    if (!guards.empty() && guards.size() <= 2 * kGuardsMax && NeedsGuard(test)) {
      Exprs branches = guards;
      branches.push_back(test);
      tests.back() =
          kernel::MakeExpr(Op::kCase, TypeId::kBoolean, test->nullable, std::move(branches));
    }
    if (tests.size() < call.args.size()) AddGuards(test, op, decided, guards);
  }
  return kernel::MakeTest(op, std::move(tests));
}

ExprPtr Not(Call& call) {
  call.text = "(NOT " + call.given[0].text + ")";
  return Test(Op::kNot, {call.args[0]});
}

constexpr Function kFunctions[] = {
    {"and(a BOOLEAN, b BOOLEAN...)", "Whether all hold.", Connective<Op::kAnd>},
    {"or(a BOOLEAN, b BOOLEAN...)", "Whether any holds.", Connective<Op::kOr>},
    {"not !(a BOOLEAN)", "The opposite.", Not},
};

}  // namespace

extern constexpr FunctionGroup kLogic = {"Conditions", kFunctions};

}  // namespace headrace::functions
