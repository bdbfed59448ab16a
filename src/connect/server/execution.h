#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "connect/protocol/message.h"
#include "connect/server/listener.h"

namespace headrace::connect {

/// Sends one ExecutePlanResponse, which `fill` writes. Waits while the client is behind.
using Reply = std::function<void(const std::function<void(const Draft&)>& fill)>;

/// One ExecutePlan, on a thread of its own, so that a client that loses its connection can attach
/// again and go on from its last response. Safe to share among threads.
class Execution {
 public:
  using Work = std::function<void(const Reply& reply, const std::stop_token& stop)>;
  using Clock = std::chrono::steady_clock;

  /// Starts `work`. `blank` gives a response that holds the ids of the session and the operation.
  Execution(std::function<Draft()> blank, Work work);

  /// Sends the responses after `last_id`, or all, until the last or until the client is gone or
  /// attaches again. Throws what the work threw.
  void Stream(const std::optional<std::string>& last_id, Responder& responder);
  /// Forgets the responses up to this one.
  void Release(const std::string& response_id);
  /// Whether it was still running.
  bool Interrupt();
  /// Whether no client has been attached since `time`.
  bool IsDetachedSince(Clock::time_point time);

 private:
  void Run(const Work& work, const std::stop_token& stop);
  void Add(const Draft& response, const std::stop_token& stop);
  void DropFirst();

  std::function<Draft()> blank_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  /// A response's id is its number. Those from `first_` on are kept; those before `next_` are sent.
  std::deque<std::string> responses_;
  int64_t first_ = 0;
  int64_t next_ = 0;
  size_t bytes_ = 0;
  bool ended_ = false;
  std::optional<Error> error_;
  int64_t attachments_ = 0;
  /// The calls of Stream that are under way, and when the last one ended.
  int64_t streams_ = 0;
  Clock::time_point last_attached_ = Clock::now();
  std::jthread thread_;
};

}  // namespace headrace::connect
