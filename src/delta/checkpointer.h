#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

#include "base/scheduler.h"
#include "delta/log.h"

namespace headrace::delta {

/// Writes a classic checkpoint of `table`, unless that version has one. `commit` is the version's
/// file in the log: if it changes or goes, the table was dropped, and no checkpoint is left behind.
/// Returns whether it wrote one.
bool WriteCheckpoint(const Log& log, const Snapshot& table, const storage::FileInfo& commit);

/// Writes a log's checkpoints in the background, one at a time, and then removes its expired
/// entries. The table is whole without them, so a failure is only a warning. Safe to share among
/// threads.
class Checkpointer {
 public:
  explicit Checkpointer(const Log& log) : log_(log) {}
  /// Waits for what was requested.
  ~Checkpointer() = default;

  /// Takes the place of any request that has not been started.
  void Request(SnapshotPtr table, storage::FileInfo commit);
  /// Waits until the requests so far are done or replaced by one that is done.
  void Await();

 private:
  struct Job {
    SnapshotPtr table;
    storage::FileInfo commit;
    uint64_t number = 0;
  };

  void Work();
  void Run(const Job& job) const;

  const Log& log_;
  std::mutex mutex_;
  std::condition_variable progressed_;
  std::optional<Job> waiting_;
  uint64_t requested_ = 0;
  uint64_t done_ = 0;
  /// Last, so that it ends before the members that it uses.
  std::optional<BackgroundTask> worker_;
};

}  // namespace headrace::delta
