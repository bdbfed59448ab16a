#include "dataflow/operators/event_times.h"

#include <utility>

#include "types/calendar.h"

namespace headrace::dataflow {
namespace {

constexpr const char* kObserver = "observe_event_time";

}  // namespace

void EventTimes::Summary::Add(const Summary& other) {
  count += other.count;
  least_millis = std::min(least_millis, other.least_millis);
  greatest_millis = std::max(greatest_millis, other.greatest_millis);
  sum_millis += other.sum_millis;
}

kernel::ExprPtr EventTimes::Observer(kernel::ExprPtr time) {
  const auto body = [this](std::span<const kernel::ColumnView> args, size_t rows,
                           kernel::ColumnWriter& out) {
    Summary seen;
    for (size_t row = 0; row < rows; ++row) {
      out.Set(row, true);
      if (args[0].IsNull(row)) continue;
      const int64_t millis = FloorDiv(args[0].Get<int64_t>(row), 1000);
      seen.Add({1, millis, millis, millis});
    }
    if (seen.count == 0) return;
    const std::lock_guard lock(mutex_);
    summary_.Add(seen);
    watermark_millis_ = std::max(watermark_millis_, seen.greatest_millis - delay_millis_);
  };
  kernel::Call call{.deterministic = false};
  call.key.name = kObserver;
  call.body = std::make_shared<const kernel::ScalarBody>(body);
  return MakeExpr(std::move(call), TypeId::kBoolean, false, {std::move(time)});
}

bool EventTimes::IsObserver(const kernel::Expr& condition) { return condition.IsCall(kObserver); }

int64_t EventTimes::watermark_millis() const {
  const std::lock_guard lock(mutex_);
  return watermark_millis_;
}

EventTimes::Summary EventTimes::Take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(summary_, {});
}

}  // namespace headrace::dataflow
