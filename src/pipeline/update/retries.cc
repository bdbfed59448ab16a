#include "pipeline/update/retries.h"

#include <algorithm>

#include "base/backoff.h"
#include "base/log.h"
#include "connectors/files/file_source.h"
#include "connectors/restarts.h"
#include "delta/transaction.h"
#include "warehouse/quality.h"

namespace headrace::pipeline {

using warehouse::kExpectationViolation;

namespace {

bool Wait(int64_t first_seconds, int failures, int64_t seconds_max, const std::stop_token& stop) {
  const Backoff backoff{std::chrono::seconds(std::clamp<int64_t>(first_seconds, 0, seconds_max)),
                        std::chrono::seconds(seconds_max)};
  Warn(fmt::format("trying again in {} s", backoff.After(failures).count() / 1000));
  return SleepFor(backoff.After(failures), stop);
}

constexpr int64_t kHour = 3600;

}  // namespace

bool IsTransient(const Error& error) {
  return error.Is(storage::kStorageError) || error.Is(delta::kConflict) ||
         error.Is("PIPELINE_ALREADY_RUNNING") || error.error_class().ends_with("_UNAVAILABLE");
}

Retries::Retries(const Project& project) {
  const Options& settings = project.scope.configuration;
  flow_retries_ = project.production ? settings.Int("pipelines.maxFlowRetryAttempts", 2) : 0;
  update_retries_ = project.production ? settings.Int("pipelines.numUpdateRetryAttempts",
                                                      project.continuous ? INT32_MAX : 5)
                                       : 0;
  first_wait_seconds_ = settings.Int("spark.sql.pipelines.execution.watchdog.minRetryTime", 5);
}

bool Retries::Outage(const Error& error, int failures, const std::stop_token& stop) const {
  if (!IsTransient(error) || stop.stop_requested()) return false;
  Warn(error.ToString());
  return Wait(std::min<int64_t>(first_wait_seconds_, 1), failures, /*seconds_max=*/30, stop);
}

bool Retries::Flow(const Error& error, int failures, const std::stop_token& stop) const {
  if (failures > flow_retries_ || stop.stop_requested()) return false;
  for (const std::string_view lasting :
       {kExpectationViolation, connectors::kNewColumnsRefused, connectors::kManualRestartNeeded,
        connectors::kFullRefreshNeeded}) {
    if (error.Is(lasting)) return false;
  }
  Warn(error.ToString());
  return Wait(first_wait_seconds_, failures, kHour, stop);
}

bool Retries::Update(const std::vector<Error>& errors, int failures,
                     const std::stop_token& stop) const {
  const auto passing = std::ranges::find_if(errors, IsTransient);
  if (failures > update_retries_ || stop.stop_requested() || passing == errors.end()) return false;
  Warn(passing->ToString());
  return Wait(first_wait_seconds_, failures, kHour, stop);
}

}  // namespace headrace::pipeline
