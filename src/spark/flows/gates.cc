#include "spark/flows/gates.h"

#include "dataflow/operators/event_times.h"
#include "kernel/evaluator.h"

namespace headrace::spark {
namespace {

using Action = sql::Expectation::Action;

// The metrics: these, and then for each expectation its failures and a row that fails the update.
enum Metric : size_t { kRows, kDropped, kFirstRule };

void ObserveTimes(Work& work, const kernel::RelPtr& rows, const kernel::Expr& observer) {
  const Rows times = work.Of(kernel::MakeProject(rows, observer.args));
  const Answer latest =
      work.Ask(times.sql, {fmt::format("max(unix_micros({}))", times.names()[0])});
  if (!latest.metrics[0]) return;
  kernel::EvaluateConstant(
      WithArgs(observer, {kernel::MakeLiteral(latest.Number(0), TypeId::kTimestamp)}));
}

}  // namespace

Job Gated(Work& work, const Rows& rows, const kernel::ExprPtr& gate, const std::string& judged) {
  Texts items = {judged + " AS is_judged"};
  Job job{"", {"count_if(is_judged)"}};
  if (!gate) return job.sql = Extended(rows.sql, items), job;
  const warehouse::GateRules& rules = warehouse::RulesOf(*gate);
  const Texts args = work.sql.Of(gate->args);
  const size_t count = rules.expectations.size();
  const std::string row =
      RowJson(FieldNames(rules.row), {args.begin() + static_cast<ptrdiff_t>(count), args.end()});
  Texts drops, stops, metrics;
  for (size_t i = 0; i < count; ++i) {
    const std::string fails = fmt::format("fails{}", i);
    const Action action = rules.expectations[i].action;
    items.push_back(
        fmt::format("IF({}, NOT coalesce({}, false), false) AS {}", judged, args[i], fails));
    if (action == Action::kDrop) drops.push_back(fails);
    if (action == Action::kDrop || action == Action::kFail) stops.push_back(fails);
    metrics.push_back(fmt::format("count_if({})", fails));
    metrics.push_back(action == Action::kFail ? fmt::format("min(IF({}, {}, NULL))", fails, row)
                                              : "min(NULL)");
  }
  job.sql = Extended(rows.sql, items);
  job.metrics.push_back(fmt::format("count_if({})", AnySql(drops)));
  job.metrics.insert(job.metrics.end(), metrics.begin(), metrics.end());
  return job.Where("NOT " + AnySql(stops));
}

int64_t Tally(Work& work, const kernel::ExprPtr& gate, const Answer& answer) {
  if (!gate) return answer.Number(kRows);
  const warehouse::GateRules& rules = warehouse::RulesOf(*gate);
  warehouse::Verdicts verdicts{answer.Number(kRows), answer.Number(kDropped)};
  for (size_t i = 0; i < rules.expectations.size(); ++i) {
    verdicts.failed.push_back(answer.Number(kFirstRule + 2 * i));
    const std::optional<std::string>& row = answer.metrics[kFirstRule + 2 * i + 1];
    if (row && !verdicts.violation) verdicts.violation = {i, *row};
  }
  work.run.flow.quality.Tally(rules, verdicts);
  return verdicts.rows - verdicts.dropped;
}

void Observe(Work& work, const kernel::Rel& plan) {
  std::set<const kernel::Rel*> seen;
  ForEachRel(plan, [&](const kernel::Rel& rel) {
    const auto* filter = rel.As<kernel::Filter>();
    if (!filter || !seen.insert(&rel).second) return;
    const kernel::ExprPtr& condition = filter->condition;
    if (dataflow::EventTimes::IsObserver(*condition)) ObserveTimes(work, rel.inputs[0], *condition);
    if (!warehouse::IsGate(*condition)) return;
    const Job job = Gated(work, work.Of(rel.inputs[0]), condition);
    Tally(work, condition, work.Ask(job.sql, job.metrics));
  });
}

}  // namespace headrace::spark
