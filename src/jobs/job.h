#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "pipeline/project/bundle.h"

// A bundle's jobs, as checked definitions.
namespace headrace::jobs {

/// Text that may hold dynamic references, such as `{{job.run_id}}`.
struct Template {
  std::string text;
  Place place;
};
using Templates = std::map<std::string, Template>;

struct Job;
struct Task;

/// A notebook, a Python file, or the entry point of a wheel.
struct ScriptWork {
  enum class Parameters { kNone, kAsWidgets, kAsOptions };

  /// The file, or the package.
  std::string path;
  std::string entry_point;
  std::vector<Template> arguments;
  /// How it gets the parameters of the task and of the job.
  Parameters passes = Parameters::kNone;
};

struct SqlWork {
  std::string path;
};

struct PipelineWork {
  std::string key;
  bool full_refresh = false;
};

struct Condition {
  /// EQUAL_TO, GREATER_THAN and so on.
  std::string comparison;
  Template left;
  Template right;
};

struct ForEach {
  /// A JSON array.
  Template inputs;
  int64_t concurrency = 1;
  std::shared_ptr<const Task> task;
};

struct JobCall {
  std::shared_ptr<const Job> job;
};

enum class RunIf {
  kAllSuccess,
  kAtLeastOneSuccess,
  kNoneFailed,
  kAllDone,
  kAtLeastOneFailed,
  kAllFailed,
};

struct Task {
  struct Dependency {
    std::string task;
    /// "true" or "false" after a condition; else empty.
    std::string outcome;
  };

  std::string key;
  Place place;
  std::variant<ScriptWork, SqlWork, PipelineWork, Condition, ForEach, JobCall> work;
  Templates parameters;
  std::vector<Dependency> depends_on;
  /// All that it depends on, also through others.
  std::set<std::string> upstream;
  RunIf run_if = RunIf::kAllSuccess;
  bool is_disabled = false;
  /// -1 for no limit.
  int64_t retries_max = 0;
  /// From the start of one attempt to that of the next.
  std::chrono::milliseconds retry_interval{};
  bool retries_on_timeout = false;
  /// 0 for none.
  std::chrono::seconds timeout{};
  /// Of its cluster.
  Options settings;
  std::map<std::string, std::string> variables;
  pipeline::Packages packages;
};

struct Job {
  /// Null if there is none.
  const Task* Find(const std::string& task) const;

  std::string key;
  /// Its identity in the warehouse.
  std::string name;
  std::string title;
  /// With their defaults.
  std::map<std::string, std::optional<Template>> parameters;
  /// Each comes after those that it depends on.
  std::vector<Task> tasks;
  std::chrono::seconds timeout{};
  int64_t concurrent_runs_max = 1;
  /// Whether a run beyond those waits, and is not refused.
  bool queues = true;
};

/// Throws, with the place, for all that can be known to be wrong before a run, also in the jobs
/// that it runs. `mounts` are for workspace paths.
std::shared_ptr<const Job> ReadJob(const pipeline::Bundle& bundle, const std::string& key,
                                   const std::vector<storage::Mount>& mounts);

}  // namespace headrace::jobs
