#pragma once

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <set>

#include "connectors/files/file_set.h"
#include "connectors/files/folder_watch.h"

namespace headrace::connectors {

/// Holds back the files of a stream that are still being written. A text file that only looks cut
/// short is held once: it is read if the next update, or a look ten seconds later, finds it as it
/// was.
class UnfinishedFiles {
 public:
  /// `watch` may be null. Both outlive it.
  UnfinishedFiles(const FileSet& set, FolderWatch* watch, const nlohmann::json& position);

  enum class State { kHeld, kMayGrow, kFinished };
  /// Warns of a file that is held. Brings its size and time up to date.
  State StateOf(ListedFile& file);
  /// To be called before each look but the first.
  void LookAgain();

  /// Whether the position should be stored though no file is read, for the next update's sake.
  bool must_record() const { return is_first_look_ && held_micros_ > recorded_micros_; }
  void Record(nlohmann::json& position);

 private:
  using Clock = std::chrono::steady_clock;

  void Tell(const storage::FileInfo& file, std::string_view why);

  const FileSet& set_;
  FolderWatch* watch_;
  bool is_first_look_ = true;
  /// Modification times. A file that looks cut short and is no newer than `settled_micros_` is
  /// read; `held_micros_` is that of the newest one held, and `settling_micros_` what that was
  /// at `held_at_`.
  int64_t settled_micros_;
  int64_t held_micros_ = INT64_MIN;
  int64_t recorded_micros_;
  Clock::time_point held_at_;
  int64_t settling_micros_ = INT64_MIN;
  std::set<std::string> told_of_;
};

}  // namespace headrace::connectors
