#include "server/alerts/outbox.h"

#include "base/backoff.h"
#include "base/error.h"
#include "base/log.h"
#include "connectors/net/http.h"

namespace headrace::server {
namespace {

constexpr size_t kWaitingMax = 100;
constexpr int kTriesMax = 3;

}  // namespace

Outbox::Outbox(std::string recipient, std::function<void(bool)> report)
    : recipient_(std::move(recipient)),
      report_(std::move(report)),
      thread_(std::bind_front(&Outbox::Serve, this)) {}

void Outbox::Post(Delivery delivery) {
  const std::lock_guard lock(mutex_);
  if (waiting_.size() == kWaitingMax) {
    Warn(fmt::format("{} is not notified, as {} earlier messages wait", recipient_, kWaitingMax));
    return report_(false);
  }
  waiting_.push_back(std::move(delivery));
  changed_.notify_all();
}

void Outbox::Drain(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [&] { return waiting_.empty(); });
}

void Outbox::Serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    const Delivery delivery = waiting_.front();
    lock.unlock();
    report_(Deliver(delivery, stop));
    lock.lock();
    waiting_.pop_front();
    changed_.notify_all();
  }
}

bool Outbox::Deliver(const Delivery& delivery, const std::stop_token& stop) const {
  for (int tries = 1;; ++tries) {
    try {
      delivery(stop);
      return true;
    } catch (...) {
      const Error error = CurrentError();
      if (tries < kTriesMax && error.Is(connectors::kServerUnavailable) &&
          SleepFor(std::chrono::seconds(tries), stop))
        continue;
      Warn(fmt::format("{} is not notified: {}", recipient_, error.ToString()));
      return false;
    }
  }
}

}  // namespace headrace::server
