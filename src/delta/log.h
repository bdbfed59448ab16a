#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "delta/log_listing.h"
#include "delta/snapshot.h"
#include "kernel/engine.h"

namespace headrace::delta {

/// A version that the log does not hold, or no longer holds.
inline constexpr std::string_view kVersionMissing = "DELTA_VERSION_NOT_FOUND";

class Checkpointer;
enum class CheckpointPart;

/// The log of the table at one path. It remembers the last snapshot, so that a later one costs only
/// the commits in between. Safe to share among threads. A snapshot that needs a feature that
/// Headrace cannot read is refused by name.
class Log {
 public:
  Log(const kernel::Engine& engine, std::string root);
  /// Waits for the checkpoint that is under way.
  ~Log();

  const kernel::Engine& engine() const { return engine_; }
  const std::string& root() const { return root_; }
  const std::string& folder() const { return folder_; }

  /// Null if there is no table.
  SnapshotPtr Find();
  /// Throws DELTA_TABLE_NOT_FOUND if there is no table.
  SnapshotPtr Latest();
  SnapshotPtr At(int64_t version);
  /// The metadata of At, without the cost of the list of files.
  Metadata MetadataAt(int64_t version);

  Actions ReadCommit(int64_t version) const;
  LogListing List(int64_t first_version = 0) const {
    return {engine_.files(), folder_, first_version};
  }
  std::string CommitPath(int64_t version) const { return LogFilePath(folder_, version, ".json"); }

  /// Writes the version after `base`, which is null for a new table, and returns the new snapshot;
  /// or returns null if another writer has taken that version. After a throw the commit may or may
  /// not have landed.
  SnapshotPtr TryCommit(const SnapshotPtr& base, const Actions& actions);

  /// Has a checkpoint of the last version that this object knows written in the background.
  void RequestCheckpoint();
  /// Waits for those requested so far. Call it before removing the table.
  void AwaitCheckpoints();

  /// The files removed up to `version` that the log still tells of.
  Files Tombstones(int64_t version) const;

 private:
  Replay ReplayTo(const LogListing& listing, int64_t version, CheckpointPart part) const;
  Replay ReplayTo(int64_t version, CheckpointPart part) const;
  void Remember(const SnapshotPtr& snapshot);

  const kernel::Engine& engine_;
  std::string root_;
  std::string folder_;

  std::mutex mutex_;
  SnapshotPtr cached_;
  /// The commit file of `cached_`. If it changes or goes, the table was replaced or cleaned up.
  std::optional<storage::FileInfo> cached_file_;
  /// Last, so that its work ends before the other members do.
  std::unique_ptr<Checkpointer> checkpointer_;
};
using LogPtr = std::shared_ptr<Log>;

}  // namespace headrace::delta
