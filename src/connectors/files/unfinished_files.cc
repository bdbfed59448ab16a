#include "connectors/files/unfinished_files.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/clock.h"
#include "base/log.h"

namespace headrace::connectors {
namespace {

constexpr const char* kHeld = "heldUpTo";
constexpr std::chrono::microseconds kSettlingTime = std::chrono::seconds(10);

}  // namespace

UnfinishedFiles::UnfinishedFiles(const FileSet& set, FolderWatch* watch,
                                 const nlohmann::json& position)
    : set_(set),
      watch_(watch),
      settled_micros_(position.value(kHeld, INT64_MIN)),
      recorded_micros_(settled_micros_) {}

UnfinishedFiles::State UnfinishedFiles::StateOf(ListedFile& file) {
  if (!set_.origin().folder.starts_with('/')) return State::kFinished;  // An object appears whole.
  const std::optional<bool> is_open = set_.IsOpenForWriting(file);
  if (is_open ? *is_open : watch_ && watch_->IsBeingWritten(file.info.path)) {
    // A running stream meets open files all the time, and gets them when they are closed.
    if (is_first_look_ || NowMicros() - file.info.modified_micros > kSettlingTime.count())
      Tell(file.info, "a process has it open for writing");
    return State::kHeld;
  }
  // It may have grown, and been closed, since it was listed.
  file.info = set_.engine().files().Stat(file.info.path).value_or(file.info);
  if (file.info.size == 0) return State::kHeld;
  const std::string why = set_.WhyIncomplete(file.info);
  if (why.empty()) return is_open.has_value() ? State::kFinished : State::kMayGrow;
  if (!set_.format().ReadsIncomplete() || why == kFileIsGone) {
    Tell(file.info, why);
    return State::kHeld;
  }
  if (file.info.modified_micros <= settled_micros_) return State::kMayGrow;
  held_micros_ = std::max(held_micros_, file.info.modified_micros);
  Tell(file.info, why + "; if it has not changed by then, it is read as it is");
  return State::kHeld;
}

void UnfinishedFiles::LookAgain() {
  is_first_look_ = false;
  const Clock::time_point now = Clock::now();
  if (now - held_at_ >= kSettlingTime)
    settled_micros_ = std::max(settled_micros_, settling_micros_);
  if (settling_micros_ > settled_micros_) return;
  settling_micros_ = held_micros_;
  held_at_ = now;
}

void UnfinishedFiles::Record(nlohmann::json& position) {
  recorded_micros_ = std::max(recorded_micros_, held_micros_);
  if (recorded_micros_ != INT64_MIN) position[kHeld] = recorded_micros_;
}

void UnfinishedFiles::Tell(const storage::FileInfo& file, std::string_view why) {
  std::string message = fmt::format("{} is left for a later update, as {}", file.path, why);
  if (told_of_.insert(message).second) Warn(message);
}

}  // namespace headrace::connectors
