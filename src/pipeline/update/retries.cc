#include "pipeline/update/retries.h"

#include <algorithm>
#include <condition_variable>

#include "base/log.h"
#include "connectors/files/file_source.h"
#include "connectors/restarts.h"
#include "delta/transaction.h"
#include "warehouse/quality.h"

namespace headrace::pipeline {

using warehouse::kExpectationViolation;

namespace {

bool MayPass(const Error& error) {
  return error.Is(storage::kStorageError) || error.Is(delta::kConflict) ||
         error.error_class().ends_with("_UNAVAILABLE");
}

bool Wait(int64_t first_seconds, int failures, int64_t seconds_max, const std::stop_token& stop) {
  const int64_t first = std::clamp<int64_t>(first_seconds, 0, seconds_max);
  const int64_t seconds = std::min(first << std::min(failures - 1, 12), seconds_max);
  Warn(fmt::format("trying again in {} s", seconds));
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(seconds),
                                         [] { return false; });
  return !stop.stop_requested();
}

constexpr int64_t kHour = 3600;

}  // namespace

Retries::Retries(const Project& project) {
  const Options& settings = project.scope.configuration;
  flow_retries_ = project.production ? settings.Int("pipelines.maxFlowRetryAttempts", 2) : 0;
  update_retries_ = project.production ? settings.Int("pipelines.numUpdateRetryAttempts",
                                                      project.continuous ? INT32_MAX : 5)
                                       : 0;
  first_wait_seconds_ = settings.Int("spark.sql.pipelines.execution.watchdog.minRetryTime", 5);
}

bool Retries::Outage(const Error& error, int failures, const std::stop_token& stop) const {
  if (!MayPass(error) || stop.stop_requested()) return false;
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
  const auto passing = std::ranges::find_if(errors, MayPass);
  if (failures > update_retries_ || stop.stop_requested() || passing == errors.end()) return false;
  Warn(passing->ToString());
  return Wait(first_wait_seconds_, failures, kHour, stop);
}

}  // namespace headrace::pipeline
