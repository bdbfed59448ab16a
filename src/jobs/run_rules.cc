#include "jobs/run_rules.h"

#include <algorithm>

#include "types/number_text.h"

namespace headrace::jobs {
namespace {

double NumberIn(const std::string& text) {
  if (const auto number = ParseDouble(Trim(text))) return *number;
  throw Error("INVALID_PARAMETER_VALUE", "a condition compares '{}', which is no number",
              Excerpt(text));
}

}  // namespace

State NextState(const Task& task, const JobRun& run) {
  using enum State;
  size_t failed = 0, excluded = 0;
  bool is_barred = false;  // By a condition's other outcome, or by a disabled task.
  for (const auto& [key, outcome] : task.depends_on) {
    const TaskRun& earlier = run.tasks.at(key);
    if (earlier.state == kPending || earlier.state == kRunning) return kPending;
    const bool bars =
        earlier.state == kDisabled || (!outcome.empty() && earlier.state != kSkipped &&
                                       !IsFailure(earlier.state) && earlier.message != outcome);
    is_barred |= bars;
    excluded += bars || earlier.state == kExcluded;
    failed += IsFailure(earlier.state);
  }
  const size_t count = task.depends_on.size();
  if (task.is_disabled) return kDisabled;
  if (count > 0 && excluded == count) return kExcluded;
  const State start = run.only.empty() || run.only.contains(task.key) ? kRunning : kSkipped;
  if (count == 0) return start;
  switch (task.run_if) {
    case RunIf::kAllSuccess:
      return failed > 0 ? kUpstreamFailed : is_barred ? kExcluded : start;
    case RunIf::kNoneFailed:
      return failed > 0 ? kUpstreamFailed : start;
    case RunIf::kAtLeastOneSuccess:
      return failed == count ? kUpstreamFailed : start;
    case RunIf::kAtLeastOneFailed:
      return failed > 0 ? start : kExcluded;
    case RunIf::kAllFailed:
      return failed == count ? start : kExcluded;
    case RunIf::kAllDone:
      break;
  }
  return start;
}

State Verdict(const Job& job, const JobRun& run) {
  // A task that was left out of the run does not make up for one before it.
  std::set<std::string> inner;
  for (const Task& task : job.tasks) {
    const State state = run.tasks.at(task.key).state;
    if (state != State::kDisabled && state != State::kSkipped)
      inner.insert(task.upstream.begin(), task.upstream.end());
  }
  State verdict = State::kSucceeded;
  for (const Task& task : job.tasks) {
    if (!IsFailure(run.tasks.at(task.key).state)) continue;
    if (!inner.contains(task.key)) return State::kFailed;
    verdict = State::kSucceededWithFailures;
  }
  return verdict;
}

void ResetForRepair(const Job& job, JobRun& run) {
  std::erase_if(run.tasks, [&](const auto& entry) { return !job.Find(entry.first); });
  for (const Task& task : job.tasks) {
    TaskRun& own = run.tasks[task.key];
    const bool follows = std::ranges::any_of(task.depends_on, [&](const auto& earlier) {
      return run.tasks.at(earlier.task).state == State::kPending;
    });
    if (follows || IsFailure(own.state)) own = {.attempts = own.attempts};
  }
}

bool Holds(const std::string& left, const std::string& comparison, const std::string& right) {
  if (comparison == "EQUAL_TO") return left == right;
  if (comparison == "NOT_EQUAL") return left != right;
  const double a = NumberIn(left), b = NumberIn(right);
  if (a == b) return comparison.ends_with("_OR_EQUAL");
  return comparison.starts_with("LESS") ? a < b : a > b;
}

}  // namespace headrace::jobs
