#include "incremental/cdc/purge.h"

#include "delta/row_difference.h"
#include "incremental/cdc/event_layout.h"
#include "incremental/cdc/reconciliation.h"
#include "warehouse/generation.h"

namespace headrace::incremental {
namespace {

using warehouse::GenerationOf;

HelperTables HelpersOf(const delta::Log& log, const delta::Snapshot& table) {
  return {log.engine(), table, GenerationOf(table)};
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

}  // namespace headrace::incremental
