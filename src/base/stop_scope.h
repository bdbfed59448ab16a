#pragma once

#include <stop_token>
#include <utility>

namespace headrace {

/// While it lives, code on this thread that has no token of its own, such as the body of a
/// function, can tell whether its work is to stop. A thread that works for another takes over that
/// one's token.
class StopScope {
 public:
  /// A token that can never be stopped leaves the present one in force.
  explicit StopScope(const std::stop_token& stop)
      : previous_(stop.stop_possible() ? std::exchange(current_, &stop) : current_) {}
  explicit StopScope(std::stop_token&&) = delete;
  ~StopScope() { current_ = previous_; }
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;

  static std::stop_token Current() { return current_ ? *current_ : std::stop_token(); }

 private:
  inline static thread_local const std::stop_token* current_ = nullptr;
  const std::stop_token* previous_;
};

}  // namespace headrace
