#include "pipeline/graph/quarantine_rules.h"

#include "pipeline/graph/stored_columns.h"
#include "warehouse/quarantine_log.h"

namespace headrace::pipeline {
namespace {

using warehouse::HasQuarantine;
using warehouse::kBrokenRules;
using warehouse::kQuarantineProperty;
using warehouse::QuarantineLog;

void CheckReplay(const Flow& flow) {
  const std::string& table = flow.target.label;
  if (!HasQuarantine(flow.target.plan.wanted.properties)) {
    throw Error("QUARANTINE_NOT_ENABLED", "{} has no quarantine to replay", table)
        .Hint(fmt::format("give it the property '{}' = 'true'", kQuarantineProperty));
  }
  if (!flow.ReplacesAllRows()) return;
  throw Error("QUARANTINE_NOT_REPLAYABLE", "{} is written whole each time, so it takes no replay",
              table)
      .Hint("its next refresh passes all rows through the current rules");
}

}  // namespace

void CheckQuarantine(const Flow& flow) {
  const Dataset& table = flow.target;
  if (table.refresh.replays && table.refresh.is_selected) CheckReplay(flow);
  if (!HasQuarantine(table.plan.wanted.properties)) return;
  // A row that came back later would undo the newer rows that took its place.
  if (flow.As<ReplaceFlow>() && !flow.As<ReplaceFlow>()->sequence)
    throw Unsupported("a quarantine with REPLACE WHERE, or with updated aggregates");
  if (flow.As<CdcFlow>() && flow.As<CdcFlow>()->written.from_snapshot)
    throw Unsupported("a quarantine with AUTO CDC FROM SNAPSHOT");
  using Policy = sql::CreateDataset::RefreshPolicy;
  if (const Policy policy = table.definition.refresh_policy;
      policy == Policy::kIncremental || policy == Policy::kIncrementalStrict) {
    throw Error("MATERIALIZED_VIEW_NOT_INCREMENTALIZABLE",
                "{} cannot be refreshed incrementally: it has a quarantine", flow.label)
        .Hint("use REFRESH POLICY AUTO");
  }
  if (FindField(flow.query.schema, kBrokenRules)) {
    throw Error("COLUMN_ALREADY_EXISTS", "the quarantine of {} adds a column `{}` of its own",
                table.label, kBrokenRules)
        .Hint("rename the query's with AS");
  }
  if (!table.stored || table.refresh.is_full || table.refresh.replays || flow.ReplacesAllRows())
    return;
  try {
    QuarantineLog(table.log->engine(), *table.stored, flow.NameInTable())
        .Draft(flow.query.schema, /*keeps_rows=*/true);
  } catch (Error& error) {
    if (!error.Is("QUARANTINE_TYPE_CHANGED")) throw;
    throw error.Within(table.label)
        .Hint(fmt::format("`headrace replay {}` casts its rows, or {}", table.label,
                          FullRefreshHint(table)));
  }
}

}  // namespace headrace::pipeline
