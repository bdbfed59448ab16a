#include "jobs/run_checks.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/overloaded.h"
#include "jobs/task_launcher.h"

namespace headrace::jobs {
namespace {

using Checked = std::set<std::pair<std::string, std::set<std::string>>>;

void CheckJob(const Job& job, JobRun run, Checked& checked);

void CheckTask(const Task& task, References references, Checked& checked) {
  const std::map<std::string, std::string> parameters = ParametersOf(task, references);
  std::visit(Overloaded{[&](const ScriptWork& script) {
                          for (const Template& each : script.arguments) references.Expand(each);
                        },
                        [&](const Condition& condition) {
                          references.Expand(condition.left);
                          references.Expand(condition.right);
                        },
                        [&](const ForEach& loop) {
                          if (references.Expand(loop.inputs) == loop.inputs.text)
                            ItemsOf(loop.inputs.text, loop.inputs.place);
                          references.input = "";
                          CheckTask(*loop.task, references, checked);
                        },
                        [&](const JobCall& call) {
                          CheckJob(*call.job, {.parameters = parameters}, checked);
                        },
                        [](const auto&) {}},
             task.work);
}

void CheckJob(const Job& job, JobRun run, Checked& checked) {
  std::set<std::string> given;
  for (const auto& [name, value] : run.parameters) given.insert(name);
  if (!checked.emplace(job.key, given).second) return;
  AddDefaults(job, run);
  for (const Task& task : job.tasks) run.tasks[task.key];
  for (const Task& task : job.tasks)
    CheckTask(task, {.job = job, .run = run, .task = &task, .is_check = true}, checked);
}

}  // namespace

void CheckNames(const Job& job, const std::map<std::string, std::string>& parameters,
                const std::set<std::string>& tasks) {
  std::vector<std::string> known_tasks, known_parameters;
  for (const auto& [name, fallback] : job.parameters) known_parameters.push_back(name);
  for (const Task& task : job.tasks) {
    known_tasks.push_back(task.key);
    const auto* loop = std::get_if<ForEach>(&task.work);
    for (const auto& [name, value] : (loop ? *loop->task : task).parameters)
      known_parameters.push_back(name);
  }
  const auto require = [&](const char* noun, const std::string& name,
                           const std::vector<std::string>& known) {
    if (std::ranges::count(known, name) > 0) return;
    throw Error("INVALID_PARAMETER_VALUE", "the job {} has no {} `{}`", job.key, noun, name)
        .Hint(DidYouMean(name, known));
  };
  for (const auto& [name, value] : parameters) require("parameter", name, known_parameters);
  for (const std::string& name : tasks) require("task", name, known_tasks);
}

void AddDefaults(const Job& job, JobRun& run) {
  for (const auto& [name, fallback] : job.parameters) {
    if (run.parameters.contains(name)) continue;
    if (!fallback) {
      throw Error("INVALID_PARAMETER_VALUE", "the parameter `{}` of the job {} has no value", name,
                  job.key)
          .Hint(fmt::format("give it one with --param {}=VALUE", name));
    }
    std::string value = References{job, run}.Expand(*fallback);
    run.parameters[name] = std::move(value);
  }
}

void CheckReferences(const Job& job, JobRun run) {
  Checked checked;
  CheckJob(job, std::move(run), checked);
}

std::vector<std::string> ItemsOf(const std::string& inputs, const Place& place) {
  constexpr size_t kBytesMax = 48 << 10;
  constexpr int kDepthMax = 100;
  using Json = nlohmann::json;
  const auto invalid = [&] {
    return Error("INVALID_PARAMETER_VALUE",
                 "the inputs of a loop are a JSON array of up to {} KB, nested up to {} deep, and "
                 "not '{}'",
                 kBytesMax >> 10, kDepthMax, Excerpt(inputs))
        .At(place);
  };
  const auto check = [&](int depth, Json::parse_event_t, Json& value) {
    if (value.is_number_float() && std::abs(value.get<double>()) >= 0x1p63) {
      throw Error("INVALID_PARAMETER_VALUE", "a loop would round the number {}", value.dump())
          .At(place)
          .Hint("give it as a string");
    }
    if (depth > kDepthMax) throw invalid();
    return true;
  };
  if (inputs.size() > kBytesMax) throw invalid();
  const Json array = Json::parse(inputs, check, /*allow_exceptions=*/false);
  if (!array.is_array()) throw invalid();
  std::vector<std::string> items;
  for (const Json& item : array) items.push_back(item.dump());
  return items;
}

}  // namespace headrace::jobs
