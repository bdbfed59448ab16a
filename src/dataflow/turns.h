#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "kernel/batch.h"

namespace headrace::dataflow {

/// Hands the batches of parts that are made at once to their takers, one at a time and in the order
/// of the parts. A part whose turn has not come holds its batches, and waits once too many are
/// held. Each part must be started no later than those after it.
class Turns {
 public:
  using Take = std::function<void(kernel::Batch&)>;

  /// `take` must outlive the parts.
  void Push(size_t part, kernel::Batch& batch, const Take& take);
  void Finish(size_t part);
  /// The parts after this one will never have their turn: their calls throw.
  void Fail(size_t part);

 private:
  struct Held {
    kernel::Batch batch;
    const Take* take;
  };
  struct Part {
    std::vector<Held> held;
    bool is_finished = false;
  };

  void Release(size_t part, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<size_t, Part> parts_;
  size_t turn_ = 0;
  size_t held_ = 0;
  size_t failed_ = SIZE_MAX;
};

}  // namespace headrace::dataflow
