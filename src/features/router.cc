#include "features/router.h"

#include "base/text.h"

namespace headrace::features {
namespace {

/// Takes the text up to the next slash off `text`.
std::string TakeSegment(std::string_view& text) {
  const std::string_view segment = text.substr(0, text.find('/'));
  text.remove_prefix(segment.size());
  return std::string(segment);
}

}  // namespace

std::optional<PathParts> MatchPath(std::string_view pattern, std::string_view path) {
  PathParts parts;
  for (size_t slash = 0; (slash = pattern.find("/:")) != std::string_view::npos;) {
    if (!path.starts_with(pattern.substr(0, slash + 1))) return std::nullopt;
    pattern.remove_prefix(slash + 2);
    path.remove_prefix(slash + 1);
    parts.emplace(TakeSegment(pattern), TakeSegment(path));
    if (pattern.empty() && path == "/") return parts;
  }
  const size_t star = pattern.find(kWildcard);
  if (star == std::string_view::npos) return pattern == path ? std::optional(parts) : std::nullopt;
  if (path.size() < pattern.size() || !path.starts_with(pattern.substr(0, star)) ||
      !path.ends_with(pattern.substr(star + 1)))
    return std::nullopt;
  parts.emplace(kWildcard, path.substr(star, path.size() - pattern.size() + 1));
  return parts;
}

Error NoSuchCall(std::string_view method, std::string_view path) {
  return Error("ENDPOINT_NOT_FOUND", "there is no call {} {}", method, Excerpt(path));
}

}  // namespace headrace::features
