#pragma once

#include <mutex>

#include "kernel/expr.h"

namespace headrace::dataflow {

/// The event times that pass one watermark of a plan. Safe to share among threads.
class EventTimes {
 public:
  struct Summary {
    void Add(const Summary& other);

    int64_t count = 0;
    int64_t least_millis = INT64_MAX;
    int64_t greatest_millis = INT64_MIN;
    Int128 sum_millis = 0;
  };

  explicit EventTimes(int64_t delay_micros) : delay_millis_(delay_micros / 1000) {}

  /// A condition that always holds, and that notes `time`. It is valid while this object lives.
  kernel::ExprPtr Observer(kernel::ExprPtr time);
  static bool IsObserver(const kernel::Expr& condition);

  /// The greatest time that has passed, less the delay; 0 before any has.
  int64_t watermark_millis() const;
  /// The times since the last call.
  Summary Take();

 private:
  int64_t delay_millis_;
  mutable std::mutex mutex_;
  int64_t watermark_millis_ = 0;
  Summary summary_;
};

}  // namespace headrace::dataflow
