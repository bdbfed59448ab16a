#include "delta/transaction.h"

#include <algorithm>
#include <unordered_set>

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/uuid.h"
#include "delta/features.h"
#include "delta/identities.h"
#include "delta/properties.h"
#include "delta/row_tracking.h"

namespace headrace::delta {
namespace {

constexpr int kAttemptsMax = 1000;

bool ChangesData(const Files& files) {
  return std::ranges::any_of(files, [](const FilePtr& file) { return file->data_change; });
}

/// What `winner`, committed since our base, did that rules `ours` out; empty if nothing.
std::string_view Conflict(const Transaction& ours, const Actions& winner) {
  if (winner.metadata || winner.protocol) return "changed its definition";
  for (const auto& [id, app] : winner.apps) {
    if (ours.actions.apps.contains(id)) return "ran the same flow";
  }
  for (const auto& [name, domain] : winner.domains) {
    if (ours.actions.domains.contains(name)) return "changed its layout";
  }
  if (ours.reads_rows && (ChangesData(winner.adds) || ChangesData(winner.removes))) {
    return "changed its rows";
  }
  std::unordered_set<std::string> removed;
  for (const FilePtr& file : winner.removes) removed.insert(PercentDecode(file->uri));
  for (const FilePtr& file : ours.actions.removes) {
    if (removed.contains(PercentDecode(file->uri))) return "rewrote the same files";
  }
  return "";
}

template <class Change>
void ChangeFiles(Files& files, Change change) {
  for (FilePtr& file : files) {
    auto copy = std::make_shared<DataFile>(*file);
    change(*copy);
    file = std::move(copy);
  }
}

void AddCommitTime(Log& log, Actions& actions, const Snapshot* base) {
  int64_t& time = actions.info->time_millis;
  if (base && base->metadata.properties.Bool(kInCommitTimestamps, false)) {
    const std::optional<CommitInfo> last = log.ReadCommit(base->version).info;
    if (last) time = std::max(time, last->in_commit_millis.value_or(0) + 1);
  } else if (base) {
    Options& properties = actions.metadata->properties;
    properties.Set("delta.inCommitTimestampEnablementVersion", std::to_string(base->version + 1));
    properties.Set("delta.inCommitTimestampEnablementTimestamp", std::to_string(time));
  }
  actions.info->in_commit_millis = time;
}

/// The actions of `transaction`, completed as the version after `base`.
Actions Complete(Log& log, const Transaction& transaction, const Snapshot* base) {
  Actions actions = transaction.actions;
  const int64_t now = NowMillis();
  actions.info = {transaction.operation, transaction.parameters, transaction.metrics, now};
  if (transaction.base) actions.info->read_version = transaction.base->version;
  actions.info->blind_append = !transaction.reads_rows && actions.removes.empty();
  actions.info->engine = "Headrace";
  actions.info->id = NewUuid();

  // A stream reads a snapshot's files in order of time, which so is the order of the commits.
  const int64_t added = base ? std::max(now, base->files.LatestMillis() + 1) : now;
  ChangeFiles(actions.adds, [&](DataFile& file) {
    if (file.time_millis == 0) file.time_millis = added;
  });
  ChangeFiles(actions.removes, [&](DataFile& file) { file.time_millis = now; });
  for (auto& [id, app] : actions.apps) app.updated_millis = now;

  if (const Metadata& given = actions.metadata ? *actions.metadata : base->metadata;
      HasIdentities(given.schema)) {
    // Whoever took the same values meanwhile has moved the marks too, which is a conflict.
    if (Metadata marked = given; MoveMarks(marked, actions.adds))
      actions.metadata = std::move(marked);
  }
  const Metadata& metadata = actions.metadata ? *actions.metadata : base->metadata;
  if (FeaturesOf(actions.protocol ? *actions.protocol : base->protocol).contains("rowTracking") &&
      !metadata.properties.Bool("delta.rowTrackingSuspended", false)) {
    AssignRowIds(log.engine(), actions, metadata, base, log.root());
  }
  if (metadata.properties.Bool(kInCommitTimestamps, false)) AddCommitTime(log, actions, base);
  return actions;
}

/// A flow's progress is its `txn`. Were that to expire, the flow would write all its rows again.
void CheckKeepsProgress(const Transaction& transaction, const Log& log) {
  constexpr const char* kRetention = "delta.setTransactionRetentionDuration";
  const Actions& actions = transaction.actions;
  const Metadata& table = actions.metadata ? *actions.metadata : transaction.base->metadata;
  if (actions.apps.empty() || !table.properties.Has(kRetention)) return;
  throw Unsupported(
      fmt::format("a flow into {}, whose {} lets other writers forget how far the flow is",
                  log.root(), kRetention))
      .Hint(
          "unset the property; if the flow has been idle for longer than that, its rows may come "
          "again");
}

bool NeedsCheckpoint(const Snapshot& table, size_t removed_files) {
  // Until the next checkpoint, every reader would go through the removed files twice.
  constexpr size_t kRemovedFilesMax = 200;
  if (removed_files > kRemovedFilesMax) return true;
  try {
    return table.version > 0 && table.version % CheckpointInterval(table.metadata) == 0;
  } catch (const Error& error) {  // Another writer set an interval that is no number.
    Warn(fmt::format("{} is whole but got no checkpoint: {}", table.root, error.message()));
    return false;
  }
}

}  // namespace

void Transaction::RemoveAll() {
  reads_rows = true;
  if (!base) return;
  actions.removes = base->files;
  ChangeFiles(actions.removes, [](DataFile& file) { file.data_change = true; });
}

SnapshotPtr Commit(Log& log, Transaction transaction) {
  SnapshotPtr base = transaction.base;
  if (base) CheckWritable(*base);
  if (base && base->metadata.properties.Bool(kAppendOnly, false) &&
      ChangesData(transaction.actions.removes)) {
    throw Error("DELTA_CANNOT_MODIFY_APPEND_ONLY", "{} has {} = true, so its rows cannot change",
                log.root(), kAppendOnly);
  }
  CheckKeepsProgress(transaction, log);
  for (int attempt = 0; attempt < kAttemptsMax; ++attempt) {
    // Looking first keeps a commit out of the log of a table that was dropped or replaced.
    const SnapshotPtr latest = log.Find();
    if (!base != !latest || (base && base->metadata.id != latest->metadata.id)) {
      throw Error(kConflict, "another writer {} the table {}", base ? "dropped" : "created",
                  log.root());
    }
    for (int64_t version = base ? base->version + 1 : 0; base && version <= latest->version;
         ++version) {
      const std::string_view conflict = Conflict(transaction, log.ReadCommit(version));
      if (conflict.empty()) continue;
      throw Error(kConflict, "in version {} of {} another writer {}", version, log.root(),
                  conflict);
    }
    base = latest;
    if (SnapshotPtr committed = log.TryCommit(base, Complete(log, transaction, base.get()))) {
      if (NeedsCheckpoint(*committed, transaction.actions.removes.size())) log.RequestCheckpoint();
      return committed;
    }
  }
  throw Error(kConflict, "other writers took {} versions of {} in a row", kAttemptsMax, log.root());
}

}  // namespace headrace::delta
