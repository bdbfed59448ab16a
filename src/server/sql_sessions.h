#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "session/session.h"

namespace headrace::server {

/// The SQL sessions that callers keep between requests. Safe to share among threads.
class SqlSessions {
 public:
  struct Entry {
    Entry(warehouse::Warehouse& warehouse, const warehouse::Scope& scope) : sql(warehouse, scope) {}

    /// Held by the request that uses `sql`.
    std::mutex mutex;
    session::Session sql;
  };

  /// Returns the new session's id. Its principal's least recently used one may end for it.
  std::string Open(warehouse::Warehouse& warehouse, const warehouse::Scope& scope);
  /// Throws SESSION_ENDED unless `principal` has a session of that id.
  std::shared_ptr<Entry> Find(const std::string& principal, const std::string& id);

 private:
  struct Kept {
    std::shared_ptr<Entry> entry;
    std::chrono::steady_clock::time_point used;
  };

  std::mutex mutex_;
  /// By principal, and by id.
  std::map<std::string, std::map<std::string, Kept>> sessions_;
};

}  // namespace headrace::server
