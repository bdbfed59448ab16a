#pragma once

#include "jobs/job.h"
#include "jobs/run_store.h"

// Which tasks of a run are to run, and what their states add up to, by the rules of Databricks.
namespace headrace::jobs {

/// kPending while it must wait, kRunning if it is to start now, or the state that it ends in.
State NextState(const Task& task, const JobRun& run);

/// Of a run whose tasks have all ended.
State Verdict(const Job& job, const JobRun& run);

/// Makes pending again each task that did not end well, and each that depends on such a one.
void ResetForRepair(const Job& job, JobRun& run);

/// Equality compares text, and the others numbers.
bool Holds(const std::string& left, const std::string& comparison, const std::string& right);

}  // namespace headrace::jobs
