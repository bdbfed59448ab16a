#include "server/pipelines/journal.h"

#include "base/clock.h"

namespace headrace::server {

Json Journal::Look(const std::function<Json(const Activity&)>& read) {
  const std::lock_guard lock(mutex_);
  if (!is_live_) CatchUp();
  return read(activity_);
}

void Journal::Announce(const std::string& update_id, Json request) {
  const std::lock_guard lock(mutex_);
  activity_.UpdateOf(update_id, NowMicros()).request = std::move(request);
}

void Journal::Begin() {
  const std::lock_guard lock(mutex_);
  ReadLog();
  is_live_ = true;
}

void Journal::OnEvent(const Entry& entry) {
  const std::lock_guard lock(mutex_);
  // An update is over only once it has written its events and let go of the pipeline.
  const bool ends = entry.type == "update_progress" &&
                    Activity::Update{.state = entry.details.at("state")}.IsOver();
  if (!ends) activity_.Add(entry);
  activity_.last_micros = std::max(activity_.last_micros, entry.time_micros);
}

void Journal::Close(const std::string& update_id, const std::string& state,
                    const std::vector<Error>& errors) {
  const std::lock_guard lock(mutex_);
  const int64_t now = NowMicros();
  Activity::Update& update = activity_.UpdateOf(update_id, now);
  for (const Error& error : errors) update.AddFault(FaultOf(error), now);
  activity_.End(update, state, now);
  is_live_ = false;
}

void Journal::CatchUp() {
  ReadLog();
  const auto runs = [](const Activity::Update& update) {
    return !update.IsOver() && update.state != "QUEUED";
  };
  // In an object store, trying the lock would take the lease over without fencing its holder off.
  const std::string folder = warehouse_.PipelineFolder(pipeline_);
  if (std::ranges::none_of(activity_.updates, runs) || !warehouse_.LocalPath(folder)) return;
  if (const auto lock = warehouse_.files().TryLock(folder + "/lock")) {
    ReadLog();
    activity_.Abandon();
  }
}

void Journal::ReadLog() {
  const delta::SnapshotPtr log = warehouse_.EventLogOf(pipeline_)->Find();
  if (!log || log->version == log_version_) return;
  for (const Entry& entry : ReadEntries(warehouse_, pipeline_, activity_.last_micros))
    activity_.Add(entry);
  log_version_ = log->version;
}

}  // namespace headrace::server
