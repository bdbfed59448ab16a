#include "delta/checkpointer.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/warning_scope.h"
#include "delta/checkpoint.h"
#include "delta/properties.h"
#include "delta/vacuum.h"

namespace headrace::delta {
namespace {

Actions ActionsOf(const Log& log, const Snapshot& table) {
  Actions actions{.protocol = table.protocol, .metadata = table.metadata, .adds = table.files};
  actions.removes = log.Tombstones(table.version);
  const int64_t since_millis = NowMillis() - FileRetentionMillis(table.metadata);
  std::erase_if(actions.removes,
                [&](const FilePtr& file) { return file->time_millis < since_millis; });
  actions.apps = table.apps;
  for (const auto& [name, configuration] : table.domains) actions.domains[name] = {configuration};
  return actions;
}

}  // namespace

bool WriteCheckpoint(const Log& log, const Snapshot& table, const storage::FileInfo& commit) {
  storage::FileSystem& files = log.engine().files();
  const Actions actions = ActionsOf(log, table);
  const std::string bytes = EncodeCheckpoint(actions);
  const std::string path = LogFilePath(log.folder(), table.version, ".checkpoint.parquet");
  if (!IsUnchanged(files, commit) || !files.PutIfAbsent(path, bytes)) return false;
  // A checkpoint alone would bring a dropped table back, or pass for that of its successor.
  if (!IsUnchanged(files, commit)) {
    files.Remove(path);
    return false;
  }
  const size_t count = 2 + actions.adds.size() + actions.removes.size() + actions.apps.size() +
                       actions.domains.size();
  files.Put(storage::JoinPath(log.folder(), kLastCheckpoint),
            fmt::format("{{\"version\":{},\"size\":{}}}\n", table.version, count));
  return true;
}

void Checkpointer::Request(SnapshotPtr table, storage::FileInfo commit) {
  const std::lock_guard lock(mutex_);
  if (done_ == requested_) {
    // The worker may outlive the caller's listener. It takes no slot, as flows would queue for it.
    const WarningScope no_listener(nullptr);
    worker_.emplace([this] { Work(); }, BackgroundTask::Kind::kWaits);
  }
  waiting_ = {std::move(table), std::move(commit), ++requested_};
}

void Checkpointer::Await() {
  const BlockingScope waits;
  std::unique_lock lock(mutex_);
  progressed_.wait(lock, [this, wanted = requested_] { return done_ >= wanted; });
}

void Checkpointer::Work() {
  for (std::unique_lock lock(mutex_); waiting_; progressed_.notify_all()) {
    const Job job = *std::exchange(waiting_, std::nullopt);
    lock.unlock();
    Run(job);
    lock.lock();
    done_ = job.number;
  }
}

void Checkpointer::Run(const Job& job) const {
  const auto warn = [&](std::string_view reason) {
    Warn(fmt::format("{} is whole but got no checkpoint: {}", log_.root(), reason));
  };
  try {
    if (WriteCheckpoint(log_, *job.table, job.commit)) CleanLog(log_, job.table->metadata);
  } catch (const Error& error) {
    // The log of a table that was dropped meanwhile is missing, and needs no checkpoint.
    if (!error.Is(kVersionMissing)) warn(error.message());
  } catch (const std::exception& error) {
    warn(error.what());
  }
}

}  // namespace headrace::delta
