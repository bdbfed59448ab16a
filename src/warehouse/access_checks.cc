#include "warehouse/access_checks.h"

#include <condition_variable>
#include <exception>
#include <thread>
#include <utility>

#include "base/error.h"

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
  std::exception_ptr refusal;
  std::jthread watcher([&](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    try {
      while (!never.wait_for(lock, done, kWatchPeriod, [&] { return done.stop_requested(); }))
        checks.Recheck();
    } catch (...) {
      refusal = std::current_exception();
      own.request_stop();
    }
  });
  std::exception_ptr failure;
  try {
    work(own.get_token());
  } catch (...) {
    failure = std::current_exception();
  }
  watcher = {};
  if (refusal || failure) std::rethrow_exception(refusal ? refusal : failure);
}

}  // namespace headrace::warehouse
