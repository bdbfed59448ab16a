#pragma once

#include "jobs/task_launcher.h"

namespace headrace::jobs {

struct RunRequest {
  std::map<std::string, std::string> parameters;
  std::set<std::string> only;
  /// The number of a stored run to go on with; 0 for a new run.
  int64_t repairs = 0;
};

/// What runs work with. Any thread may call the functions; `label` names a task.
struct RunContext {
  warehouse::Warehouse& warehouse;
  TaskLauncher& launcher;
  std::function<void(const std::string& label, const std::string& news)> report;
  std::function<void(const std::string& label, const std::string& line)> print;
};

/// Runs independent tasks side by side, and stores each change of state. It throws only before any
/// task has started, or if the run cannot be stored.
JobRun RunJob(const RunContext& context, const Job& job, const RunRequest& request,
              const std::stop_token& stop);

}  // namespace headrace::jobs
