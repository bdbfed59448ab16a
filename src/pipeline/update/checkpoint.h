#pragma once

#include <optional>
#include <string>

#include "delta/transaction.h"
#include "pipeline/graph/graph.h"
#include "pipeline/update/event_log.h"
#include "pipeline/update/manifest.h"

namespace headrace::pipeline {

/// A flow's manifests, in its table's `_headrace` folder. The one that counts is the one whose
/// number the table's log holds for the flow; the others are of the past, or of attempts that
/// failed.
class Checkpoint {
 public:
  /// Also gives `events` those of committed manifests that it lacks.
  Checkpoint(const Flow& flow, EventLog& events);

  /// The table as of the last commit, or as it was at first.
  const delta::SnapshotPtr& table() const { return table_; }
  /// None if the flow has never committed.
  const std::optional<Manifest>& last() const { return last_; }
  const std::string& folder() const { return folder_; }

  /// Writes `manifest`, commits `transaction` with its number, and logs its event.
  void Commit(Manifest manifest, delta::Transaction transaction);

  /// Removes what neither the flow nor the event log still needs.
  void CollectGarbage();

 private:
  bool IsEditedBy(const delta::Snapshot& base) const;

  const Flow& flow_;
  EventLog& events_;
  storage::FileSystem& files_;
  std::string folder_;
  delta::SnapshotPtr table_;
  std::string event_key_;
  int64_t number_;
  std::optional<Manifest> last_;
  /// The version of the table up to which `last_` tells of edits, once this run has committed.
  int64_t examined_version_ = -1;
};

/// The flow's manifest as of when its graph was made; none if it had never committed.
std::optional<Manifest> StoredManifest(const Flow& flow);

/// Changes with the flow's query, with its expectations, and with the columns of its sources.
std::string QueryDigest(const Flow& flow);

/// The last manifest of a flow that has committed to a table.
struct StoredFlow {
  bool IsOf(const Flow& flow) const { return flow.NameInTable() == name; }

  std::string name;
  std::string folder;
  Manifest manifest;
};

/// Those of the table as it is stored, whether or not the code still has them. One whose
/// checkpoint is damaged is left out.
std::vector<StoredFlow> StoredFlows(const Dataset& table);

/// Whether a statement or another engine has changed the rows of a streaming table since it was
/// made or last had a full refresh. `flows` are its StoredFlows.
bool IsEdited(const Dataset& table, const std::vector<StoredFlow>& flows);

/// Each manifest that lies in the folder of a table or a ledger, committed or not.
std::vector<StoredFlow> ManifestsAt(storage::FileSystem& files, const std::string& root);
/// The roots of the tables or ledgers under `folder` that have checkpoints.
std::vector<std::string> RootsUnder(storage::FileSystem& files, const std::string& folder);

}  // namespace headrace::pipeline
