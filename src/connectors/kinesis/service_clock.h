#pragma once

#include <cstdint>
#include <mutex>

namespace headrace::connectors::kinesis {

/// The service's time, by which it stamps records and lets them expire. It starts as this
/// machine's, and each response corrects it to within a second. Safe to share among threads.
class ServiceClock {
 public:
  ServiceClock();

  int64_t NowMillis() const;
  /// The latest that it can be. A clock that was put forward by whole seconds may still lag.
  int64_t NowMillisMax() const;
  /// Takes in the `Date` of a response to a request that took `elapsed_millis`.
  void Observe(int64_t date_seconds, int64_t elapsed_millis);

 private:
  mutable std::mutex mutex_;
  int64_t offset_millis_;  // From the steady clock.
  int64_t lag_millis_max_ = 0;
};

}  // namespace headrace::connectors::kinesis
