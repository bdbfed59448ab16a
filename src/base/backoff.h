#pragma once

#include <chrono>
#include <stop_token>

namespace headrace {

/// Each returns false if it ended early for `stop`. The calling task's slot serves others
/// meanwhile.
bool SleepUntil(std::chrono::steady_clock::time_point time, const std::stop_token& stop = {});
bool SleepFor(std::chrono::steady_clock::duration time, const std::stop_token& stop = {});

/// Waits that double with each failure in a row.
struct Backoff {
  /// `failures` counts from 1.
  std::chrono::milliseconds After(int64_t failures) const;
  /// Between half of that and all of it, so that many callers do not come back at once.
  std::chrono::milliseconds JitteredAfter(int64_t failures) const;

  std::chrono::milliseconds first;
  std::chrono::milliseconds longest;
};

}  // namespace headrace
