#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "kernel/query.h"

namespace headrace::dataflow {

/// Passes the batches of parts that are made at once to one taker, one at a time and in the order
/// of the parts. A part that is ahead has its batches held, and waits once too many are. Parts
/// count from 0, and each must be started no later than those after it.
class ReorderBuffer {
 public:
  explicit ReorderBuffer(std::function<void(kernel::Batch&)> take) : take_(std::move(take)) {}

  /// If it is destroyed unfinished, the sinks of later parts throw.
  std::unique_ptr<kernel::BatchSink> Sink(size_t part);

 private:
  class PartSink;
  struct Part {
    std::vector<kernel::Batch> held;
    bool is_finished = false;
  };

  void Push(size_t part, kernel::Batch& batch);
  void Finish(size_t part);
  void Fail(size_t part);
  void Release(size_t part, std::unique_lock<std::mutex>& lock);

  std::function<void(kernel::Batch&)> take_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<size_t, Part> parts_;
  size_t next_ = 0;
  size_t held_ = 0;
  size_t failed_ = SIZE_MAX;
};

}  // namespace headrace::dataflow
