#pragma once

#include <functional>
#include <string>

#include "features/api.h"
#include "features/router.h"

namespace headrace::server {

class SqlSessions;
class PipelineHost;

using catalog::Securable;

struct Call : features::Caller, features::Request {
  warehouse::Access access() const { return {warehouse, scope.principal}; }

  PipelineHost& pipelines;
  SqlSessions& sql_sessions;
  features::PathParts parts;
  /// Whether the client has gone, or the server is stopping. Any thread may call it.
  std::function<bool()> is_abandoned;
};

struct Endpoint {
  std::string (*answer)(const Call&) = nullptr;
  const char* content_type = "application/json";
  /// Whether it takes no token.
  bool is_public = false;
};

using Router = features::Router<Endpoint>;

/// Its last route takes every other call, and passes it to features::Answer.
const Router& Routes();

}  // namespace headrace::server
