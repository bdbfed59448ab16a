#include "base/backoff.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <random>

#include "base/scheduler.h"

namespace headrace {

bool SleepUntil(std::chrono::steady_clock::time_point time, const std::stop_token& stop) {
  const BlockingScope waits;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

bool SleepFor(std::chrono::steady_clock::duration time, const std::stop_token& stop) {
  return SleepUntil(std::chrono::steady_clock::now() + time, stop);
}

std::chrono::milliseconds Backoff::After(int64_t failures) const {
  constexpr int64_t kDoublingsMax = 24;
  const int64_t factor = int64_t{1} << std::clamp<int64_t>(failures - 1, 0, kDoublingsMax);
  return std::min(std::clamp(first, {}, longest) * factor, longest);
}

std::chrono::milliseconds Backoff::JitteredAfter(int64_t failures) const {
  const int64_t most = After(failures).count();
  std::random_device chance;
  return std::chrono::milliseconds(std::uniform_int_distribution(most / 2, most)(chance));
}

}  // namespace headrace
