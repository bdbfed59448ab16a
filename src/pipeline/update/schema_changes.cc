#include "pipeline/update/schema_changes.h"

#include "base/clock.h"
#include "base/log.h"
#include "connectors/delta/delta_source.h"
#include "connectors/files/file_source.h"
#include "connectors/restarts.h"
#include "delta/column_mapping.h"
#include "pipeline/graph/stored_columns.h"
#include "types/schema_change.h"
#include "warehouse/generation.h"

namespace headrace::pipeline {

using warehouse::kAccessChanged;
using warehouse::kGenerationApp;

bool IsRefreshDue(const Dataset& table) {
  const Options& properties = table.definition.table.properties;
  if (!properties.Has(kAutoFullRefreshHours)) return false;
  const int64_t last = table.log->Latest()->apps.at(kGenerationApp).updated_millis.value_or(0);
  return (NowMillis() - last) / 3'600'000 >= properties.Int(kAutoFullRefreshHours, 0);
}

bool SchemaChanges::Restarts(const Flow& flow, const Error& error) {
  if (error.Is(connectors::kFullRefreshNeeded) && IsRefreshDue(flow.target)) {
    Warn(fmt::format("{}; {} gets a full refresh", error.message(), flow.target.label));
    const std::lock_guard lock(mutex_);
    to_refresh_.insert(flow.target.label);
    return true;
  }
  if (error.Is(kAccessChanged)) {
    shared_.events.Add(RestartEvent(flow, error));
    return true;
  }
  const bool restarts = shared_.project.standalone_folder.empty()
                            ? error.Is(connectors::kSchemaEvolved) ||
                                  error.Is(connectors::kDeltaSchemaChanged) ||
                                  error.Is(connectors::kSourceSchemaChanged)
                            : error.Is(connectors::kSchemaFollowed);
  if (!restarts) return false;
  Warn(fmt::format("{}; it starts again with the new columns", error.message()));
  shared_.events.Add(RestartEvent(flow, error));
  return true;
}

void SchemaChanges::AddFullRefreshes(Graph& graph) {
  const std::lock_guard lock(mutex_);
  for (Dataset& table : graph.datasets) {
    if (table.run.is_settled || table.refresh.is_full || to_refresh_.erase(table.label) == 0)
      continue;
    table.refresh.is_full = table.refresh.is_by_policy = true;
    ++table.generation;
  }
}

void SchemaChanges::Report(const Graph& graph) {
  const std::lock_guard lock(mutex_);
  for (const Dataset& table : graph.datasets) {
    if (!table.stored || table.plan.table.root.empty()) continue;
    // A materialized view stays as it is stored until its flow has run.
    Schema& known =
        reported_.try_emplace(table.label, ActiveColumns(table.stored->metadata)).first->second;
    const Schema planned = ActiveColumns(table.plan.table.metadata);
    const Schema before = std::exchange(known, planned);
    const std::vector<SchemaChange> changes = CompareSchemas(before, planned);
    if (changes.empty()) continue;
    shared_.events.Add(SchemaChangeEvent(table, before, planned));
    shared_.progress.AddSchemaChange(
        fmt::format("Schema of {}: {}", table.label, ChangesText(changes)));
  }
}

void CheckTablesUnchanged(const Flow& flow) {
  ForEachRel(*flow.query.rel, [](const kernel::Rel& rel) {
    const auto* scan = rel.As<kernel::Scan>();
    const auto* table =
        scan ? dynamic_cast<const connectors::DeltaSource*>(scan->source.get()) : nullptr;
    if (!table) return;
    const auto changes =
        CompareSchemas(table->schema(), delta::WithoutMapping(table->Version()->metadata.schema));
    if (changes.empty()) return;
    throw Error(connectors::kDeltaSchemaChanged, "{} has {}", table->Describe(),
                ChangesText(changes));
  });
}

}  // namespace headrace::pipeline
