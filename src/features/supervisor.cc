#include "features/supervisor.h"

#include "base/backoff.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"

namespace headrace::features {
using namespace std::chrono_literals;

namespace {

constexpr auto kTick = 200ms;

std::unique_ptr<storage::Lock> TryTaking(warehouse::Warehouse& warehouse, std::string_view name) {
  return warehouse.files().TryLock(warehouse.PipelineFolder(std::string(name)) + "/lock");
}

std::jthread Start(const std::string& name, const Work& work) {
  return std::jthread(std::bind_front(KeepRunning, name, work));
}

}  // namespace

void KeepRunning(const std::string& name, const Work& work, const std::stop_token& stop) {
  for (int failures = 1; !stop.stop_requested(); ++failures) {
    const auto start = std::chrono::steady_clock::now();
    try {
      work(stop);
    } catch (...) {
      if (stop.stop_requested()) return;
      if (std::chrono::steady_clock::now() - start > 1min) failures = 1;
      const std::chrono::milliseconds rest = Backoff{1s, 30s}.After(failures);
      Warn(fmt::format("{}: {}; it starts again in {} s", name, CurrentError().ToString(),
                       rest / 1s));
      SleepFor(rest, stop);
    }
  }
}

Supervisor::Supervisor(warehouse::Warehouse& warehouse, std::string_view lock_name,
                       std::chrono::seconds shift)
    : warehouse_(warehouse), lock_name_(lock_name), shift_(shift) {}

bool Supervisor::IsLocked(warehouse::Warehouse& warehouse, std::string_view lock_name) {
  return !TryTaking(warehouse, lock_name);
}

bool Supervisor::TryLock() {
  if (!lock_) lock_ = TryTaking(warehouse_, lock_name_);
  return has_lock();
}

int64_t Supervisor::NowMicros() const { return headrace::NowMicros() + shift_.count(); }

void Supervisor::Poll(const std::string& name, const std::function<void()>& tick) {
  poller_ = Start(name, [tick](const std::stop_token& stop) {
    for (auto rest = 0ms; SleepFor(rest, stop); rest = kTick) tick();
  });
}

void Supervisor::Keep(const Tasks& wanted) {
  std::erase_if(tasks_, [&](const auto& old) {
    return !wanted.contains(old.first) || wanted.at(old.first).version != old.second.version;
  });
  for (const auto& [name, task] : wanted) {
    if (!tasks_.contains(name)) tasks_[name] = {task.version, Start(name, task.work)};
  }
}

void Supervisor::Stop() {
  poller_ = {};
  for (auto& [name, task] : tasks_) task.thread.request_stop();
  tasks_.clear();
}

}  // namespace headrace::features
