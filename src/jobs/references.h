#pragma once

#include "jobs/job.h"
#include "jobs/run_store.h"

namespace headrace::jobs {

/// What dynamic references stand for, in one attempt of a task or in a job's own parameters.
struct References {
  /// What a reference gives is not read again. One that belongs to no known namespace stays as it
  /// is, as on Databricks; any other that has no value throws, with the place.
  std::string Expand(const Template& text) const;

  const Job& job;
  const JobRun& run;
  /// Null for the parameters of the job. In a loop, the task that holds the loop.
  const Task* task = nullptr;
  int64_t attempt = 1;
  /// In a loop: its item, as JSON.
  std::optional<std::string> input;
  /// Whether nothing has run yet, so that only the names can be checked.
  bool is_check = false;
};

}  // namespace headrace::jobs
