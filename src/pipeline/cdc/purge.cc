#include "pipeline/cdc/purge.h"

#include "delta/row_difference.h"
#include "pipeline/cdc/event_layout.h"
#include "pipeline/cdc/reconciliation.h"

namespace headrace::pipeline {
namespace {

HelperTables HelpersOf(const delta::Log& log, const delta::Snapshot& table) {
  return {log.engine(), table, table.VersionOf(kGenerationApp).value_or(0)};
}

/// Nullopt unless it is the target of AUTO CDC, and has had an update in format 2.
std::optional<ChangeTarget> TargetOf(const delta::Snapshot& table, const HelperTables& helpers) {
  const delta::SnapshotPtr events = helpers.Find(kEvents);
  const auto json = events ? events->metadata.properties.Get(kTargetProperty) : std::nullopt;
  if (!json) return std::nullopt;
  const Schema& kept = events->metadata.schema;
  return ChangeTarget::FromJson(*json, table.metadata, kept[*FindField(kept, "sequence")].type);
}

}  // namespace

bool NeedsPurge(delta::Log& log) {
  const delta::SnapshotPtr table = log.Latest();
  const HelperTables helpers = HelpersOf(log, *table);
  return helpers.HasDeletedRows() ||
         (TargetOf(*table, helpers) && delta::IsChangedSince(helpers.app_id(), log, *table));
}

void PurgeHelpers(delta::Log& log, const std::stop_token& stop) {
  const delta::SnapshotPtr table = log.Latest();
  HelperTables helpers = HelpersOf(log, *table);
  if (const std::optional<ChangeTarget> target = TargetOf(*table, helpers)) {
    const delta::Metadata stored = helpers.Find(kEvents)->metadata;
    helpers.Open(kEvents, EventLayout(*target).kept, stored.description, stored.properties);
    Reconcile(log, table, *target, helpers, {log.engine(), stop});
  }
  helpers.Purge(stop);
  helpers.CommitAlone(log, table, stop);
}

}  // namespace headrace::pipeline
