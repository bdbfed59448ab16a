#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "base/warning_scope.h"

namespace headrace {

/// Collects warnings for the answer to a call, each once. Safe to share among threads.
class WarningList {
 public:
  /// For a WarningScope.
  const WarningScope::Listener* listener() const { return &listener_; }

  /// Those that came since the last call, in order. After 100, one more says that there were
  /// others.
  std::vector<std::string> Take();

 private:
  void Add(const std::string& message);

  std::mutex mutex_;
  std::vector<std::string> messages_;
  WarningScope::Listener listener_ = std::bind_front(&WarningList::Add, this);
};

}  // namespace headrace
