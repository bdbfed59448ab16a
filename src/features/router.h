#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace headrace::features {

/// What each variable of a route's pattern stands for, by its name.
using PathParts = std::map<std::string, std::string>;

/// In a route, stands for any method, or for any text of a path that is not empty. It is also that
/// text's name among the PathParts.
inline constexpr const char* kWildcard = "*";

/// Nullopt unless `path` has the form of `pattern`. There, `/:name` is one segment, which a slash
/// may follow at the end of the path. One kWildcard may come after the last of those.
std::optional<PathParts> MatchPath(std::string_view pattern, std::string_view path);

/// ENDPOINT_NOT_FOUND.
Error NoSuchCall(std::string_view method, std::string_view path);

/// Finds what answers a call of the REST API, whether it came by HTTP or by Spark Connect.
template <class Handler>
struct Router {
  struct Route {
    std::string_view method;
    std::string pattern;
    Handler handler;
  };
  struct Match {
    const Handler& handler;
    PathParts parts;
  };

  /// The first route that fits. Throws NoSuchCall.
  Match Find(std::string_view method, std::string_view path) const {
    for (const Route& route : routes) {
      if (route.method != method && route.method != kWildcard) continue;
      if (auto parts = MatchPath(route.pattern, path)) return {route.handler, *std::move(parts)};
    }
    throw NoSuchCall(method, path);
  }

  std::vector<Route> routes;
};

}  // namespace headrace::features
