#pragma once

#include "jobs/job.h"
#include "jobs/run_store.h"

namespace headrace::jobs {

/// Throws for a name that the job does not have.
void CheckNames(const Job& job, const std::map<std::string, std::string>& parameters,
                const std::set<std::string>& tasks);

/// Gives the parameters that `run` lacks their defaults. Throws if one has none.
void AddDefaults(const Job& job, JobRun& run);

/// Throws for a missing parameter, and for a reference that can never have a value.
void CheckReferences(const Job& job, JobRun run);

/// The items of a loop, each as JSON. Throws unless `inputs` is an array.
std::vector<std::string> ItemsOf(const std::string& inputs, const Place& place);

}  // namespace headrace::jobs
