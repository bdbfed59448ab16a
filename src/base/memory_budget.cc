#include "base/memory_budget.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <fstream>
#include <mutex>

#include "base/cancel.h"
#include "base/scheduler.h"

namespace headrace {
namespace {

/// Work that needs less than this share never waits behind larger work.
constexpr int64_t kSmallShare = 64;

std::atomic<int64_t> budget_bytes = INT64_MAX;

std::mutex mutex;
std::condition_variable_any changed;
std::deque<const MemoryReservation*> waiting;
int64_t reserved_bytes = 0;

}  // namespace

void SetMemoryBudget(int64_t bytes) { budget_bytes = bytes; }

int64_t MemoryBudget() { return budget_bytes; }

int64_t ResidentBytes() {
  int64_t virtual_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  return resident_pages * ::sysconf(_SC_PAGESIZE);
}

MemoryReservation::MemoryReservation(int64_t bytes, const std::stop_token& stop)
    : bytes_(bytes < KernelMemoryBudget() / kSmallShare ? 0
                                                        : std::min(bytes, KernelMemoryBudget())) {
  if (bytes_ == 0) return;
  const BlockingScope blocked;
  std::unique_lock lock(mutex);
  waiting.push_back(this);
  const bool fits = changed.wait(lock, stop, [&] {
    return waiting.front() == this &&
           (reserved_bytes == 0 || reserved_bytes + bytes_ <= KernelMemoryBudget());
  });
  std::erase(waiting, this);
  changed.notify_all();
  if (!fits) ThrowIfCanceled(stop);
  reserved_bytes += bytes_;
}

MemoryReservation::~MemoryReservation() {
  const std::lock_guard lock(mutex);
  reserved_bytes -= bytes_;
  changed.notify_all();
}

}  // namespace headrace
