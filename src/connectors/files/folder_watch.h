#pragma once

#include <chrono>
#include <map>
#include <set>
#include <thread>

#include "connectors/notifier.h"
#include "storage/file_system.h"

namespace headrace::connectors {

/// Learns from the kernel which files are written in the local folders that it has listed. It
/// notifies of each, and lets the next look pass over all the others.
class FolderWatch {
 public:
  using LocalPath = std::function<std::optional<std::string>(const std::string&)>;
  using EntriesOf = std::function<std::vector<storage::FileInfo>(const std::string& folder)>;

  FolderWatch(storage::FileSystem& files, LocalPath local_path, std::shared_ptr<Notifier> notifier);
  ~FolderWatch();

  /// Calls `walk` with a stand-in for FileSystem::List. That gives all subfolders, but of the files
  /// only those written since the last look, unless `whole` is set or a whole look is due: another
  /// machine may write to the folder, and the kernel tells nothing of that.
  void Look(bool whole, const std::function<void(const EntriesOf&)>& walk);

  /// Whether the kernel has told of a write to a listed file within the last minute, and not yet of
  /// its closing.
  bool IsBeingWritten(const std::string& path);

 private:
  using Clock = std::chrono::steady_clock;
  /// Names, by the watch of their folder.
  using News = std::map<int, std::set<std::string>>;
  struct Folder {
    int watch = -1;
    std::set<std::string> subfolders;
  };

  std::vector<storage::FileInfo> ListWhole(const std::string& path);
  std::vector<storage::FileInfo> ListNews(const std::string& path, const News& news);
  void Listen(const std::stop_token& stop);

  storage::FileSystem& files_;
  LocalPath local_path_;
  std::shared_ptr<Notifier> notifier_;
  /// -1 if the machine has no more watches to give.
  int events_;
  int stopper_;
  std::map<std::string, Folder> folders_;
  Clock::time_point whole_ended_;
  Clock::duration whole_took_{};

  std::mutex mutex_;
  News news_;
  /// When each open file was last written, by watch and name.
  std::map<std::pair<int, std::string>, Clock::time_point> writes_;
  bool missed_some_ = true;
  std::jthread listener_;
};

}  // namespace headrace::connectors
