#include "dataflow/runtime/reorder_buffer.h"

#include "base/cancel.h"
#include "base/scheduler.h"

namespace headrace::dataflow {
namespace {

constexpr size_t kHeldBatchesMax = 256;

}  // namespace

class ReorderBuffer::PartSink final : public kernel::BatchSink {
 public:
  PartSink(ReorderBuffer& buffer, size_t part) : buffer_(buffer), part_(part) {}
  ~PartSink() override {
    if (!is_finished_) buffer_.Fail(part_);
  }
  PartSink(const PartSink&) = delete;
  PartSink& operator=(const PartSink&) = delete;

  void Push(kernel::Batch& batch) override { buffer_.Push(part_, batch); }
  void Finish() override {
    buffer_.Finish(part_);
    is_finished_ = true;
  }

 private:
  ReorderBuffer& buffer_;
  size_t part_;
  bool is_finished_ = false;
};

std::unique_ptr<kernel::BatchSink> ReorderBuffer::Sink(size_t part) {
  return std::make_unique<PartSink>(*this, part);
}

void ReorderBuffer::Release(size_t part, std::unique_lock<std::mutex>& lock) {
  std::vector<kernel::Batch> held = std::exchange(parts_[part].held, {});
  held_ -= held.size();
  lock.unlock();
  if (!held.empty()) changed_.notify_all();
  for (kernel::Batch& batch : held) take_(batch);
}

void ReorderBuffer::Push(size_t part, kernel::Batch& batch) {
  const auto may_go_on = [&] { return part == next_ || held_ < kHeldBatchesMax || failed_ < part; };
  std::unique_lock lock(mutex_);
  if (!may_go_on()) {
    lock.unlock();
    {
      const BlockingScope waits;
      std::unique_lock waiting(mutex_);
      changed_.wait(waiting, may_go_on);
    }
    lock.lock();
  }
  if (failed_ < part) throw Error(kCanceled, "an earlier part failed");
  if (part == next_) {
    Release(part, lock);
    return take_(batch);
  }
  ++held_;
  lock.unlock();
  kernel::Batch copy = batch.Clone();
  lock.lock();
  parts_[part].held.push_back(std::move(copy));
}

void ReorderBuffer::Finish(size_t part) {
  std::unique_lock lock(mutex_);
  parts_[part].is_finished = true;
  if (part != next_) return;
  for (; parts_[next_].is_finished; parts_.erase(next_++)) {
    Release(next_, lock);
    lock.lock();
  }
  changed_.notify_all();
}

void ReorderBuffer::Fail(size_t part) {
  const std::lock_guard lock(mutex_);
  failed_ = std::min(failed_, part);
  changed_.notify_all();
}

}  // namespace headrace::dataflow
