#include "dataflow/turns.h"

#include "base/cancel.h"

namespace headrace::dataflow {
namespace {

constexpr size_t kHeldBatchesMax = 256;

}  // namespace

void Turns::Release(size_t part, std::unique_lock<std::mutex>& lock) {
  std::vector<Held> held = std::exchange(parts_[part].held, {});
  held_ -= held.size();
  lock.unlock();
  if (!held.empty()) changed_.notify_all();
  for (auto& [batch, take] : held) (*take)(batch);
}

void Turns::Push(size_t part, kernel::Batch& batch, const Take& take) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return part == turn_ || held_ < kHeldBatchesMax || failed_ < part; });
  if (failed_ < part) throw Error(kCanceled, "an earlier part failed");
  if (part == turn_) {
    Release(part, lock);
    return take(batch);
  }
  ++held_;
  lock.unlock();
  kernel::Batch copy = batch.Clone();
  lock.lock();
  parts_[part].held.push_back({std::move(copy), &take});
}

void Turns::Finish(size_t part) {
  std::unique_lock lock(mutex_);
  parts_[part].is_finished = true;
  if (part != turn_) return;
  for (; parts_[turn_].is_finished; parts_.erase(turn_++)) {
    Release(turn_, lock);
    lock.lock();
  }
  changed_.notify_all();
}

void Turns::Fail(size_t part) {
  const std::lock_guard lock(mutex_);
  failed_ = std::min(failed_, part);
  changed_.notify_all();
}

}  // namespace headrace::dataflow
