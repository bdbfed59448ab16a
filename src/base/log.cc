#include "base/log.h"

#include <fmt/format.h>

#include <mutex>
#include <utility>

#include "base/warning_scope.h"

namespace headrace {
namespace {

std::mutex mutex;
std::function<void(const std::string&)> handler;
thread_local const WarningScope::Listener* current_listener = nullptr;

}  // namespace

void Warn(const std::string& message) {
  if (current_listener) (*current_listener)(message);
  const std::lock_guard lock(mutex);
  if (handler) {
    handler(message);
  } else {
    fmt::print(stderr, "warning: {}\n", message);
  }
}

WarningHandler::WarningHandler(std::function<void(const std::string&)> handle) {
  const std::lock_guard lock(mutex);
  previous_ = std::exchange(handler, std::move(handle));
}

WarningHandler::~WarningHandler() {
  const std::lock_guard lock(mutex);
  handler = std::move(previous_);
}

WarningScope::WarningScope(const Listener* listener)
    : previous_(std::exchange(current_listener, listener)) {}

WarningScope::~WarningScope() { current_listener = previous_; }

const WarningScope::Listener* WarningScope::Current() { return current_listener; }

}  // namespace headrace
