#include "pipeline/graph/flow_kind.h"

#include "dataflow/runtime/operator_chain.h"
#include "incremental/views/view_plan.h"
#include "pipeline/graph/flow_columns.h"

namespace headrace::pipeline {
namespace {

using dataflow::OutputMode;
using incremental::ViewPlan;
using Kind = Dataset::Kind;

OutputMode ModeOf(const Flow& flow) {
  const Trigger& trigger = flow.trigger;
  if (!std::holds_alternative<sql::Append>(flow.definition.mode)) return OutputMode::kAppend;
  if (flow.target.kind != Kind::kSink) return trigger.mode.value_or(OutputMode::kTable);
  const bool is_live = trigger.real_time && flow.target.IsOutside();
  if (is_live && trigger.mode.value_or(OutputMode::kUpdate) == OutputMode::kUpdate)
    return OutputMode::kRealTime;
  return trigger.mode.value_or(OutputMode::kAppend);
}

void CheckStream(Flow& flow) {
  constexpr std::string_view kWrongMode = "STREAMING_OUTPUT_MODE.UNSUPPORTED_DATASOURCE";
  const Dataset& table = flow.target;
  flow.mode = ModeOf(flow);
  if (!table.IsOutside() && !flow.As<CdcFlow>()) MergeEquatedColumns(flow.query);
  const dataflow::StreamPlan plan(flow.query.rel, flow.mode);
  if (table.IsOutside()) {
    if (flow.trigger.real_time) dataflow::OperatorChain::Check(plan);
    return;
  }
  if (plan.has_updates && (table.kind == Kind::kSink || !GroupColumns(flow.query))) {
    throw Error(kWrongMode, "{} takes no updated aggregates", table.label)
        .Hint("write to a streaming table, with one GROUP BY as the query's last step");
  }
  if (plan.is_complete) flow.kind = OverwriteFlow();
  if ((flow.As<OverwriteFlow>() || plan.has_updates) && table.flows.size() > 1) {
    throw Error(kWrongMode, "{} replaces its earlier rows, and so must be the only flow into {}",
                flow.label, table.label)
        .Hint("append, and group by a window of a column that has a watermark");
  }
}

void CheckRefreshPolicy(const Flow& flow) {
  using Policy = sql::CreateDataset::RefreshPolicy;
  const Policy policy = flow.target.definition.refresh_policy;
  if (policy != Policy::kIncremental && policy != Policy::kIncrementalStrict) return;
  const ViewPlan plan(flow.query.rel);
  if (plan.issue.empty()) return;
  throw Error("MATERIALIZED_VIEW_NOT_INCREMENTALIZABLE", "{} cannot be refreshed incrementally: {}",
              flow.label, plan.reason)
      .Hint("use REFRESH POLICY AUTO");
}

}  // namespace

void CheckFlowKind(Flow& flow) {
  Dataset& table = flow.target;
  const bool streams = flow.query.rel->is_stream;
  if (table.kind == Kind::kEitherTable) {
    const bool appends = streams || flow.definition.mode.index() > 0 || table.flows.size() > 1;
    table.kind = appends ? Kind::kStreamingTable : Kind::kMaterializedView;
  }
  const auto wrong = [&](std::string_view subclass, std::string_view target, const char* hint) {
    return Error(fmt::format("INVALID_FLOW_QUERY_TYPE.{}", subclass),
                 "{} is a {}, and its query reads {} stream", flow.label, target,
                 streams ? "a" : "no")
        .Hint(hint);
  };
  if (table.kind == Kind::kMaterializedView && table.flows.size() > 1) {
    throw Error("MATERIALIZED_VIEW_WITH_MULTIPLE_QUERIES",
                "the materialized view {} takes no further flow", table.label)
        .At(table.flows[1]->definition.place);
  }
  if (table.kind == Kind::kMaterializedView && streams) {
    throw wrong("STREAMING_RELATION_FOR_MATERIALIZED_VIEW", "materialized view",
                "leave out STREAM, or make it a streaming table");
  }
  if (!flow.As<CdcFlow>() != !table.flows[0]->As<CdcFlow>()) {
    throw Error("AUTOCDC_INVALID_FLOW",
                "{} is a target of AUTO CDC, and so takes no other kind of flow", table.label);
  }
  const auto& mode = flow.definition.mode;
  if (!flow.As<CdcFlow>() && !std::holds_alternative<sql::Append>(mode) && table.flows.size() > 1) {
    throw Error("INVALID_FLOW_QUERY_TYPE", "{} has a REPLACE flow, and so takes no other",
                table.label);
  }
  const bool is_batch = std::holds_alternative<sql::ReplaceWhere>(mode) ||
                        (flow.As<CdcFlow>() && flow.As<CdcFlow>()->written.from_snapshot);
  if (is_batch && streams) {
    throw wrong("STREAMING_RELATION_FOR_BATCH_FLOW", "flow of snapshots or of REPLACE WHERE",
                "leave out STREAM");
  }
  if (flow.definition.once && streams && !flow.As<CdcFlow>()) {
    throw wrong("STREAMING_RELATION_FOR_ONCE_FLOW", "ONCE flow", "leave out STREAM, or ONCE");
  }
  if (table.kind == Kind::kStreamingTable && !flow.definition.once && !is_batch && !streams) {
    throw wrong("BATCH_RELATION_FOR_STREAMING_TABLE", "flow into a streaming table",
                "read with STREAM(...), or make it a materialized view");
  }
  if (table.kind == Kind::kSink && (!streams || !std::holds_alternative<sql::Append>(mode))) {
    throw Error("INVALID_FLOW_QUERY_TYPE.BATCH_RELATION_FOR_SINK",
                "the sink {} takes only flows that append from a stream", table.label);
  }
  if (table.kind == Kind::kMaterializedView) flow.kind = ViewFlow();
  flow.trigger = Trigger::From(flow.definition.scope.configuration);
  if (streams) CheckStream(flow);
  CheckRefreshPolicy(flow);
}

}  // namespace headrace::pipeline
