#include "connectors/kinesis/service_clock.h"

#include <algorithm>
#include <chrono>

#include "base/clock.h"

namespace headrace::connectors::kinesis {
namespace {

int64_t SteadyMillis() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

}  // namespace

ServiceClock::ServiceClock() : offset_millis_(headrace::NowMillis() - SteadyMillis()) {}

int64_t ServiceClock::NowMillis() const {
  const std::scoped_lock lock(mutex_);
  return SteadyMillis() + offset_millis_;
}

int64_t ServiceClock::NowMillisMax() const {
  const std::scoped_lock lock(mutex_);
  return SteadyMillis() + offset_millis_ + lag_millis_max_;
}

void ServiceClock::Observe(int64_t date_seconds, int64_t elapsed_millis) {
  const std::scoped_lock lock(mutex_);
  const int64_t least = date_seconds * 1000 - SteadyMillis();
  if (offset_millis_ < least) lag_millis_max_ = 1000 + elapsed_millis;
  offset_millis_ = std::clamp(offset_millis_, least, least + 1000 + elapsed_millis);
}

}  // namespace headrace::connectors::kinesis
