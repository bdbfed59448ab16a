#include "connectors/files/folder_watch.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

namespace headrace::connectors {
namespace {

// How many times as long as a whole look takes may pass between two: while the kernel tells of
// nothing, and while it does.
constexpr int kQuietRestPerLook = 20;
constexpr int kBusyRestPerLook = 200;
constexpr std::chrono::seconds kBusyRestMin{5};
constexpr std::chrono::minutes kWritePauseMax{1};

/// A file is news once it is complete; a folder, at once.
bool IsNews(const inotify_event& event) {
  if (event.len == 0 || event.name[0] == '.') return false;
  return (event.mask & (IN_CLOSE_WRITE | IN_MOVED_TO | IN_ISDIR)) != 0;
}

}  // namespace

FolderWatch::FolderWatch(storage::FileSystem& files, LocalPath local_path,
                         std::shared_ptr<Notifier> notifier)
    : files_(files),
      local_path_(std::move(local_path)),
      notifier_(std::move(notifier)),
      events_(::inotify_init1(IN_CLOEXEC)),
      stopper_(::eventfd(0, EFD_CLOEXEC)) {
  if (events_ >= 0 && stopper_ >= 0)
    listener_ = std::jthread(std::bind_front(&FolderWatch::Listen, this));
}

FolderWatch::~FolderWatch() {
  listener_ = {};
  ::close(stopper_);
  // Closing waits for the kernel's readers, which would hold up a flow that starts again.
  std::thread(::close, events_).detach();
}

void FolderWatch::Listen(const std::stop_token& stop) {
  const std::stop_callback wake(stop, [this] { ::eventfd_write(stopper_, 1); });
  alignas(inotify_event) std::array<char, 64 << 10> buffer;
  while (!stop.stop_requested()) {
    std::array<pollfd, 2> ready = {{{events_, POLLIN, 0}, {stopper_, POLLIN, 0}}};
    if (::poll(ready.data(), ready.size(), -1) < 0 || !(ready[0].revents & POLLIN)) continue;
    const ssize_t size = ::read(events_, buffer.data(), buffer.size());
    std::unique_lock lock(mutex_);
    for (ssize_t at = 0; at < size;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(&buffer[at]);
      if (IsNews(event)) news_[event.wd].insert(event.name);
      if (event.len > 0 && (event.mask & IN_MODIFY)) writes_[{event.wd, event.name}] = Clock::now();
      if (event.len > 0 && (event.mask & IN_CLOSE_WRITE)) writes_.erase({event.wd, event.name});
      missed_some_ |= (event.mask & (IN_Q_OVERFLOW | IN_IGNORED)) != 0;
      at += static_cast<ssize_t>(sizeof event + event.len);
    }
    const bool notifies = missed_some_ || !news_.empty();
    lock.unlock();
    if (notifies) notifier_->Notify();
  }
}

std::vector<storage::FileInfo> FolderWatch::ListWhole(const std::string& path) {
  Folder& folder = folders_[path] = {};
  if (const auto local = local_path_(path)) {
    folder.watch = ::inotify_add_watch(events_, local->c_str(),
                                       IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_MODIFY);
  }
  std::vector<storage::FileInfo> entries = files_.List(path);
  for (const storage::FileInfo& entry : entries) {
    if (entry.is_directory) folder.subfolders.insert(entry.path);
  }
  return entries;
}

std::vector<storage::FileInfo> FolderWatch::ListNews(const std::string& path, const News& news) {
  const auto known = folders_.find(path);
  if (known == folders_.end() || known->second.watch < 0) return ListWhole(path);
  Folder& folder = known->second;
  std::vector<storage::FileInfo> entries;
  if (const auto names = news.find(folder.watch); names != news.end()) {
    for (const std::string& name : names->second) {
      const auto entry = files_.Stat(storage::JoinPath(path, name));
      if (entry && !entry->is_directory) entries.push_back(*entry);
      if (!entry || !entry->is_directory) continue;
      folder.subfolders.insert(entry->path);
      folders_.erase(entry->path);
    }
  }
  for (const std::string& subfolder : folder.subfolders) entries.push_back({subfolder, 0, 0, true});
  return entries;
}

bool FolderWatch::IsBeingWritten(const std::string& path) {
  const size_t name_at = path.rfind('/') + 1;
  const std::lock_guard lock(mutex_);
  // A folder is listed as it was spelled, with or without a last slash.
  return std::ranges::any_of(std::array{name_at, name_at - 1}, [&](size_t size) {
    const auto folder = folders_.find(path.substr(0, size));
    return folder != folders_.end() &&
           writes_.contains({folder->second.watch, path.substr(name_at)});
  });
}

void FolderWatch::Look(bool whole, const std::function<void(const EntriesOf&)>& walk) {
  std::unique_lock lock(mutex_);
  const News news = std::exchange(news_, {});
  whole |= std::exchange(missed_some_, false);
  const Clock::time_point start = Clock::now();
  // A change of a file's time or length is told as a write, and no closing follows it.
  std::erase_if(writes_, [&](const auto& write) { return start - write.second > kWritePauseMax; });
  lock.unlock();
  const Clock::duration rest =
      news.empty() ? whole_took_ * kQuietRestPerLook
                   : std::max<Clock::duration>(whole_took_ * kBusyRestPerLook, kBusyRestMin);
  if (!whole && start - whole_ended_ < rest) {
    return walk([&](const std::string& folder) { return ListNews(folder, news); });
  }
  folders_.clear();
  walk([&](const std::string& folder) { return ListWhole(folder); });
  whole_ended_ = Clock::now();
  whole_took_ = whole_ended_ - start;
}

}  // namespace headrace::connectors
