#include "connectors/files/listing.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/error.h"
#include "base/log.h"
#include "base/scheduler.h"
#include "connectors/files/glob.h"

namespace headrace::connectors {
namespace {

constexpr int kFolderDepthMax = 32;
constexpr size_t kFoldersAhead = 4;

bool IsPartition(std::string_view name) { return name.find('=') != name.npos; }

bool IsHidden(std::string_view name) {
  return name.starts_with('.') || (name.starts_with('_') && !IsPartition(name)) ||
         name.ends_with("._COPYING_");
}

class Lister {
 public:
  Lister(storage::FileSystem& files, const ListingOptions& options, const ListingHooks& hooks)
      : files_(files),
        options_(options),
        hooks_(hooks),
        names_(options.name_glob.value_or("*"), /*strict=*/true) {}

  /// Takes a file, or all that is in a folder.
  void Add(const storage::FileInfo& entry, const std::string& relative) {
    matched_ = true;
    if (!entry.is_directory) return AddFile(entry, relative);
    const auto is_read = [&](const storage::FileInfo& child) {
      return options_.recursive || !child.is_directory ||
             IsPartition(storage::BaseName(child.path));
    };
    const auto visit = [&](const storage::FileInfo& child, const std::string& below) {
      if (is_read(child)) return Add(child, below);
      Warn(child.path + " is a folder and is not read; to read it, set recursiveFileLookup");
    };
    ForEachEntry(entry, relative, visit, is_read);
  }

  /// Takes what matches the rest of a pattern within a folder.
  void AddMatches(const storage::FileInfo& folder, const std::string& relative, const Glob& glob,
                  const Glob::Progress& progress) {
    ForEachEntry(folder, relative, [&](const storage::FileInfo& child, const std::string& below) {
      const Glob::Progress next = glob.Step(progress, std::string(storage::BaseName(below)));
      if (glob.Matched(next)) {
        Add(child, below);
      } else if (child.is_directory && !next.empty()) {
        AddMatches(child, below, glob, next);
      }
    });
  }

  bool matched() const { return matched_; }

  ListedFiles Finish() {
    std::ranges::sort(found_, {}, [](const ListedFile& file) {
      return std::tie(file.info.modified_micros, file.relative);
    });
    return std::move(found_);
  }

 private:
  using Entries = std::vector<storage::FileInfo>;

  Entries EntriesOf(const std::string& folder) {
    if (auto started = ahead_.extract(folder)) return started.mapped().Get();
    return hooks_.entries_of ? hooks_.entries_of(folder) : files_.List(folder);
  }

  /// Folders that `visit` is sure to enter, as `enters` tells, are listed before their turn.
  template <class Visit>
  void ForEachEntry(const storage::FileInfo& folder, const std::string& relative, Visit visit,
                    const std::function<bool(const storage::FileInfo&)>& enters = {}) {
    if (std::ranges::count(relative, '/') >= kFolderDepthMax) {
      throw Error("FAILED_READ_FILE.TOO_DEEP", "{} lies more than {} folders deep", folder.path,
                  kFolderDepthMax)
          .Hint("look for a link that leads back to its own folder");
    }
    std::string below = relative.empty() ? "" : relative + "/";
    const size_t name_at = below.size();
    const Entries children = EntriesOf(folder.path);
    for (size_t at = 0, next = 1; at < children.size(); ++at) {
      for (; enters && !hooks_.entries_of && next < children.size() && next <= at + kFoldersAhead;
           ++next) {
        const storage::FileInfo& later = children[next];
        if (!later.is_directory || IsHidden(storage::BaseName(later.path)) || !enters(later))
          continue;
        ahead_.try_emplace(later.path, [this, path = later.path] { return files_.List(path); });
      }
      const storage::FileInfo& child = children[at];
      const std::string_view name = storage::BaseName(child.path);
      if (name == "_delta_log") {
        Warn(folder.path + " is a Delta table, whose files may hold rows that it no longer has");
      }
      if (!IsHidden(name)) visit(child, below.erase(name_at).append(name));
    }
  }

  void AddFile(const storage::FileInfo& file, const std::string& relative) {
    if (file.size > 0 && file.modified_micros > options_.modified_after_micros &&
        file.modified_micros < options_.modified_before_micros &&
        (!options_.name_glob ||
         names_.Matched(names_.Step(names_.Start(), std::string(storage::BaseName(relative))))) &&
        (!hooks_.wanted || hooks_.wanted(file, relative))) {
      found_.push_back({file, relative});
    }
  }

  storage::FileSystem& files_;
  const ListingOptions& options_;
  const ListingHooks& hooks_;
  Glob names_;
  ListedFiles found_;
  std::map<std::string, BackgroundCall<Entries>> ahead_;
  bool matched_ = false;
};

Error NotFound(std::string_view path) {
  return Error(storage::kPathNotFound, "there is no file or folder {}", path);
}

}  // namespace

ListedFiles ListFiles(storage::FileSystem& files, const std::string& path,
                      const ListingOptions& options, bool must_match, const ListingHooks& hooks) {
  Lister lister(files, options, hooks);
  if (const auto entry = files.Stat(path)) {
    lister.Add(*entry, std::string(entry->is_directory ? "" : storage::BaseName(path)));
    return lister.Finish();
  }
  const size_t wildcard = Glob::FirstWildcard(path);
  if (wildcard == path.npos) throw NotFound(path);
  const size_t pattern_at = path.rfind('/', wildcard) + 1;
  const std::string base = pattern_at == 0 ? "." : path.substr(0, pattern_at);
  const auto folder = files.Stat(base);
  if (!folder) throw NotFound(base);
  const Glob glob(path.substr(pattern_at), options.strict_glob);
  lister.AddMatches(*folder, "", glob, glob.Start());
  if (must_match && !lister.matched())
    throw Error(storage::kPathNotFound, "nothing matches {}", path);
  return lister.Finish();
}

}  // namespace headrace::connectors
