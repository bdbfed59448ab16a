#include "jobs/job.h"

#include <algorithm>

#include "pipeline/project/pipeline_settings.h"
#include "pipeline/project/project_keys.h"
#include "pipeline/project/substitution.h"
#include "types/setting_table.h"

namespace headrace::jobs {
namespace {

using pipeline::Setting;
using Settings = std::map<std::string, Setting>;

constexpr size_t kTasksMax = 1000;
constexpr size_t kCallDepthMax = 10;
constexpr int64_t kSecondsMax = 1'000'000'000;

Template TemplateOf(const Setting& value) { return {value.Text(), value.place}; }

Templates TemplatesOf(const Setting& map) {
  Templates templates;
  for (const auto& [key, value] : map.Entries()) templates[key] = TemplateOf(value);
  return templates;
}

int64_t NumberOf(const Setting& value, int64_t fallback, int64_t least, int64_t most) {
  const auto number = value ? ParseInt(value.Text()) : fallback;
  if (number && *number >= least && *number <= most) return *number;
  throw value.Invalid(fmt::format("expected a whole number from {} to {}", least, most));
}

/// The position of the value among `names`; 0 if it is missing.
size_t ChoiceOf(const Setting& value, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, value.Text(names[0]));
  if (found == names.end()) throw value.Invalid("expected one of " + JoinText(names, ", "));
  return found - names.begin();
}

/// Puts each task after those that it depends on.
class TaskOrder {
 public:
  explicit TaskOrder(std::map<std::string, Task> tasks) : unplaced_(std::move(tasks)) {}

  std::vector<Task> Sorted() {
    while (!unplaced_.empty()) Add(std::string(unplaced_.begin()->first));
    return std::move(placed_);
  }

 private:
  void Add(const std::string& key) {
    Task task = std::move(unplaced_.extract(key).mapped());
    path_.push_back(key);
    for (const auto& [name, outcome] : task.depends_on) {
      const auto invalid = [&](const std::string& problem) {
        return Error("PIPELINE_SPEC_INVALID", "{}", problem).At(task.place);
      };
      if (std::ranges::count(path_, name) > 0)
        throw invalid(fmt::format("tasks form a cycle: {} -> {}", JoinText(path_, " -> "), name));
      if (unplaced_.contains(name)) Add(name);
      const auto earlier = std::ranges::find(placed_, name, &Task::key);
      if (earlier == placed_.end()) throw invalid(fmt::format("the job has no task `{}`", name));
      if (outcome.empty() == std::holds_alternative<Condition>(earlier->work)) {
        throw invalid(fmt::format(
            "{} depends on {}: a condition, and no other task, takes an `outcome`", key, name));
      }
      task.upstream.insert(name);
      task.upstream.insert(earlier->upstream.begin(), earlier->upstream.end());
    }
    path_.pop_back();
    placed_.push_back(std::move(task));
  }

  std::map<std::string, Task> unplaced_;
  std::vector<Task> placed_;
  std::vector<std::string> path_;
};

class JobReader {
 public:
  JobReader(const pipeline::Bundle& bundle, const std::vector<storage::Mount>& mounts)
      : bundle_(bundle), mounts_(mounts) {}

  std::shared_ptr<const Job> Read(const std::string& key) {
    if (const auto found = read_.find(key); found != read_.end()) return found->second;
    const Setting& settings = bundle_.settings["resources"]["jobs"][key];
    if (std::ranges::count(callers_, key) > 0 || callers_.size() == kCallDepthMax) {
      throw settings.Invalid(fmt::format("jobs form a cycle, or lie over {} deep: {} -> {}",
                                         kCallDepthMax, JoinText(callers_, " -> "), key));
    }
    CheckJobKeys(settings);
    if (const Setting& source = settings["git_source"])
      throw Unsupported("a job's `git_source`").At(source.place);
    Job job{key, bundle_.NameOf(key), Get(settings, "name").Text(key)};
    for (const auto& [name, parameter] : ItemsByKey(Get(settings, "parameters"), "name")) {
      parameter.AllowOnly({"default", "name"});
      job.parameters[name] =
          parameter["default"] ? std::optional(TemplateOf(parameter["default"])) : std::nullopt;
    }
    job.timeout =
        std::chrono::seconds(NumberOf(Get(settings, "timeout_seconds"), 0, 0, kSecondsMax));
    const int64_t preset =
        NumberOf(Get(bundle_.settings["presets"], "jobs_max_concurrent_runs"), 1, 1, 1000);
    job.concurrent_runs_max = NumberOf(Get(settings, "max_concurrent_runs"), preset, 1, 1000);
    job.queues = Get(settings, "queue")["enabled"].Bool(true);

    const Settings listed = ItemsByKey(Opened(settings.Require("tasks")), "task_key");
    if (listed.size() > kTasksMax)
      throw settings.Invalid(fmt::format("a job may have {} tasks", kTasksMax));
    callers_.push_back(key);
    std::map<std::string, Task> tasks;
    for (const auto& [name, task] : listed) tasks[name] = ReadTask(task, settings);
    callers_.pop_back();
    job.tasks = TaskOrder(std::move(tasks)).Sorted();
    return read_[key] = std::make_shared<const Job>(std::move(job));
  }

