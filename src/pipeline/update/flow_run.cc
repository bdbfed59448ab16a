#include "pipeline/update/flow_run.h"

#include "base/cancel.h"
#include "dataflow/checkpoint/matching.h"
#include "pipeline/update/flow_facts.h"
#include "pipeline/update/remote.h"

namespace headrace::pipeline {

using warehouse::HasQuarantine;
using warehouse::OnlyWhere;

FlowRun::FlowRun(Flow& of, const Shared& shared, std::stop_token stop_token)
    : flow(of),
      events(shared.events),
      stop(std::move(stop_token)),
      checkpoint(of, shared.events),
      tally(of, shared.progress),
      shared_(shared) {
  if (HasQuarantine(of.target.plan.wanted.properties)) quarantine.emplace(of, *checkpoint.table());
  if (const auto& engine = shared.project.remote) remote = engine->Start(*this);
}

FlowRun::~FlowRun() = default;

dataflow::StreamSetup FlowRun::StreamSetup() const {
  return {engine(),
          flow.query.rel,
          flow.streams,
          flow.mode,
          checkpoint.folder(),
          shared_.warehouse.state_budget(),
          flow.trigger.takes_greatest_watermark,
          stop,
          flow.target.refresh.keeps_state};
}

dataflow::StreamState FlowRun::StartOfStream() const {
  return checkpoint.last() ? checkpoint.last()->stream : dataflow::StreamState();
}

kernel::SinkFactory FlowRun::IntoTable(int64_t time_micros, const kernel::SinkFactory& sinks) {
  flow.rules->identities().ContinueFrom(checkpoint.table()->metadata.schema);
  std::vector<dataflow::Step> steps = flow.rules->Steps(time_micros);
  steps.push_back(tally.Counting());
  return dataflow::Through(std::move(steps), sinks);
}

void FlowRun::RunQuery(const kernel::RelPtr& rel, const kernel::RunContext& context,
                       const kernel::SinkFactory& sinks) {
  if (flow.target.refresh.replays) return quarantine->Release(context, sinks);
  stream ? stream->Run(context, sinks) : RunParallel(engine(), rel, context, sinks);
}

void FlowRun::Run(const kernel::RelPtr& rel, const kernel::RunContext& context,
                  const kernel::SinkFactory& sinks) {
  const int64_t time = context.query_time_micros;
  RunQuery(rel, context, Gated(time, IntoTable(time, sinks)));
}

kernel::SinkFactory FlowRun::Gated(int64_t time_micros, const kernel::SinkFactory& sinks,
                                   const kernel::ExprPtr& judged) {
  if (quarantine) return quarantine->Gate(time_micros, judged, sinks);
  if (!flow.gate) return sinks;
  return dataflow::Through(
      {dataflow::FilterStep(flow.query.rel->output, OnlyWhere(judged, flow.gate), time_micros)},
      sinks);
}

Manifest FlowRun::Seal(Manifest manifest) {
  if (stream) manifest.stream = stream->Save();
  // A remote engine has another plan for the same query.
  if (query_digest_.empty() && !remote) query_digest_ = QueryDigest(flow);
  manifest.query = query_digest_;
  manifest.sequence = SequenceOf(flow, shared_.project);
  manifest.keys = KeysOf(flow, shared_.project);
  manifest.time_zone = TimeZoneOf(flow);
  if (flow.definition.once) manifest.tables = TablesReadBy(flow);
  if (flow.definition.once) manifest.parts = PartsReadBy(flow);
  manifest.is_unfinished = flow.definition.once && flow.query.rel->is_stream;
  if (flow.target.refresh.replays)
    manifest = checkpoint.last().value();  // The sources have not moved.
  manifest.event = FlowEvent(flow, "RUNNING", tally.Seal());
  return manifest;
}

void FlowRun::CommitSealed(Manifest manifest, delta::Transaction transaction,
                           const dataflow::EpochReport* report) {
  const int64_t rows = *tally.sealed().output_rows;
  transaction.metrics["numOutputRows"] = std::to_string(rows);
  if (quarantine) quarantine->Seal(transaction);
  checkpoint.Commit(std::move(manifest), std::move(transaction));
  if (quarantine) quarantine->Committed();
  tally.OnCommit();
  if (!stream && !report) return;
  const std::string json = (report ? *report : stream->Report()).ToJson(flow.target.label, rows);
  events.Add(StreamProgressEvent(flow, json));
}

void FlowRun::Amend(Manifest manifest) {
  manifest.event = FlowEvent(flow, "RUNNING");
  const std::lock_guard lock(*flow.target.run.write_mutex);
  // Another flow of AUTO CDC may have turned on deletion vectors.
  const delta::SnapshotPtr base =
      flow.As<CdcFlow>() ? flow.target.log->Latest() : checkpoint.table();
  checkpoint.Commit(std::move(manifest), {base, "UPDATE STATE"});
}

void FlowRun::RecordEdits() {
  if (!checkpoint.last() || std::exchange(has_recorded_edits_, true)) return;
  Manifest manifest = *checkpoint.last();
  manifest.stream.marks = MarksAfter(manifest.stream, flow.streams);
  manifest.sequence = SequenceOf(flow, shared_.project);
  manifest.keys = KeysOf(flow, shared_.project);
  if (flow.target.refresh.keeps_state) manifest.time_zone = TimeZoneOf(flow);
  if (manifest.stream.marks == checkpoint.last()->stream.marks &&
      manifest.time_zone == checkpoint.last()->time_zone &&
      manifest.keys == checkpoint.last()->keys && manifest.sequence == checkpoint.last()->sequence)
    return;
  Amend(std::move(manifest));
}

void FlowRun::Commit(Manifest manifest, delta::Transaction transaction) {
  ThrowIfCanceled(stop);
  flow.access.Recheck();
  CommitSealed(Seal(std::move(manifest)), std::move(transaction));
}

}  // namespace headrace::pipeline
