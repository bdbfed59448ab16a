#include "server/pipelines/bundle_jobs.h"

#include <algorithm>
#include <set>

#include "base/log.h"
#include "features/cron.h"
#include "pipeline/project/project_keys.h"
#include "pipeline/project/substitution.h"
#include "server/pipelines/subscriptions.h"

namespace headrace::server {
namespace {

using pipeline::Setting;

/// The key of the bundle's pipeline that the task updates; empty for any other task.
std::string PipelineOf(const Setting& task) {
  return KeyOfResource(task["pipeline_task"]["pipeline_id"], "pipelines");
}

int64_t SecondsOf(const Setting& periodic) {
  static const std::map<std::string, int64_t> kUnits = {
      {"HOURS", 3600}, {"DAYS", 86400}, {"WEEKS", 7 * 86400}};
  const Setting& unit = periodic.Require("unit");
  const Setting& interval = periodic.Require("interval");
  const int64_t count = ParseInt(interval.Text()).value_or(0);
  if (!kUnits.contains(unit.Text())) throw unit.Invalid("expected HOURS, DAYS or WEEKS");
  if (count < 1 || count > 10'000) throw interval.Invalid("expected a number from 1 to 10000");
  return count * kUnits.at(unit.Text());
}

class Job {
 public:
  Job(const pipeline::Bundle& bundle, const std::string& key)
      : bundle_(bundle),
        key_(key),
        settings_(bundle.settings["resources"]["jobs"][key]),
        tasks_(ItemsByKey(settings_["tasks"], "task_key")) {}

  void AddTo(std::map<std::string, PipelineSpec>& pipelines) const {
    const bool is_continuous = IsActive(Get(settings_, "continuous"));
    const auto first = std::ranges::find_if(
        tasks_, [&](const auto& entry) { return pipelines.contains(PipelineOf(entry.second)); });
    if (first == tasks_.end()) return WarnIfNeverRun();
    CheckJobKeys(settings_);
    const std::optional<Schedule> timing = ScheduleOfJob();
    const bool runs = timing || is_continuous;
    const std::map<std::string, Error> refusals =
        runs ? Refusals(pipelines) : std::map<std::string, Error>();
    for (const auto& [name, error] : refusals)
      pipelines.at(PipelineOf(first->second)).refused_tasks.push_back(error);

    for (const auto& [name, task] : tasks_) {
      const auto found = pipelines.find(PipelineOf(task));
      if (found == pipelines.end()) continue;
      PipelineSpec& spec = found->second;
      for (const Setting* holder : {&settings_, &task}) {
        AddJobNotifications(spec, Get(*holder, "email_notifications"), /*are_webhooks=*/false);
        AddJobNotifications(spec, Get(*holder, "webhook_notifications"), /*are_webhooks=*/true);
      }
      if (!runs) continue;
      if (IsHeldBack(name, refusals)) {
        spec.is_held_back = true;
        continue;
      }
      spec.project.continuous |= is_continuous;
      if (!timing) continue;
      Schedule& schedule = spec.schedules.emplace_back(*timing);
      schedule.full_refresh = Get(task["pipeline_task"], "full_refresh").Bool(false);
      for (const std::string& earlier : TasksBefore(name)) {
        const auto other = pipelines.find(PipelineOf(tasks_.at(earlier)));
        if (other != pipelines.end() && other != found)
          schedule.after.push_back(other->second.project.name);
      }
    }
  }

 private:
  bool IsDisabled(const std::string& task) const {
    return Get(tasks_.at(task), "disabled").Bool(false);
  }

  /// For a job that updates none of the hosted pipelines.
  void WarnIfNeverRun() const {
    const auto updates = [](const auto& entry) { return !PipelineOf(entry.second).empty(); };
    if (std::ranges::any_of(tasks_, updates)) return;
    for (const char* trigger : {"schedule", "trigger", "continuous"}) {
      if (IsActive(Get(settings_, trigger)))
        return Warn(
            fmt::format("the job {} does not run, as it updates no pipeline of the bundle", key_));
    }
  }

  /// By the task's key, why it cannot run.
  std::map<std::string, Error> Refusals(
      const std::map<std::string, PipelineSpec>& pipelines) const {
    std::map<std::string, Error> refusals;
    for (const auto& [name, task] : tasks_) {
      if (IsDisabled(name)) continue;
      try {
        CheckServedTaskKeys(task);
        if (!bundle_.settings["resources"]["pipelines"][PipelineOf(task)])
          throw Unsupported("a task that updates no pipeline of the bundle").At(task.place);
        if (const auto own = pipelines.find(PipelineOf(task)); own != pipelines.end())
          CheckParameters(own->second.project);
      } catch (Error& error) {
        if (!error.Is("UNSUPPORTED_FEATURE")) throw;
        error.Within(fmt::format("the task {} of the job {}", name, key_))
            .Hint(
                "it does not run on a schedule, nor does any task that depends on it; use "
                "`headrace job run`, or set `disabled: true`");
        refusals.emplace(name, error);
      }
    }
    return refusals;
  }

  /// A job's parameter would take the place of the pipeline's of that name.
  void CheckParameters(const pipeline::Project& project) const {
    for (const Setting& parameter : settings_["parameters"].items) {
      const std::string name = parameter["name"].Text();
      const auto own = project.scope.parameters.Get(name);
      if (own && *own != Get(parameter, "default").Text())
        throw Unsupported(fmt::format("a job's own value for the pipeline's parameter `{}`", name))
            .At(parameter.place);
    }
  }

  bool IsHeldBack(const std::string& task, const std::map<std::string, Error>& refusals) const {
    if (IsDisabled(task) || refusals.contains(task)) return true;
    for (const std::string& earlier : TasksBefore(task)) {
      if (!IsDisabled(earlier) && !refusals.contains(earlier)) continue;
      Warn(fmt::format("the task {} of the job {} does not run, as it depends on {}", task, key_,
                       earlier));
      return true;
    }
    return false;
  }

  Setting Get(const Setting& holder, const std::string& key) const {
    return Substitute(holder[key], bundle_.settings);
  }

  bool IsActive(const Setting& trigger) const {
    if (!trigger) return false;
    const bool develops =
        bundle_.settings["targets"][bundle_.target]["mode"].Text() == "development";
    const std::string preset = Get(bundle_.settings["presets"], "trigger_pause_status")
                                   .Text(develops ? "PAUSED" : "UNPAUSED");
    const std::string status = trigger["pause_status"].Text(preset);
    if (status != "PAUSED" && status != "UNPAUSED")
      throw trigger.Invalid("`pause_status` is PAUSED or UNPAUSED");
    return status == "UNPAUSED";
  }

  std::optional<Schedule> ScheduleOfJob() const {
    if (const Setting schedule = Get(settings_, "schedule"); IsActive(schedule)) {
      const Setting& cron = schedule.Require("quartz_cron_expression");
      const std::string zone = schedule["timezone_id"].Text("UTC");
      try {
        static_cast<void>(features::Cron(cron.Text(), TimeZone::Named(zone)));
      } catch (Error& error) {
        throw error.At(cron.place);
      }
      return Schedule{key_, cron.Text(), zone};
    }
    const Setting trigger = Get(settings_, "trigger");
    if (!IsActive(trigger)) return std::nullopt;
    for (const auto& [kind, value] : trigger.Entries()) {
      if (kind == "periodic" || kind == "pause_status") continue;
      throw Unsupported(fmt::format("the trigger `{}`", kind))
          .At(value.place)
          .Hint("give the job a schedule, or make the pipeline continuous");
    }
    return Schedule{.job = key_, .period_seconds = SecondsOf(trigger.Require("periodic"))};
  }

  /// Those that the task depends on, also through others.
  std::set<std::string> TasksBefore(const std::string& task) const {
    std::set<std::string> before;
    for (std::vector<std::string> open = {task}; !open.empty();) {
      const Setting& dependencies = tasks_.at(open.back())["depends_on"];
      open.pop_back();
      for (const Setting& dependency : dependencies.Items()) {
        const std::string name = dependency.Require("task_key").Text();
        if (name == task) throw dependency.Invalid(fmt::format("{} depends on itself", task));
        if (!tasks_.contains(name))
          throw dependency.Invalid(fmt::format("the job has no task `{}`", name));
        if (before.insert(name).second) open.push_back(name);
      }
    }
    return before;
  }

  const pipeline::Bundle& bundle_;
  std::string key_;
  const Setting& settings_;
  std::map<std::string, Setting> tasks_;
};

}  // namespace

void AddJobs(std::map<std::string, PipelineSpec>& pipelines, const pipeline::Bundle& bundle) {
  for (const auto& [key, job] : bundle.settings["resources"]["jobs"].Entries())
    Job(bundle, key).AddTo(pipelines);
}

}  // namespace headrace::server