 private:
  Setting Resolve(const Setting& value) const { return Substitute(value, bundle_.settings); }
  Setting Get(const Setting& holder, const std::string& key) const { return Resolve(holder[key]); }
  /// Follows a reference to a whole value. Those within may be to what only a workspace knows.
  Setting Opened(const Setting& value) const {
    return value.kind == Setting::Kind::kText ? Resolve(value) : value;
  }

  Task ReadTask(const Setting& settings, const Setting& job) {
    Task task{settings.Require("task_key").Text(), settings.place};
    for (const Setting list = Get(settings, "depends_on"); const Setting& item : list.Items()) {
      item.AllowOnly({"outcome", "task_key"});
      const char* outcome = !item["outcome"] ? "" : item["outcome"].Bool(true) ? "true" : "false";
      task.depends_on.push_back({item.Require("task_key").Text(), outcome});
    }
    task.is_disabled = Get(settings, "disabled").Bool(false);
    if (task.is_disabled) {
      if (settings["condition_task"]) task.work = Condition();
      return task;
    }
    CheckTaskKeys(settings);
    task.run_if = static_cast<RunIf>(
        ChoiceOf(Get(settings, "run_if"), {"ALL_SUCCESS", "AT_LEAST_ONE_SUCCESS", "NONE_FAILED",
                                           "ALL_DONE", "AT_LEAST_ONE_FAILED", "ALL_FAILED"}));
    task.retries_max = NumberOf(Get(settings, "max_retries"), 0, -1, 1'000'000);
    task.retry_interval = std::chrono::milliseconds(
        NumberOf(Get(settings, "min_retry_interval_millis"), 0, 0, kSecondsMax));
    task.retries_on_timeout = Get(settings, "retry_on_timeout").Bool(false);
    task.timeout =
        std::chrono::seconds(NumberOf(Get(settings, "timeout_seconds"), 0, 0, kSecondsMax));
    ReadCompute(task, settings, job);
    const auto is_work = [](const auto& entry) { return entry.first.ends_with("_task"); };
    if (std::ranges::count_if(settings.entries, is_work) != 1)
      throw settings.Invalid("a task needs exactly one kind, such as `notebook_task`");
    const auto& [kind, work] = *std::ranges::find_if(settings.entries, is_work);
    ReadWork(task, kind, Opened(work), job);
    return task;
  }

  /// The item of one of the job's lists that the task names under `key`; missing if it names none.
  Setting Chosen(const Setting& task, const Setting& list, const std::string& key) const {
    if (!task[key]) return {};
    const Settings items = ItemsByKey(Opened(list), key);
    const auto found = items.find(task[key].Text());
    if (found != items.end()) return found->second;
    throw task[key].Invalid(fmt::format("the job defines no `{}`", task[key].text));
  }

  void ReadCompute(Task& task, const Setting& settings, const Setting& job) const {
    const Setting shared = Chosen(settings, job["job_clusters"], "job_cluster_key");
    const Setting cluster = Opened((shared ? shared : settings)["new_cluster"]);
    task.settings = Get(cluster, "spark_conf").AsOptions();
    try {
      CheckSettings(task.settings);
    } catch (Error& error) {
      throw error.At(cluster["spark_conf"].place);
    }
    for (const Setting all = Get(cluster, "spark_env_vars");
         const auto& [name, value] : all.Entries()) {
      if (name != "PYSPARK_PYTHON") task.variables[name] = value.Text();
    }
    const pipeline::ResolveSetting resolve = std::bind_front(&JobReader::Resolve, this);
    const Setting environment = Chosen(settings, job["environments"], "environment_key");
    for (const Setting list = Opened(Opened(environment["spec"])["dependencies"]);
         const Setting& item : list.Items())
      task.packages.Add(item, resolve);
    for (const Setting list = Opened(settings["libraries"]);
         const Setting& library : list.Items()) {
      for (const auto& [kind, value] : library.Entries()) {
        if (kind != "whl" && kind != "pypi" && kind != "requirements")
          throw Unsupported(fmt::format("a library of the kind `{}`", kind)).At(value.place);
        task.packages.Add(kind == "pypi" ? value.Require("package") : value, resolve);
      }
    }
  }

