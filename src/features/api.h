#pragma once

#include <string>

#include "features/host.h"
#include "warehouse/environment.h"

namespace headrace::features {

struct Request {
  std::string method;
  std::string path;  ///< Decoded.
  Options query;
  std::string body;
};

/// Who asks, and of what.
struct Caller {
  warehouse::Warehouse& warehouse;
  warehouse::Scope scope;
  /// Null in a process that hosts nothing.
  const Host* host = nullptr;
};

/// Answers a call of the REST API for Streams and features, with JSON. The Python client makes the
/// same calls through Spark Connect.
std::string Answer(const Caller& caller, const Request& request);

}  // namespace headrace::features
