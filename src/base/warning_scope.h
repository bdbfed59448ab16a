#pragma once

#include <functional>
#include <string>

namespace headrace {

/// While it lives, `listener` also hears this thread's warnings. A thread that works for another
/// takes over that one's listener, so that one process can keep the warnings of its updates apart.
class WarningScope {
 public:
  using Listener = std::function<void(const std::string&)>;

  /// `listener` may be null, and outlives the scope. Threads may call it at once.
  explicit WarningScope(const Listener* listener);
  ~WarningScope();
  WarningScope(const WarningScope&) = delete;
  WarningScope& operator=(const WarningScope&) = delete;

  /// This thread's listener, or null.
  static const Listener* Current();

 private:
  const Listener* previous_;
};

}  // namespace headrace
