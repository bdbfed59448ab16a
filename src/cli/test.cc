#include "cli/test.h"

#include "base/cancel.h"
#include "base/counts.h"
#include "cli/interrupt.h"
#include "cli/run.h"
#include "cli/terminal.h"
#include "cli/testing/driver.h"
#include "cli/testing/test_files.h"

namespace headrace::cli {
namespace {

using Clock = std::chrono::steady_clock;

struct Case {
  const TestFile& file;
  const Setting& test;
  RunArguments arguments;
};

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// The program that has Python takes over now, if it must, before anything is done or read.
void BecomeAbleToRun(const CommonArguments& common, const RunArguments& arguments) {
  for (const std::string& source : pipeline::LoadProject(arguments.project).sources) {
    if (!Lower(source).ends_with(".sql")) common.Python();
  }
}

/// What is wrong after one step.
std::vector<std::string> Play(Rehearsal& rehearsal, const Setting& test, const Setting& step) {
  rehearsal.Prepare(step);
  std::vector<std::string> errors;
  for (const Error& error : rehearsal.Run(test["datasets"])) errors.push_back(error.ToString());
  const Setting& wanted = step["error"];
  if (!wanted && !errors.empty()) return errors;
  if (wanted && JoinText(errors, "\n").find(wanted.Text()) == std::string::npos) {
    errors.insert(errors.begin(), fmt::format("{}: the update did not fail with {}",
                                              wanted.place.ToString(), wanted.text));
    return errors;
  }
  return rehearsal.Differences(step);
}

std::vector<std::string> FailuresOf(const CommonArguments& common, const Case& each,
                                    const std::stop_token& stop) {
  std::vector<std::string> failures;
  std::optional<Rehearsal> rehearsal;
  try {
    rehearsal.emplace(common, each.arguments, each.file.folder, stop);
    rehearsal->PutSecrets(each.file.content["secrets"]);
    for (const Setting& step : StepsOf(each.test)) rehearsal->Foresee(step);
    for (const Setting& step : StepsOf(each.test)) {
      if (failures.empty()) failures = Play(*rehearsal, each.test, step);
    }
  } catch (...) {
    failures.push_back(CurrentError().ToString());
  }
  if (failures.empty() || !rehearsal) return failures;
  for (const std::string& warning : rehearsal->warnings())
    failures.push_back("warning: " + warning);
  return failures;
}

int RunCases(const CommonArguments& common, const std::vector<Case>& cases) {
  const Clock::time_point start = Clock::now();
  const Interrupt interrupt;
  int64_t failed = 0;
  for (const Case& each : cases) {
    const Clock::time_point started = Clock::now();
    const std::vector<std::string> failures = FailuresOf(common, each, interrupt.token());
    ThrowIfCanceled(interrupt.token());
    failed += !failures.empty();
    fmt::print("{}  {}: {} ({:.2f} s)\n", failures.empty() ? "ok    " : "FAILED",
               Printable(each.file.path), Printable(each.test["name"].text), SecondsSince(started));
    for (const std::string& failure : failures) {
      for (const std::string& line : SplitText(failure, '\n'))
        fmt::print("    {}\n", Printable(line));
    }
    std::fflush(stdout);
  }
  fmt::print("{} passed, {} failed, in {:.2f} s\n", CountText(std::ssize(cases) - failed, "test"),
             failed, SecondsSince(start));
  return failed > 0 ? kExitFailed : 0;
}

}  // namespace

int Test(const CommonArguments& common, const RunArguments& run, const TestArguments& arguments) {
  if (ChoosesRefresh(run, "test")) return kExitUsage;
  if (!arguments.driver.empty()) {
    RunArguments asked = run;
    if (!asked.project.path) asked.project.path = ProjectOf(arguments.driver);
    BecomeAbleToRun(common, asked);
    Rehearsal rehearsal(common, asked, std::filesystem::path(arguments.driver).parent_path(), {});
    Drive(rehearsal);
    return 0;
  }

  std::deque<TestFile> files;
  std::vector<Case> cases;
  for (const std::string& path : FindTestFiles(run.project.path)) {
    const TestFile& file = files.emplace_back(path);
    for (const Setting& test : file.content["tests"].Items()) {
      if (test["name"].text.find(arguments.filter) == std::string::npos) continue;
      cases.push_back({file, test, file.ArgumentsFor(test, run)});
      BecomeAbleToRun(common, cases.back().arguments);
    }
  }
  if (!cases.empty()) return RunCases(common, cases);
  throw Error(
      "NO_TESTS_FOUND", "there is no test{} under {}",
      arguments.filter.empty() ? "" : fmt::format(" with '{}' in its name", arguments.filter),
      run.project.path.value_or("this folder"))
      .Hint(files.empty() ? "tests are in files whose names end with .test.yml" : "");
}

}  // namespace headrace::cli
