#include "pipeline/update/table_flow.h"

#include "base/cancel.h"
#include "base/overloaded.h"
#include "base/query_clock.h"
#include "connectors/files/file_rows.h"
#include "connectors/files/file_survey.h"
#include "delta/new_files.h"
#include "pipeline/update/change_flow.h"
#include "pipeline/update/kept_events.h"
#include "pipeline/update/remote.h"
#include "pipeline/update/replace_flow.h"
#include "pipeline/update/sink_flow.h"
#include "pipeline/update/view_refresh.h"

namespace headrace::pipeline {
namespace {

void Append(FlowRun& run, const kernel::RunContext& context) {
  const Flow& flow = run.flow;
  const delta::SnapshotPtr table =
      flow.As<OverwriteFlow>() ? flow.target.log->Latest() : run.checkpoint.table();
  if (delta::WithoutMarks(table->metadata.schema) !=
      delta::WithoutMarks(flow.target.plan.table.metadata.schema)) {
    throw Error(delta::kConflict, "another writer changed the columns of {}", flow.target.label);
  }
  delta::NewFiles files(run.engine(), *table);
  run.Run(flow.query.rel, context, files.Sinks());
  ThrowIfCanceled(run.stop);
  delta::Transaction transaction{table, flow.definition.once ? "WRITE" : "STREAMING UPDATE"};
  if (flow.As<OverwriteFlow>()) transaction.RemoveAll();
  transaction.actions.adds = files.Take();
  run.Commit({}, std::move(transaction));
}

void Write(FlowRun& run, const kernel::RunContext& context) {
  std::visit(Overloaded{[&](const AppendFlow&) { Append(run, context); },
                        [&](const OverwriteFlow&) { Append(run, context); },
                        [&](const ViewFlow&) { RefreshView(run); },
                        [&](const CdcFlow&) { ApplyChanges(run, context); },
                        [&](const ReplaceFlow&) { ReplaceRows(run, context); },
                        [&](const SinkFlow&) { SendRows(run, context); }},
             run.flow.kind);
}

void Replay(FlowRun& run) {
  if (run.quarantine->empty()) return run.tally.Note("nothing to replay");
  Write(run, {QueryMicros(), run.stop});
}

/// A flow that runs once would keep half a file for good. A stream leaves such a file by itself.
void RefuseOpenInputs(const Flow& flow) {
  ForEachRel(*flow.query.rel, [](const kernel::Rel& rel) {
    const auto* scan = rel.As<kernel::Scan>();
    if (!scan || scan->source->is_stream()) return;
    if (const auto* files = dynamic_cast<const connectors::FileSetSource*>(scan->source.get()))
      connectors::RefuseOpenFiles(*files->set);
  });
}

bool RunOwnEpoch(FlowRun& run, bool look) {
  if (!run.stream) {
    const auto* sink = run.flow.As<SinkFlow>();
    if (sink && !sink->open) SendAgain(run);
    if (sink && sink->open && !run.sink) run.sink = sink->open(run.stop);
    run.stream.emplace(run.StreamSetup(), run.StartOfStream());
  }
  const std::optional<kernel::RunContext> context = run.stream->Next(look);
  if (context) Write(run, *context);
  return context.has_value();
}

}  // namespace

bool RunNextEpoch(FlowRun& run, bool look) {
  ThrowIfCanceled(run.stop);
  if (run.flow.As<CdcFlow>()) FollowStatements(run.flow, run.stop);
  const bool has_run = run.remote ? run.remote->RunNextEpoch(look) : RunOwnEpoch(run, look);
  if (!has_run) run.RecordEdits();
  return has_run;
}

bool HasRunOnce(const Flow& flow, const std::optional<Manifest>& last) {
  return flow.definition.once && last && !last->is_unfinished;
}

void CatchUp(FlowRun& run) {
  const Flow& flow = run.flow;
  if (flow.As<CdcFlow>()) FollowStatements(run.flow, run.stop);
  if (flow.target.refresh.replays) return Replay(run);
  if (flow.As<ViewFlow>()) return RefreshView(run);
  if (HasRunOnce(flow, run.checkpoint.last())) return run.tally.Note("ran before");
  if (flow.definition.once) RefuseOpenInputs(flow);
  if (!flow.query.rel->is_stream && run.remote) return run.remote->RunBatch();
  if (!flow.query.rel->is_stream)
    return Write(run, kernel::RunContext::For(*flow.query.rel, run.stop));
  while (RunNextEpoch(run, /*look=*/false) && !flow.trigger.one_epoch) continue;
  if (!flow.definition.once || !run.checkpoint.last()) return;
  Manifest finished = *run.checkpoint.last();
  finished.is_unfinished = false;
  run.Amend(std::move(finished));
}

}  // namespace headrace::pipeline
