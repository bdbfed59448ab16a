#include "pipeline/update/resumption.h"

#include <fmt/ranges.h>

#include "dataflow/checkpoint/branches.h"
#include "dataflow/checkpoint/fit.h"
#include "dataflow/checkpoint/matching.h"
#include "dataflow/checkpoint/padded_keys.h"
#include "pipeline/graph/remote_engine.h"
#include "pipeline/graph/stored_columns.h"
#include "pipeline/update/flow_facts.h"
#include "pipeline/update/flow_run.h"
#include "pipeline/update/kept_events.h"
#include "pipeline/update/table_flow.h"
#include "plan/grouping.h"

namespace headrace::pipeline {
namespace {

using incremental::HelperTables;
using incremental::ValueOrigin;

constexpr const char* kStateIncompatible = "STREAMING_STATE_INCOMPATIBLE";
constexpr const char* kChangesIncompatible = "AUTOCDC_INCOMPATIBLE_CHANGE";

std::optional<Obstacle> MatchStreams(Flow& flow, const dataflow::StreamState& state) {
  try {
    auto [query, inputs] =
        dataflow::MatchStreams(flow.query.rel, flow.mode, state, flow.CheckpointFolder());
    flow.query.rel = std::move(query);
    flow.streams = std::move(inputs);
    return std::nullopt;
  } catch (const Error& error) {
    if (error.Is(storage::kStorageError) || error.Is(kCheckpointUnreadable)) throw;
    return Obstacle{error.error_class(), error.message(), error.hint()};
  }
}

/// Two streams may be alike in all that is stored of them, and format 1 has no order of streams.
/// The digest of the query still tells if they were only swapped.
void UndoSwap(Flow& flow, const Manifest& last) {
  if (flow.streams.size() != 2 || last.stream.operators.empty() || last.query == QueryDigest(flow))
    return;
  const kernel::RelPtr written = flow.query.rel;
  flow.query.rel =
      dataflow::Reordered(written, {{flow.streams[1].source, 0}, {flow.streams[0].source, 1}});
  if (last.query != QueryDigest(flow) || MatchStreams(flow, last.stream)) flow.query.rel = written;
}

/// For streams that the stored flow did not have.
std::optional<Obstacle> NewStreamObstacle(const Flow& flow, const dataflow::StreamState& state) {
  if (state.epoch == 0 && state.positions.empty()) {
    return Obstacle{"STREAM_SOURCE_REPLACED",
                    "it has run as a batch, and a stream may repeat its rows",
                    "to keep the rows and add all of the stream's, read that in a new flow"};
  }
  if (state.watermark_millis == 0 || state.operators.empty() || state.marks.empty() ||
      flow.target.refresh.keeps_state)
    return std::nullopt;
  for (const dataflow::StreamInput& input : flow.streams) {
    if (std::ranges::count(state.marks, input.key, &dataflow::StreamMark::key) > 0) continue;
    return Obstacle{kStateIncompatible,
                    fmt::format("it has a new stream of {}, whose rows before the watermark would "
                                "be dropped as late",
                                input.source->Describe()),
                    "use --keep-state to do without those", true};
  }
  return std::nullopt;
}

/// Whether a join keeps a column that is now computed in another way.
bool HasOutdatedColumns(const dataflow::StreamState& state, const dataflow::StreamPlan& plan) {
  for (size_t i = 0; i < std::min(state.operators.size(), plan.stages.size()); ++i) {
    const dataflow::StreamState::Operator& stored = state.operators[i];
    if (!stored.parts || stored.files.empty() || !stored.traits.contains("left columns")) continue;
    const auto formula = &dataflow::StatePart::formula;
    if (!std::ranges::is_permutation(*stored.parts, plan.stages[i].parts, {}, formula, formula))
      return true;
  }
  return false;
}

/// The tables that the flow reads through a row filter or a mask. Empty if there are none.
std::string TablesWithPolicies(const Flow& flow) {
  return fmt::format("{}", fmt::join(flow.access.tables_with_policies(), ", "));
}

/// `change`, with what may explain it although the flow's code is the same.
std::string WithPolicyNote(const std::string& change, const Flow& flow) {
  const std::string tables = TablesWithPolicies(flow);
  if (tables.empty()) return change;
  return fmt::format("a row filter or a mask of {} takes part in what it stores, and {}", tables,
                     change);
}

std::optional<Obstacle> StateObstacle(const Flow& flow, const dataflow::StreamState& state,
                                      const Project& project) {
  if (const std::string incompatibility = EngineIncompatibility(state, project);
      !incompatibility.empty())
    return Obstacle{"STREAMING_STATE_INCOMPATIBLE.OTHER_ENGINE", incompatibility};
  // Outside a pipeline, Spark lets the delay of a watermark change.
  const bool compares_delays = project.standalone_folder.empty();
  const dataflow::StreamPlan plan(flow.query.rel, flow.mode);
  const dataflow::StateFit fit = FitOf(state, plan, compares_delays);
  if (fit.obstacle.empty() && !project.remote && !flow.target.refresh.keeps_state) {
    const std::string unpadded =
        UnpaddedKeys(state, plan, flow.target.log->engine(), flow.CheckpointFolder());
    if (!unpadded.empty())
      return Obstacle{kStateIncompatible, unpadded, "use --keep-state if no key has changed", true};
  }
  if (!fit.obstacle.empty() || (project.remote && !fit.incompatibility.empty())) {
    const std::string& change = fit.obstacle.empty() ? fit.incompatibility : fit.obstacle;
    return Obstacle{kStateIncompatible, WithPolicyNote(change, flow), "undo the change"};
  }
  if (flow.target.refresh.keeps_state) return std::nullopt;
  if (fit.incompatibility.empty()) {
    if (TablesWithPolicies(flow).empty() || !HasOutdatedColumns(state, plan)) return std::nullopt;
    return Obstacle{
        kStateIncompatible,
        WithPolicyNote("the rows that wait in its join may hold values that are now hidden", flow),
        "use --keep-state to join them as they were read", true};
  }
  return Obstacle{kStateIncompatible, WithPolicyNote(fit.incompatibility, flow),
                  "use --keep-state, as `headrace plan` describes it", true};
}

/// For a flow whose `what`, its sequence or its keys, now come from elsewhere.
std::optional<Obstacle> OriginObstacle(const Flow& flow, std::string_view what,
                                       const ValueOrigin& was, const ValueOrigin& is) {
  if (was == ValueOrigin() || is == ValueOrigin() || flow.target.refresh.keeps_state)
    return std::nullopt;
  const bool by_formula = !was.formula.empty() && !is.formula.empty();
  if (by_formula ? was.formula == is.formula : was.columns == is.columns) return std::nullopt;
  const auto text = was.columns == is.columns ? &ValueOrigin::formula : &ValueOrigin::columns;
  const std::string change =
      fmt::format("its {} changed from [{}] to [{}]", what, was.*text, is.*text);
  return Obstacle{flow.As<CdcFlow>() ? kChangesIncompatible : kStateIncompatible,
                  WithPolicyNote(change, flow),
                  "use --keep-state if the new values compare with the stored ones", true};
}

/// Whether another time zone may give other values. It errs towards yes: a reader parses a time
/// that has no offset in the session's zone, and nothing tells which times have one.
bool DependsOnTimeZone(const Flow& flow) {
  const auto is_zoned = [](const kernel::Expr& part) {
    const auto* call = part.As<kernel::Call>();
    return plan::Holds(part.type, TypeId::kTimestamp) ||
           (call && call->key.name.find("unix") != std::string::npos);
  };
  const auto* cdc = flow.As<CdcFlow>();
  bool depends = cdc && (Contains(*cdc->sequence, is_zoned) ||
                         std::ranges::any_of(cdc->key_columns, [&](size_t key) {
                           return Contains(*cdc->values[key], is_zoned);
                         }));
  ForEachRel(*flow.query.rel, [&](const kernel::Rel& rel) {
    for (const kernel::ExprPtr& expr : ExprsOf(rel)) depends |= Contains(*expr, is_zoned);
  });
  return depends;
}

/// Stored keys, windows and sequences would be compared with those of another zone. Outside a
/// pipeline, Spark lets the zone change.
std::optional<Obstacle> TimeZoneObstacle(const Flow& flow, const Manifest& last,
                                         const Project& project) {
  const auto* cdc = flow.As<CdcFlow>();
  const bool has_state = !last.stream.operators.empty() || (cdc && !cdc->written.from_snapshot);
  if (!has_state || last.time_zone.empty() || last.time_zone == TimeZoneOf(flow) ||
      flow.target.refresh.keeps_state || !project.standalone_folder.empty() ||
      !DependsOnTimeZone(flow))
    return std::nullopt;
  return Obstacle{
      cdc ? kChangesIncompatible : kStateIncompatible,
      fmt::format("the time zone changed from {} to {}", last.time_zone, TimeZoneOf(flow)),
      "set spark.sql.session.timeZone back, use --keep-state if no stored key or sequence depends "
      "on it",
      true};
}

}  // namespace

std::optional<Obstacle> Resume(Flow& flow, const std::optional<Manifest>& last,
                               const Project& project) {
  if (HasRunOnce(flow, last)) return std::nullopt;
  const Dataset& table = flow.target;
  // An ingested table meets this as its flow runs, and may then refresh on its own.
  const bool is_ingested = table.definition.table.properties.Has(kIngestedFrom);
  if (flow.As<CdcFlow>() && table.stored && !table.refresh.is_full && !is_ingested) {
    const HelperTables helpers(table.log->engine(), *table.stored, table.generation);
    if (const std::string incompatibility = IncompatibilityOf(flow, *table.stored, helpers);
        !incompatibility.empty())
      return Obstacle{kChangesIncompatible, incompatibility, "undo the change"};
  }
  std::optional<Obstacle> obstacle;
  if (flow.query.rel->is_stream) {
    obstacle = MatchStreams(flow, last ? last->stream : dataflow::StreamState());
    if (!obstacle && last) UndoSwap(flow, *last);
    if (!obstacle && last) obstacle = StateObstacle(flow, last->stream, project);
    if (!obstacle && last) obstacle = NewStreamObstacle(flow, last->stream);
  }
  if (obstacle || !last) return obstacle;
  obstacle = TimeZoneObstacle(flow, *last, project);
  if (!obstacle)
    obstacle = OriginObstacle(flow, "sequence", last->sequence, SequenceOf(flow, project));
  if (obstacle || is_ingested) return obstacle;
  return OriginObstacle(flow, "keys", last->keys, KeysOf(flow, project));
}

void ResumeOrThrow(Flow& flow, const Project& project) {
  const Dataset& table = flow.target;
  if (!flow.query.rel || (!flow.query.rel->is_stream && !flow.As<CdcFlow>()) ||
      table.refresh.replays)
    return;
  const std::optional<Obstacle> obstacle = Resume(flow, StoredManifest(flow), project);
  if (!obstacle) return;
  const std::string afresh = fmt::format(
      "use --full-refresh {}, which starts again from what the sources still hold", table.label);
  throw Error(obstacle->error_class, "{} cannot go on from its stored state: {}", flow.label,
              obstacle->reason)
      .Hint(!project.standalone_folder.empty() ? "undo the change, or give a new checkpointLocation"
            : obstacle->way_out.empty()        ? afresh
                                               : obstacle->way_out + ", or " + afresh);
}

}  // namespace headrace::pipeline
