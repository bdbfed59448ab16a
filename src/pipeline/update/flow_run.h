#pragma once

#include <stop_token>

#include "dataflow/runtime/epoch_run.h"
#include "pipeline/update/checkpoint.h"
#include "pipeline/update/events.h"
#include "pipeline/update/progress.h"
#include "pipeline/update/quarantine.h"

namespace headrace::pipeline {

class RemoteRun;

/// What the flows of an update share.
struct Shared {
  warehouse::Warehouse& warehouse;
  const Project& project;
  EventLog& events;
  Progress& progress;
};

/// One attempt to bring a flow up to date, or to keep it so. After a throw it is to be dropped.
class FlowRun {
 public:
  FlowRun(Flow& of, const Shared& shared, std::stop_token stop_token);
  /// Takes the rows that were not committed out of the progress.
  ~FlowRun();

  const kernel::Engine& engine() const { return flow.target.log->engine(); }

  /// For a flow that reads a stream, which goes on from `StartOfStream`.
  dataflow::StreamSetup StreamSetup() const;
  dataflow::StreamState StartOfStream() const;

  /// Runs `rel` into `sinks`. For a flow that reads a stream it is the query, over an epoch.
  void RunQuery(const kernel::RelPtr& rel, const kernel::RunContext& context,
                const kernel::SinkFactory& sinks);
  /// The same, through the expectations and the write rules.
  void Run(const kernel::RelPtr& rel, const kernel::RunContext& context,
           const kernel::SinkFactory& sinks);
  /// `sinks`, behind the expectations, which judge only the rows that meet `judged` if it is given.
  kernel::SinkFactory Gated(int64_t time_micros, const kernel::SinkFactory& sinks,
                            const kernel::ExprPtr& judged = nullptr);
  /// `sinks`, behind the write rules and the count of rows.
  kernel::SinkFactory IntoTable(int64_t time_micros, const kernel::SinkFactory& sinks);
  /// Counts the rows that pass as written.
  dataflow::Step Counting();
  /// For a flow that does not write every row that it counts.
  void CountWritten(int64_t rows) { rows_ = rows; }
  void CountDeleted(int64_t rows) { deleted_rows_ = rows; }
  /// Forgets the counts since the last commit.
  void Discard();

  /// Commits, with the state of the stream and an event of the rows since the last commit.
  void Commit(Manifest manifest, delta::Transaction transaction);
  /// The same in two steps, neither of which heeds a stop. `report` is of a real-time epoch.
  Manifest Seal(Manifest manifest);
  void CommitSealed(Manifest manifest, delta::Transaction transaction,
                    const dataflow::EpochReport* report = nullptr);

  /// Commits a changed copy of the last manifest, without an epoch.
  void Amend(Manifest manifest);
  /// Commits what an edit has changed of the flow's streams and sequence, if no epoch has. The next
  /// edit is then compared with this one.
  void RecordEdits();

  void Note(const std::string& note);

  Flow& flow;
  EventLog& events;
  std::stop_token stop;
  Checkpoint checkpoint;
  std::optional<Quarantine> quarantine;
  /// Each is set from the first epoch that needs it.
  std::optional<dataflow::EpochRun> stream;
  std::unique_ptr<dataflow::StreamSink> sink;
  /// Null unless the project runs on a remote engine.
  std::unique_ptr<RemoteRun> remote;

 private:
  void Show();

  Shared shared_;
  std::atomic<int64_t> committed_rows_;
  std::atomic<int64_t> committed_dropped_;
  std::atomic<int64_t> rows_ = 0;
  std::optional<int64_t> deleted_rows_;
  FlowMetrics sealed_;
  std::string query_digest_;
  bool has_recorded_edits_ = false;
};

/// Does what a triggered update does for the flow.
void CatchUp(FlowRun& run);

/// Commits the next epoch of a flow that reads a stream, if there is one. `look` is as for
/// EpochRun::Next.
bool RunNextEpoch(FlowRun& run, bool look);

/// Whether the flow is a ONCE flow that has come to its end.
bool HasRunOnce(const Flow& flow, const std::optional<Manifest>& last);

/// One epoch of a REPLACE flow, of an AUTO CDC flow, and of a flow into a sink outside Delta.
void ReplaceRows(FlowRun& run, const kernel::RunContext& context);
void ApplyChanges(FlowRun& run, const kernel::RunContext& context);
void SendRows(FlowRun& run, const kernel::RunContext& context);

/// Gives a sink that takes whole epochs the one that an earlier run left undelivered, if any.
void SendAgain(FlowRun& run);

/// Passes rows to the flow's sink as they arrive, until the stop, and calls `committed` after each
/// commit. Returns false at once if a source cannot be read so.
bool RunInRealTime(FlowRun& run, const std::function<void()>& committed);

/// Makes a materialized view equal to its query.
void RefreshView(FlowRun& run);

/// What the update will do to a view's inputs before it comes to the view.
struct InputChanges {
  bool commits = false;
  /// How many rows will come or go, at the least; none if no row will.
  std::optional<int64_t> rows;
};

struct RefreshChoice {
  enum class Kind { kNothing, kIncrement, kRecompute };
  Kind kind = Kind::kNothing;
  /// Why it is recomputed.
  std::string reason;
};

/// What RefreshView would set out to do. It writes nothing, and reads no rows.
RefreshChoice ForeseeRefresh(FlowRun& run, const InputChanges& coming);

}  // namespace headrace::pipeline
