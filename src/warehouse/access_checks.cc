#include "warehouse/access_checks.h"

#include <exception>
#include <utility>

#include "base/backoff.h"
#include "base/error.h"
#include "base/scheduler.h"

namespace headrace::warehouse {
namespace {

constexpr std::chrono::milliseconds kWatchPeriod{200};

thread_local AccessChecks* recorded = nullptr;

}  // namespace

AccessChecks::Recording::Recording(AccessChecks& checks)
    : outer_(std::exchange(recorded, &checks)) {}

AccessChecks::Recording::~Recording() { recorded = outer_; }

void AccessChecks::Record(catalog::Catalog& catalog, std::string key, std::function<void()> check) {
  if (!recorded) return;
  recorded->catalog_ = &catalog;
  recorded->checks_.try_emplace(std::move(key), std::move(check));
}

void AccessChecks::RecordPolicies(const std::string& table) {
  if (recorded) recorded->tables_with_policies_.insert(table);
}

void AccessChecks::RecordAll() const {
  for (const std::string& table : tables_with_policies_) RecordPolicies(table);
  for (const auto& [key, check] : checks_) Record(*catalog_, key, check);
}

void AccessChecks::Recheck() const {
  if (!catalog_) return;
  const int64_t version = catalog_->Version();
  if (version == passed_version_) return;
  for (const auto& [key, check] : checks_) check();
  passed_version_ = version;
}

void AccessChecks::ThrowChanged(const std::string& what) {
  throw Error(kAccessChanged, "there has been a change to {}", what);
}

void WhileAllowed(const AccessChecks& checks, const std::stop_token& stop,
                  const std::function<void(const std::stop_token&)>& work) {
  checks.Recheck();
  std::stop_source own;
  const std::stop_callback forward(stop, [&] { own.request_stop(); });
  BackgroundTask watcher(
      [&] {
        try {
          while (SleepFor(kWatchPeriod, own.get_token())) checks.Recheck();
        } catch (...) {
          own.request_stop();
          throw;
        }
      },
      BackgroundTask::Kind::kWaits);
  std::exception_ptr failure;
  try {
    work(own.get_token());
  } catch (...) {
    failure = std::current_exception();
  }
  own.request_stop();
  watcher.Wait();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace headrace::warehouse
