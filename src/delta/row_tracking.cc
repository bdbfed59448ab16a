#include "delta/row_tracking.h"

#include <nlohmann/json.hpp>
#include <unordered_set>

#include "delta/footer_statistics.h"
#include "delta/properties.h"
#include "delta/skipping.h"

namespace headrace::delta {
namespace {

constexpr const char* kDomain = "delta.rowTracking";
constexpr const char* kHighest = "rowIdHighWaterMark";

void AddFilesWithoutIds(Actions& actions, const Snapshot& base) {
  if (base.files.AllHaveRowIds()) return;
  std::unordered_set<std::string> touched;
  for (const Files* files : {&actions.adds, &actions.removes}) {
    for (const FilePtr& file : *files) touched.insert(file->Key());
  }
  for (const FilePtr& file : base.files) {
    if (file->base_row_id || touched.contains(file->Key())) continue;
    auto again = std::make_shared<DataFile>(*file);
    again->data_change = false;
    actions.adds.push_back(std::move(again));
  }
}

}  // namespace

Tracked TrackedBy(const Field& field, const Metadata& table) {
  if (table.properties.Get(kRowIdColumnProperty) == field.name) return Tracked::kRowId;
  return table.properties.Get(kRowVersionColumnProperty) == field.name ? Tracked::kCommitVersion
                                                                       : Tracked::kNothing;
}

SnapshotPtr WithTrackedColumns(const SnapshotPtr& table) {
  const Options& properties = table->metadata.properties;
  const auto id = properties.Get(kRowIdColumnProperty),
             version = properties.Get(kRowVersionColumnProperty);
  if (!properties.Bool(kRowTracking, false) || !id || !version) return table;
  auto wider = std::make_shared<Snapshot>(*table);
  for (const std::string& name : {*id, *version})
    wider->metadata.schema.push_back({name, TypeId::kLong});
  return wider;
}

void AssignRowIds(const kernel::Engine& engine, Actions& actions, const Metadata& table,
                  const Snapshot* base, const std::string& root) {
  if (base && table.properties.Bool(kRowTracking, false)) AddFilesWithoutIds(actions, *base);
  int64_t highest = -1;
  if (base && base->domains.contains(kDomain))
    highest = nlohmann::json::parse(base->domains.at(kDomain)).at(kHighest);
  const int64_t before = highest;
  for (FilePtr& file : actions.adds) {
    if (file->base_row_id) continue;
    auto copy = std::make_shared<DataFile>(*file);
    const int64_t rows = StoredRowCount(engine, root, *file);
    if (!FileStatistics(*file).rows()) copy->stats = nlohmann::json{{"numRecords", rows}}.dump();
    copy->base_row_id = highest + 1;
    copy->default_row_commit_version = base ? base->version + 1 : 0;
    highest += rows;
    file = std::move(copy);
  }
  if (highest != before) actions.domains[kDomain] = {nlohmann::json{{kHighest, highest}}.dump()};
}

}  // namespace headrace::delta
