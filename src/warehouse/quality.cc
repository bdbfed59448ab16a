#include "warehouse/quality.h"

#include <algorithm>
#include <set>

#include "warehouse/write_rules.h"

namespace headrace::warehouse {

using Action = sql::Expectation::Action;

struct Quality::Judgement {
  void operator()(std::span<const kernel::ColumnView> columns, size_t rows,
                  kernel::ColumnWriter& keep) const {
    quality->Judge(rules, columns, rows, keep);
  }

  Quality* quality;
  GateRules rules;
};

bool IsGate(const kernel::Expr& expr) {
  const auto* call = expr.As<kernel::Call>();
  return call && call->body->target<Quality::Judgement>();
}

const GateRules& RulesOf(const kernel::Expr& gate) {
  return gate.As<kernel::Call>()->body->target<Quality::Judgement>()->rules;
}

kernel::ExprPtr KeptBy(const kernel::Expr& gate) {
  const GateRules& rules = RulesOf(gate);
  kernel::ExprPtr kept = kernel::MakeLiteral(true, TypeId::kBoolean);
  for (size_t i = 0; i < rules.expectations.size(); ++i) {
    if (rules.expectations[i].action == Action::kDrop)
      kept = MakeTest(kernel::Op::kAnd, {kept, gate.args[i]});
  }
  return kept;
}

kernel::ExprPtr OnlyWhere(const kernel::ExprPtr& judged, const kernel::ExprPtr& condition) {
  if (!judged) return condition;
  return MakeExpr(kernel::Op::kCase, TypeId::kBoolean, condition->nullable,
                  {judged, condition, kernel::MakeLiteral(true, TypeId::kBoolean)});
}

kernel::ExprPtr Quality::Gate(const std::string& dataset,
                              const std::vector<sql::Expectation>& expectations,
                              const plan::ResolvedQuery& input, plan::Environment& environment) {
  const auto first = std::ranges::find(counts_.rules, dataset, &QualityCounts::Rule::dataset);
  const bool is_new = first == counts_.rules.end();
  GateRules rules{expectations, static_cast<size_t>(first - counts_.rules.begin())};
  std::set<std::string, LessIgnoreCase> names;
  std::vector<kernel::ExprPtr> args;
  kernel::CallKey key{"expect"};
  for (const sql::Expectation& rule : expectations) {
    if (!names.insert(rule.name).second) {
      throw Error("DUPLICATE_EXPECTATION_NAME", "{} has two expectations called `{}`", dataset,
                  rule.name)
          .At(rule.place);
    }
    try {
      args.push_back(
          plan::ResolveCondition(*rule.predicate.expr, input, environment, {"an expectation"}));
    } catch (Error& error) {
      throw error.At(rule.place);
    }
    if (is_new) counts_.rules.push_back({dataset, rule.name});
    if (rule.action == Action::kFail) rules.row = input.schema;
    key.digest += fmt::format("[{:?},{}]", rule.name, static_cast<int>(rule.action));
  }
  for (size_t i = 0; i < rules.row.size(); ++i) args.push_back(input.rel->output[i].Ref());
  auto body = std::make_shared<const kernel::ScalarBody>(Judgement{this, std::move(rules)});
  return MakeExpr(kernel::Call{key, std::move(body), /*deterministic=*/false}, TypeId::kBoolean,
                  false, std::move(args));
}

void Quality::Judge(const GateRules& rules, std::span<const kernel::ColumnView> columns,
                    size_t rows, kernel::ColumnWriter& keep) {
  const size_t count = rules.expectations.size();
  std::vector<int64_t> failed(count);
  std::vector<char> dropped(rows);
  std::pair<size_t, size_t> violation{rows, count};  // The first row, and its first rule.
  for (size_t rule = 0; rule < count; ++rule) {
    const kernel::ColumnView& verdicts = columns[rule];
    const Action action = rules.expectations[rule].action;
    for (size_t row = 0; row < rows; ++row) {
      if (!verdicts.IsNull(row) && verdicts.Get<bool>(row)) continue;
      ++failed[rule];
      if (action == Action::kDrop) dropped[row] = 1;
      if (action == Action::kFail) violation = std::min(violation, {row, rule});
    }
  }
  for (size_t row = 0; row < rows; ++row) keep.Set(row, dropped[row] == 0);

  Verdicts verdicts{static_cast<int64_t>(rows), std::ranges::count(dropped, 1), std::move(failed)};
  if (const auto [row, rule] = violation; row < rows)
    verdicts.violation = {rule, RowText(rules.row, columns.subspan(count), row)};
  Tally(rules, verdicts);
}

void Quality::Tally(const GateRules& rules, const Verdicts& verdicts) {
  const std::lock_guard lock(mutex_);
  counts_.dropped += verdicts.dropped;
  for (size_t rule = 0; rule < verdicts.failed.size(); ++rule) {
    counts_.rules[rules.first + rule].passed += verdicts.rows - verdicts.failed[rule];
    counts_.rules[rules.first + rule].failed += verdicts.failed[rule];
  }
  if (!verdicts.violation) return;
  const sql::Expectation& rule = rules.expectations[verdicts.violation->first];
  throw Error(kExpectationViolation, "flow {} fails the expectation `{}` ({}) on the row {}", flow_,
              rule.name, rule.predicate.text, verdicts.violation->second)
      .At(rule.place);
}

int64_t Quality::dropped() const {
  const std::lock_guard lock(mutex_);
  return counts_.dropped;
}

QualityCounts Quality::Take() {
  const std::lock_guard lock(mutex_);
  QualityCounts counts = counts_;
  counts_.dropped = 0;
  for (QualityCounts::Rule& rule : counts_.rules) rule.passed = rule.failed = 0;
  return counts;
}

}  // namespace headrace::warehouse
