#include "connectors/files/origin.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/files/glob.h"
#include "connectors/files/listing.h"
#include "storage/mounts.h"
#include "storage/resolved_path.h"

namespace headrace::connectors {
namespace {

/// Where the pattern starts in `path`, as ListFiles sees it.
size_t PatternStart(storage::FileSystem& files, const std::string& path) {
  if (const auto entry = files.Stat(path))
    return entry->is_directory ? path.size() : path.rfind('/') + 1;
  const size_t wildcard = Glob::FirstWildcard(path);
  return wildcard == path.npos ? path.size() : path.rfind('/', wildcard) + 1;
}

/// As Origin::Of, for a path of the past, which may lie where this process cannot look any more.
std::optional<Origin> Revisit(storage::FileSystem& files, const std::string& path,
                              const Origin& now) {
  if (path == now.path) return now;
  try {
    return Origin::Of(files, path, now.project);
  } catch (const Error& error) {
    if (error.Is(storage::kStorageError)) throw;
    return std::nullopt;
  }
}

std::vector<std::string> LocationsOf(storage::FileSystem& files, const std::string& folder,
                                     const std::string& pattern, const ListingOptions& listing) {
  std::vector<std::string> locations;
  try {
    for (const ListedFile& file : ListFiles(files, storage::JoinPath(folder, pattern), listing,
                                            /*must_match=*/false, {}))
      locations.push_back(storage::JoinPath(folder, file.relative));
  } catch (const Error& error) {
    if (!error.Is(storage::kPathNotFound)) throw;
  }
  std::ranges::sort(locations);
  return locations;
}

}  // namespace

Origin Origin::Of(storage::FileSystem& files, const std::string& path,
                  const std::string& base_folder) {
  const std::string full = FullPath(path, base_folder);
  const size_t start = PatternStart(files, full);
  return {.path = path,
          .pattern = full.substr(start),
          .folder = storage::ResolvedPath(files, full.substr(0, start)),
          .project = storage::ResolvedPath(files, base_folder),
          .volumes = storage::ResolvedPath(files, "/Volumes")};
}

std::optional<Origin> Origin::OfFolder(storage::FileSystem& files, const std::string& folder,
                                       const Origin& now) {
  const std::string_view name = storage::BaseName(folder);
  const std::string key = now.path.substr(0, now.path.find_last_not_of('/') + 1);
  if (name == storage::PathSegment(key) || name == storage::PathSegment(now.path)) return now;
  std::string path = PercentDecode(name);
  if (storage::PathSegment(path) != name) {
    const bool starts_alike =
        storage::PathSegment(key).starts_with(name.substr(0, name.rfind('~')));
    return starts_alike ? std::optional(now) : std::nullopt;
  }
  // A query's second stream over one path has a number after it.
  if (const size_t mark = path.rfind(" #"); mark != path.npos && ParseInt(path.substr(mark + 2)))
    path.erase(mark);
  return Revisit(files, path, now);
}

std::optional<Origin> Origin::FromLine(std::string_view line) {
  std::vector<std::string> words = SplitText(line, ' ');
  if (words.size() != 5) return std::nullopt;
  for (std::string& word : words) word = PercentDecode(word);
  return Origin{words[0], words[1], words[2], words[3], words[4]};
}

std::string Origin::ToLine() const {
  std::vector<std::string> words = {path, pattern, folder, project, volumes};
  for (std::string& word : words)
    word = PercentEncode(word, [](unsigned char c) { return c > ' ' && c != '%'; });
  return JoinText(words, " ");
}

std::vector<Move> MovesSince(storage::FileSystem& files, const Origin& then, const Origin& now) {
  std::vector<Move> moves = {{then.volumes, now.volumes, true}, {then.project, now.project, true}};
  if (const auto again = Revisit(files, then.path, now)) {
    const bool went_along = !storage::IsAbsolute(then.path) && then.project != now.project;
    // The path of a file that is gone looks like that of a folder.
    if (again->pattern == then.pattern) moves.push_back({then.folder, again->folder, went_along});
  }
  std::erase_if(moves, [](const Move& move) { return move.from == move.to; });
  return moves;
}

dataflow::Kinship KinshipOf(storage::FileSystem& files, const Origin& then, const Origin& now,
                            const ListingOptions& listing) {
  using enum dataflow::Kinship;
  std::vector<std::string> folders = {then.folder};
  for (const Move& move : MovesSince(files, then, now)) {
    if (const auto rest = PathWithin(move.from, then.folder))
      folders.push_back(rest->empty() ? move.to : storage::JoinPath(move.to, *rest));
  }
  if (then.pattern == now.pattern && std::ranges::count(folders, now.folder) > 0) return kSame;
  std::erase_if(folders, [&](const std::string& folder) {
    return !PathWithin(folder, now.folder) && !PathWithin(now.folder, folder);
  });
  if (folders.empty()) return kSameKind;
  const std::vector<std::string> present = LocationsOf(files, now.folder, now.pattern, listing);
  if (present.empty()) return kOverlapping;
  for (const std::string& folder : folders) {
    for (const std::string& location : LocationsOf(files, folder, then.pattern, listing)) {
      if (std::ranges::binary_search(present, location)) return kOverlapping;
    }
  }
  return kSameKind;
}

std::optional<std::string_view> PathWithin(std::string_view folder, std::string_view location) {
  if (location == folder) return "";
  if (folder == "/") folder = "";
  if (!location.starts_with(folder) || !location.substr(folder.size()).starts_with('/'))
    return std::nullopt;
  return location.substr(folder.size() + 1);
}

std::string FullPath(const std::string& path, const std::string& base_folder) {
  return storage::IsAbsolute(path) ? path : storage::JoinPath(base_folder, path);
}

}  // namespace headrace::connectors
