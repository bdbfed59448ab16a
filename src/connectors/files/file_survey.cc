#include "connectors/files/file_survey.h"

#include <nlohmann/json.hpp>
#include <unordered_set>

#include "base/counts.h"
#include "base/error.h"
#include "connectors/files/seen_files.h"
#include "storage/open_files.h"

namespace headrace::connectors {
namespace {

std::string VersionsLost(const FileSet& set, const ListedFiles& files, const SeenFiles& seen,
                         const dataflow::Position& position) {
  for (const ListedFile& file : files) {
    const FileStamp* stamp = seen.Find(file.relative);
    if (!stamp) continue;
    const FileChange change = ChangeSince(*stamp, set.engine().files(), file.info);
    if (change == FileChange::kNone || change == FileChange::kContinued) continue;
    return fmt::format("{} has files that {} after they were read, such as {}", set.spec().path,
                       change == FileChange::kUnknown ? "got a new time" : "changed",
                       file.relative);
  }
  if (!nlohmann::json::parse(position.json).contains(kOverwritten)) return "";
  return fmt::format(
      "{} no longer holds the earlier versions of files that were overwritten or got a new time",
      set.spec().path);
}

}  // namespace

dataflow::Backlog FilesAhead(const FileSet& set, const std::optional<dataflow::Position>& position,
                             const std::string& folder) {
  if (!position && !set.options().include_existing_files) return {.moves = true};
  const SeenFiles seen(set.engine().files(), set.origin(), folder,
                       position.value_or(dataflow::Position()));
  std::unordered_set<std::string> names;
  int64_t bytes = 0;
  for (const ListedFile& file : set.List()) {
    const FileStamp* stamp = seen.Find(file.relative);
    if (stamp && stamp->HasSizeAndTime(file.info)) continue;
    int64_t unread = file.info.size;
    if (stamp && !set.options().allow_overwrites) {
      if (!stamp->may_grow ||
          ChangeSince(*stamp, set.engine().files(), file.info) != FileChange::kContinued)
        continue;
      if (std::string why = WhyNotResumed(set, file, *stamp); !why.empty())
        return {.obstacle = std::move(why)};
      unread -= stamp->size;
    }
    if (names.insert(seen.NameOf(file.relative)).second) bytes += unread;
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
  const ListedFiles files = set.FilesAtHand();
  std::unordered_set<std::string> present;
  for (const ListedFile& file : files) present.insert({file.relative, seen.NameOf(file.relative)});
  std::erase_if(gone, [&](std::string_view name) { return present.contains(std::string(name)); });
  if (gone.empty()) return VersionsLost(set, files, seen, position);
  return fmt::format("{} no longer holds {} of the {} read from it, such as {}", set.spec().path,
                     gone.size(), CountText(read, "file"), gone[0]);
}

std::string WhyNotResumed(const FileSet& set, const ListedFile& file, const FileStamp& stamp) {
  if (set.format().ResumesAt(file.info, stamp.size)) return "";
  return fmt::format(
      "{} has grown since its first {} bytes were read, and cannot be read on from there; its "
      "writer should use a hidden name, and rename the file when it is whole",
      file.info.path, stamp.size);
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
