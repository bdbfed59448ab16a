#pragma once

#include <functional>
#include <memory>

#include "kernel/query.h"

namespace headrace::dataflow {

/// Where a flow sends rows when it writes to no Delta table. An epoch is committed only after all
/// its writers have finished, so each row arrives at least once.
class StreamSink {
 public:
  virtual ~StreamSink() = default;

  /// A writer for one part of an epoch; threads may call it at once. Push starts to send, and
  /// blocks while the receiver is behind. Finish returns when the receiver has acknowledged this
  /// writer's rows; it may be called on another thread, while the next epoch's writer sends.
  virtual std::unique_ptr<kernel::BatchSink> Write(int64_t epoch, size_t part) = 0;
  /// The same for an epoch in real time, whose rows are not to wait for company.
  virtual std::unique_ptr<kernel::BatchSink> WriteLive(int64_t epoch) { return Write(epoch, 0); }
};

/// Connects to a sink whose options and columns have been checked. Waits end on `stop`.
using SinkOpener = std::function<std::unique_ptr<StreamSink>(std::stop_token stop)>;

}  // namespace headrace::dataflow
