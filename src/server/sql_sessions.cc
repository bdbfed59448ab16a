#include "server/sql_sessions.h"

#include <algorithm>

#include "base/uuid.h"

namespace headrace::server {

std::string SqlSessions::Open(warehouse::Warehouse& warehouse, const warehouse::Scope& scope) {
  constexpr size_t kSessionsMax = 100;  // For each principal.
  const std::lock_guard lock(mutex_);
  auto& own = sessions_[scope.principal];
  if (own.size() >= kSessionsMax)
    own.erase(std::ranges::min_element(own, {}, [](const auto& one) { return one.second.used; }));
  std::string id = NewUuid();
  own[id] = {std::make_shared<Entry>(warehouse, scope), std::chrono::steady_clock::now()};
  return id;
}

std::shared_ptr<SqlSessions::Entry> SqlSessions::Find(const std::string& principal,
                                                      const std::string& id) {
  const std::lock_guard lock(mutex_);
  auto& own = sessions_[principal];
  const auto found = own.find(id);
  if (found == own.end()) {
    throw Error("SESSION_ENDED", "nothing was run: the server no longer has this SQL session")
        .Hint("a new session starts in main.default, with no settings and no temporary views");
  }
  found->second.used = std::chrono::steady_clock::now();
  return found->second.entry;
}

}  // namespace headrace::server
