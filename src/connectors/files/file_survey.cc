#include "connectors/files/file_survey.h"

#include <nlohmann/json.hpp>
#include <unordered_set>

#include "base/counts.h"
#include "base/error.h"
#include "connectors/files/seen_files.h"
#include "storage/open_files.h"

namespace headrace::connectors {
namespace {

ListedFiles FilesAtHand(const FileSet& set) {
  try {
    return set.List();
  } catch (const Error& error) {
    if (error.Is(storage::kPathNotFound)) return {};
    throw;
  }
}

/// A new time alone is no sign, as `touch` and a restored backup give one too.
std::string VersionsLost(const FileSet& set, const ListedFiles& files, const SeenFiles& seen,
                         const dataflow::Position& position) {
  for (const ListedFile& file : files) {
    const SeenFiles::Stamp* stamp = seen.Find(file.relative);
    if (stamp && stamp->size != file.info.size)
      return fmt::format("{} has files that changed after they were read, such as {}",
                         set.spec().path, file.relative);
  }
  if (!nlohmann::json::parse(position.json).contains(kOverwritten)) return "";
  return fmt::format("{} no longer holds the earlier versions of files that were overwritten",
                     set.spec().path);
}

}  // namespace

dataflow::Outlook FilesAhead(const FileSet& set, const std::optional<dataflow::Position>& position,
                             const std::string& folder) {
  if (!position && !set.options().include_existing_files) return {.moves = true};
  const SeenFiles seen(set.engine().files(), set.origin(), folder,
                       position.value_or(dataflow::Position()));
  std::unordered_set<std::string> names;
  int64_t bytes = 0;
  for (const ListedFile& file : set.List()) {
    const SeenFiles::Stamp* stamp = seen.Find(file.relative);
    const bool is_changed = stamp && (stamp->size != file.info.size ||
                                      stamp->modified_micros != file.info.modified_micros);
    if (stamp && !(is_changed && set.options().allow_overwrites)) continue;
    if (names.insert(seen.NameOf(file.relative)).second) bytes += file.info.size;
  }
  if (names.empty()) return {};
  return {.unread = CountText(std::ssize(names), "file"), .bytes = bytes, .moves = true};
}

std::string FilesLost(const FileSet& set, const dataflow::Position& position,
                      const std::string& folder) {
  const SeenFiles seen(set.engine().files(), set.origin(), folder, position);
  std::vector<std::string_view> gone = seen.Names();
  const int64_t read = std::ssize(gone);
  if (read > 0 && !set.options().include_existing_files)
    return fmt::format("with includeExistingFiles = false, no file now at {} is read again",
                       set.spec().path);
  const ListedFiles files = FilesAtHand(set);
  std::unordered_set<std::string> present;
  for (const ListedFile& file : files) present.insert({file.relative, seen.NameOf(file.relative)});
  std::erase_if(gone, [&](std::string_view name) { return present.contains(std::string(name)); });
  if (gone.empty()) return VersionsLost(set, files, seen, position);
  return fmt::format("{} no longer holds {} of the {} read from it, such as {}", set.spec().path,
                     gone.size(), CountText(read, "file"), gone[0]);
}

void RefuseOpenFiles(const FileSet& set) {
  const Origin origin = Origin::Of(set.engine().files(), set.spec().path, set.spec().base_folder);
  if (!origin.folder.starts_with('/')) return;  // An object appears whole.
  for (const ListedFile& file : set.List()) {
    if (!storage::IsOpenForWriting(storage::JoinPath(origin.folder, file.relative)).value_or(false))
      continue;
    throw Error("FAILED_READ_FILE.STILL_OPEN", "a process has {} open for writing", file.info.path)
        .Hint("run again when it is closed");
  }
}

}  // namespace headrace::connectors
