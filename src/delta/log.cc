#include "delta/log.h"

#include "base/error.h"
#include "base/scheduler.h"
#include "delta/action_json.h"
#include "delta/checkpoint.h"
#include "delta/checkpointer.h"
#include "delta/features.h"
#include "storage/object_stores.h"
#include "storage/overlap.h"

namespace headrace::delta {
namespace {

SnapshotPtr Readable(SnapshotPtr snapshot) {
  CheckReadable(*snapshot);
  return snapshot;
}

/// The log from its last checkpoint on. `_last_checkpoint` is only a hint, which may be missing,
/// damaged or out of date.
LogListing RecentListing(storage::FileSystem& files, const std::string& folder) {
  std::string hint;
  try {
    hint = files.ReadAll(storage::JoinPath(folder, kLastCheckpoint));
  } catch (const Error& error) {
    if (!error.Is(storage::kPathNotFound)) throw;
  }
  constexpr std::string_view kKey = R"("version":)";
  if (const size_t at = hint.find(kKey); at != std::string::npos) {
    const int64_t version = std::strtoll(hint.c_str() + at + kKey.size(), nullptr, 10);
    LogListing recent(files, folder, version);
    if (!recent.checkpoints.empty()) return recent;
  }
  return {files, folder};
}

void ApplyCommits(const Log& log, int64_t first, int64_t last, Replay& replay) {
  storage::ReadInOrder(
      log.root(), first, last + 1, [&](int64_t version) { return log.ReadCommit(version); },
      [&](int64_t, const Actions& actions) { replay.Apply(actions); });
}

void CheckHasVersion(const Snapshot& latest, int64_t version) {
  if (version >= 0 && version <= latest.version) return;
  throw Error(kVersionMissing, "{} has no version {}; its last is {}", latest.root, version,
              latest.version);
}

}  // namespace

Log::Log(const kernel::Engine& engine, std::string root)
    : engine_(engine),
      root_(std::move(root)),
      folder_(storage::JoinPath(root_, "_delta_log")),
      checkpointer_(std::make_unique<Checkpointer>(*this)) {}

Log::~Log() = default;

Actions Log::ReadCommit(int64_t version) const {
  const std::string path = CommitPath(version);
  try {
    return ParseActions(engine_.files().ReadAll(path), path);
  } catch (const Error& error) {
    if (!error.Is(storage::kPathNotFound)) throw;
    throw Error(kVersionMissing, "version {} is missing from the log: there is no {}", version,
                path);
  }
}

Replay Log::ReplayTo(const LogListing& listing, int64_t version, CheckpointPart part) const {
  Replay replay({root_});
  int64_t next = 0;
  if (auto found = listing.checkpoints.upper_bound(version); found != listing.checkpoints.begin()) {
    for (const std::string& path : (--found)->second) {
      replay.Apply(ReadCheckpoint(engine_, folder_, path, part));
    }
    next = found->first + 1;
  }
  ApplyCommits(*this, next, version, replay);
  return replay;
}

Replay Log::ReplayTo(int64_t version, CheckpointPart part) const {
  try {
    const LogListing recent = RecentListing(engine_.files(), folder_);
    if (recent.checkpoints.empty() || recent.checkpoints.begin()->first <= version)
      return ReplayTo(recent, version, part);
  } catch (const Error& error) {
    // A new checkpoint may have let the listed files expire.
    if (!error.Is(kVersionMissing) && !error.Is(storage::kPathNotFound)) throw;
  }
  return ReplayTo(List(), version, part);
}

void Log::Remember(const SnapshotPtr& snapshot) {
  cached_file_.reset();
  cached_ = snapshot;
  if (snapshot) cached_file_ = engine_.files().Stat(CommitPath(snapshot->version));
}

SnapshotPtr Log::Find() {
  const std::lock_guard lock(mutex_);
  // An object store answers both questions in the time of one.
  const auto has_next = [this, next = CommitPath(cached_ ? cached_->version + 1 : 0)] {
    return engine_.files().Stat(next).has_value();
  };
  std::optional<BackgroundCall<bool>> asked;
  if (cached_file_ && storage::IsInObjectStore(root_)) asked.emplace(has_next);
  if (!cached_file_ || !IsUnchanged(engine_.files(), *cached_file_)) {
    const LogListing listing = RecentListing(engine_.files(), folder_);
    const int64_t last = listing.LastVersion();
    Remember(last < 0 ? nullptr
                      : Readable(ReplayTo(listing, last, CheckpointPart::kSnapshot).Finish(last)));
    return cached_;
  }
  if (!(asked ? asked->Get() : has_next())) return cached_;
  int64_t last = cached_->version + 1;
  while (engine_.files().Stat(CommitPath(last + 1))) ++last;
  Replay replay(*cached_);
  ApplyCommits(*this, cached_->version + 1, last, replay);
  Remember(Readable(std::move(replay).Finish(last)));
  return cached_;
}

SnapshotPtr Log::Latest() {
  if (SnapshotPtr snapshot = Find()) return snapshot;
  throw Error("DELTA_TABLE_NOT_FOUND", "there is no Delta table at {}", root_);
}

SnapshotPtr Log::At(int64_t version) {
  SnapshotPtr latest = Latest();
  if (version == latest->version) return latest;
  CheckHasVersion(*latest, version);
  return Readable(ReplayTo(version, CheckpointPart::kSnapshot).Finish(version));
}

Metadata Log::MetadataAt(int64_t version) {
  const SnapshotPtr latest = Latest();
  if (version == latest->version) return latest->metadata;
  CheckHasVersion(*latest, version);
  return Readable(ReplayTo(version, CheckpointPart::kDefinition).Finish(version))->metadata;
}

SnapshotPtr Log::TryCommit(const SnapshotPtr& base, const Actions& actions) {
  const int64_t version = base ? base->version + 1 : 0;
  const std::string path = CommitPath(version), text = FormatActions(actions);
  storage::FileSystem& files = engine_.files();
  try {
    if (!files.PutIfAbsent(path, text)) return nullptr;
  } catch (const Error&) {
    // The put may have landed. Each commit holds an id of its own, so equal text is ours; putting
    // it again makes sure that it is durable.
    if (!files.Stat(path)) throw;
    if (files.ReadAll(path) != text) return nullptr;
    files.Put(path, text);
  }
  Replay replay(base ? *base : Snapshot{root_});
  replay.Apply(actions);
  SnapshotPtr snapshot = std::move(replay).Finish(version);
  const std::lock_guard lock(mutex_);
  try {
    if (!cached_ || cached_->version < version) Remember(snapshot);
  } catch (const Error&) {  // The commit stands; the next reader lists the log.
  }
  return snapshot;
}

Files Log::Tombstones(int64_t version) const {
  return ReplayTo(version, CheckpointPart::kTombstones).Tombstones();
}

void Log::RequestCheckpoint() {
  const std::lock_guard lock(mutex_);
  if (cached_file_) checkpointer_->Request(cached_, *cached_file_);
}

void Log::AwaitCheckpoints() { checkpointer_->Await(); }

}  // namespace headrace::delta
