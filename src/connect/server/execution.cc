#include "connect/server/execution.h"

#include "base/cancel.h"
#include "base/memory_budget.h"
#include "base/text.h"

namespace headrace::connect {
namespace {

/// Past this, responses that were sent are forgotten; if there are none, the work waits.
constexpr size_t kKeptBytesMax = 32 << 20;
constexpr auto kClientCheckPeriod = std::chrono::milliseconds(100);
/// A client that has only lost its connection mostly comes back within this.
constexpr auto kReattachTime = std::chrono::seconds(1);

}  // namespace

Execution::Execution(std::function<Draft()> blank, Work work)
    : blank_(std::move(blank)),
      thread_([this, work = std::move(work)](const std::stop_token& stop) { Run(work, stop); }) {}

void Execution::Run(const Work& work, const std::stop_token& stop) {
  std::optional<Error> error;
  try {
    work(
        [&](const auto& fill) {
          const Draft response = blank_();
          fill(response);
          Add(response, stop);
        },
        stop);
  } catch (...) {
    error = CurrentError();
  }
  const std::lock_guard lock(mutex_);
  error_ = std::move(error);
  ended_ = true;
  changed_.notify_all();
}

void Execution::Add(const Draft& response, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto has_room = [&] {
    while (bytes_ > kKeptBytesMax && first_ < next_) DropFirst();
    return bytes_ <= kKeptBytesMax;
  };
  while (!changed_.wait_for(lock, stop, kClientCheckPeriod, has_room) && !stop.stop_requested()) {
    const bool is_deserted = streams_ == 0 && Clock::now() - last_attached_ > kReattachTime;
    if (!is_deserted || ResidentBytes() < MemoryBudget() / 2) continue;
    while (!responses_.empty()) DropFirst();
    throw Error(kOutOfMemory, "the query was dropped, as its client was gone and memory was short");
  }
  // What has been carried out is reported as such, even if a stop came late.
  if (bytes_ > kKeptBytesMax) ThrowIfCanceled(stop);
  response.Set("response_id", std::to_string(first_ + std::ssize(responses_)));
  bytes_ += responses_.emplace_back(response.Serialize()).size();
  changed_.notify_all();
}

void Execution::DropFirst() {
  bytes_ -= responses_.front().size();
  responses_.pop_front();
  ++first_;
}

void Execution::Stream(const std::optional<std::string>& last_id, Responder& responder) {
  std::unique_lock lock(mutex_);
  const auto end = [&] { return first_ + std::ssize(responses_); };
  const int64_t last = last_id ? ParseInt(*last_id).value_or(INT64_MAX) : -1;
  if (last < first_ - 1 || last >= end()) {
    if (error_) throw Error(*error_);
    throw Error("INVALID_CURSOR.POSITION_NOT_AVAILABLE", "the responses asked for are not kept");
  }
  next_ = last + 1;
  const int64_t attachment = ++attachments_;
  ++streams_;
  bool is_sent = true;
  while (is_sent && attachment == attachments_ && !responder.IsGone() &&
         (next_ < end() || !ended_)) {
    if (next_ < end()) {
      const std::string response = responses_[next_++ - first_];
      changed_.notify_all();
      lock.unlock();
      is_sent = responder.Send(response);
      lock.lock();
    } else {
      changed_.wait_for(lock, kClientCheckPeriod);
    }
  }
  --streams_;
  last_attached_ = Clock::now();
  if (error_ && next_ >= end()) throw Error(*error_);
}

void Execution::Release(const std::string& response_id) {
  const std::lock_guard lock(mutex_);
  const int64_t last = ParseInt(response_id).value_or(-1);
  while (first_ <= last && first_ < next_) DropFirst();
  changed_.notify_all();
}

bool Execution::Interrupt() {
  thread_.request_stop();
  const std::lock_guard lock(mutex_);
  return !ended_;
}

bool Execution::IsDetachedSince(Clock::time_point time) {
  const std::lock_guard lock(mutex_);
  return streams_ == 0 && last_attached_ < time;
}

}  // namespace headrace::connect