  std::string FileOf(const Setting& path, bool is_notebook = false) const {
    const std::filesystem::path file = PathOf(Resolve(path), mounts_, is_notebook);
    if (is_regular_file(file)) return file;
    throw Error(storage::kPathNotFound, "there is no file {}", file.string())
        .At(path.place)
        .Hint(file.is_absolute() ? "a mount maps a workspace folder to a local one" : "");
  }

  /// The key of the bundle's pipeline or job that `id` refers to.
  std::string KeyOf(const Setting& id, const std::string& kind) const {
    std::string key = KeyOfResource(id, kind);
    if (bundle_.settings["resources"][kind][key]) return key;
    throw id.Invalid(fmt::format("expected ${{resources.{}.KEY.id}}, of this bundle", kind));
  }

  void ReadScript(Task& task, const std::string& kind, const Setting& work) const {
    using enum ScriptWork::Parameters;
    ScriptWork& script = task.work.emplace<ScriptWork>();
    if (kind == "notebook_task") {
      work.AllowOnly({"base_parameters", "notebook_path", "source", "warehouse_id"});
      script = {.path = FileOf(work.Require("notebook_path"), true), .passes = kAsWidgets};
      task.parameters = TemplatesOf(Get(work, "base_parameters"));
      return;
    }
    for (const Setting list = Get(work, "parameters"); const Setting& item : list.Items())
      script.arguments.push_back(TemplateOf(item));
    if (kind == "spark_python_task") {
      work.AllowOnly({"parameters", "python_file", "source"});
      script.path = FileOf(work.Require("python_file"));
      return;
    }
    work.AllowOnly({"entry_point", "named_parameters", "package_name", "parameters"});
    if (work["parameters"] && work["named_parameters"])
      throw work.Invalid("give `parameters` or `named_parameters`, and not both");
    script.path = Resolve(work.Require("package_name")).Text();
    script.entry_point = Resolve(work.Require("entry_point")).Text();
    if (script.arguments.empty()) script.passes = kAsOptions;
    task.parameters = TemplatesOf(Get(work, "named_parameters"));
  }

  void ReadWork(Task& task, const std::string& kind, const Setting& work, const Setting& job) {
    if (kind == "sql_task") {
      for (const char* other : {"alert", "dashboard", "query"}) {
        if (work[other]) throw Unsupported(fmt::format("a SQL task's `{}`", other)).At(work.place);
      }
      work.AllowOnly({"file", "parameters", "warehouse_id"});
      task.work = SqlWork{FileOf(work.Require("file").Require("path"))};
      task.parameters = TemplatesOf(Get(work, "parameters"));
    } else if (kind == "pipeline_task") {
      task.work = PipelineWork{KeyOf(work.Require("pipeline_id"), "pipelines"),
                               Get(work, "full_refresh").Bool(false)};
    } else if (kind == "condition_task") {
      work.AllowOnly({"left", "op", "right"});
      ChoiceOf(work.Require("op"), {"EQUAL_TO", "NOT_EQUAL", "GREATER_THAN",
                                    "GREATER_THAN_OR_EQUAL", "LESS_THAN", "LESS_THAN_OR_EQUAL"});
      task.work = Condition{work["op"].text, TemplateOf(Resolve(work.Require("left"))),
                            TemplateOf(Resolve(work.Require("right")))};
    } else if (kind == "for_each_task") {
      work.AllowOnly({"concurrency", "inputs", "task"});
      const Setting& inner = work.Require("task");
      for (const char* key : {"condition_task", "depends_on", "disabled", "for_each_task"}) {
        if (inner[key])
          throw inner[key].Invalid(fmt::format("the task of a loop takes no `{}`", key));
      }
      task.work = ForEach{TemplateOf(Resolve(work.Require("inputs"))),
                          NumberOf(Get(work, "concurrency"), 1, 1, 100),
                          std::make_shared<const Task>(ReadTask(inner, job))};
    } else if (kind == "run_job_task") {
      work.AllowOnly({"job_id", "job_parameters"});
      task.work = JobCall{Read(KeyOf(work.Require("job_id"), "jobs"))};
      task.parameters = TemplatesOf(Get(work, "job_parameters"));
    } else {
      ReadScript(task, kind, work);
    }
  }

  const pipeline::Bundle& bundle_;
  const std::vector<storage::Mount>& mounts_;
  std::map<std::string, std::shared_ptr<const Job>> read_;
  std::vector<std::string> callers_;
};

}  // namespace

const Task* Job::Find(const std::string& task) const {
  const auto found = std::ranges::find(tasks, task, &Task::key);
  return found == tasks.end() ? nullptr : &*found;
}

std::shared_ptr<const Job> ReadJob(const pipeline::Bundle& bundle, const std::string& key,
                                   const std::vector<storage::Mount>& mounts) {
  return JobReader(bundle, mounts).Read(key);
}

}  // namespace headrace::jobs
