#pragma once

#include <functional>
#include <span>
#include <string>
#include <unordered_map>

#include "features/api.h"

namespace headrace::server {

class SqlSessions;
class Supervisor;

using catalog::Securable;

struct Call : features::Caller {
  warehouse::Access access() const { return {warehouse, scope.principal}; }

  Supervisor& pipelines;
  SqlSessions& sql_sessions;
  /// What each `:name` of the route's path stands for.
  std::unordered_map<std::string, std::string> parts;
  Options query;
  std::string body;
  /// Whether the client has gone, or the server is stopping. Any thread may call it.
  std::function<bool()> is_abandoned;
};

struct Route {
  bool is_post = false;
  std::string path;
  std::string (*answer)(const Call&) = nullptr;
  const char* content_type = "application/json";
  /// Whether it takes no token.
  bool is_public = false;
};

/// All but those of Streams and features, which features::Answer has.
std::span<const Route> Routes();

}  // namespace headrace::server
