#include "delta/log_listing.h"

#include <fmt/format.h>

#include "base/text.h"
#include "storage/partial_listing.h"

namespace headrace::delta {

LogListing::LogListing(storage::FileSystem& files, const std::string& folder,
                       int64_t first_version) {
  constexpr size_t kVersionDigits = 20;
  std::map<std::pair<int64_t, int64_t>, std::vector<std::string>> parts;  // By version and count.
  for (storage::FileInfo& file : ListAfter(files, folder, fmt::format("{:020}", first_version))) {
    const std::vector<std::string> words = SplitText(storage::BaseName(file.path), '.');
    if (words.size() < 2 || words[0].size() != kVersionDigits || file.is_directory) continue;
    const std::optional<int64_t> version = ParseInt(words[0]);
    if (!version) continue;
    const bool readable = words.back() == "parquet" || words.back() == "json";
    if (words.size() == 2 && words[1] == "json") {
      commits[*version] = file;
    } else if (words[1] == "checkpoint" && readable && file.size > 0) {
      const int64_t count = words.size() == 5 ? ParseInt(words[3]).value_or(0) : 1;
      auto& paths = parts[{*version, count}];
      paths.push_back(file.path);
      if (std::ssize(paths) == count) checkpoints[*version] = paths;
    }
    all.emplace(*version, std::move(file));
  }
}

int64_t LogListing::LastVersion() const {
  return std::max(commits.empty() ? -1 : commits.rbegin()->first,
                  checkpoints.empty() ? -1 : checkpoints.rbegin()->first);
}

bool IsUnchanged(storage::FileSystem& files, const storage::FileInfo& file) {
  const auto now = files.Stat(file.path);
  return now && now->size == file.size && now->modified_micros == file.modified_micros;
}

std::string LogFilePath(const std::string& folder, int64_t version, std::string_view suffix) {
  return storage::JoinPath(folder, fmt::format("{:020}{}", version, suffix));
}

}  // namespace headrace::delta
