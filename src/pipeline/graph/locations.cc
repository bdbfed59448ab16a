#include "pipeline/graph/locations.h"

#include <algorithm>
#include <filesystem>

namespace headrace::pipeline {
namespace {

using catalog::Relation;
using warehouse::Warehouse;

/// The same for each spelling of a folder.
std::string PlaceOf(const Warehouse& warehouse, const std::string& root) {
  const std::optional<std::string> local = warehouse.LocalPath(root);
  std::error_code unreadable;
  std::string place = local ? std::filesystem::weakly_canonical(*local, unreadable).string() : root;
  if (unreadable) place = root;
  return place.substr(0, place.find_last_not_of('/') + 1);
}

void CheckUnmoved(const Dataset& table, const Relation& before, const Graph& graph) {
  const delta::SnapshotPtr old = graph.warehouse.LogOf(before)->Find();
  if (!old || old->files.empty()) return;
  if (table.stored && table.stored->metadata.id == old->metadata.id) return;
  throw Error("CANNOT_CHANGE_LOCATION", "{} has its rows at {}, and its definition says {}",
              table.label, old->root, table.log->root())
      .At(table.definition.place)
      .Hint(fmt::format("move its folder there, or to build it again first run: headrace sql "
                        "\"DROP TABLE {}\"",
                        table.name.ToString()));
}

}  // namespace

void CheckLocations(const Graph& graph) {
  Warehouse& warehouse = graph.warehouse;
  std::vector<const Dataset*> tables;
  std::vector<Relation> others;
  warehouse.catalog().Look([&](const catalog::Names& names) {
    for (const Dataset& table : graph.datasets) {
      if (table.IsView() || table.kind == Dataset::Kind::kSink || table.definition.is_private)
        continue;
      const std::optional<Relation> before = names.Find(table.name);
      if (table.definition.table.location || (before && !before->location.empty()))
        tables.push_back(&table);
    }
    if (!tables.empty()) others = names.Relations();
  });
  if (tables.empty()) return;

  std::map<std::string, catalog::TableName> owners;
  for (const Relation& relation : others) {
    if (relation.pipeline.empty() || relation.kind == Relation::Kind::kView) continue;
    const auto own = std::ranges::find(tables, relation.name, &Dataset::name);
    if (own == tables.end())
      owners.emplace(PlaceOf(warehouse, warehouse.LogOf(relation)->root()), relation.name);
    if (own != tables.end() && relation.pipeline == graph.project.name)
      CheckUnmoved(**own, relation, graph);
  }
  for (const Dataset* table : tables) {
    const auto [owner, is_free] =
        owners.emplace(PlaceOf(warehouse, table->log->root()), table->name);
    if (is_free) continue;
    throw Error("LOCATION_OVERLAP", "{} and {} both lie at {}", owner->second.ToString(),
                table->name.ToString(), table->log->root())
        .At(table->definition.place)
        .Hint("give each table a folder of its own");
  }
}

}  // namespace headrace::pipeline
