#include "base/warning_list.h"

#include <algorithm>
#include <utility>

namespace headrace {
namespace {

constexpr size_t kMessagesMax = 100;

}  // namespace

void WarningList::Add(const std::string& message) {
  const std::lock_guard lock(mutex_);
  if (messages_.size() > kMessagesMax || std::ranges::count(messages_, message) > 0) return;
  messages_.push_back(messages_.size() < kMessagesMax ? message
                                                      : "further warnings are in the server's log");
}

std::vector<std::string> WarningList::Take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(messages_, {});
}

}  // namespace headrace
