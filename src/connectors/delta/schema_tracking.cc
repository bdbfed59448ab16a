#include "connectors/delta/schema_tracking.h"

#include <zlib.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "connectors/restarts.h"
#include "delta/action_json.h"
#include "delta/column_mapping.h"

namespace headrace::connectors {
namespace {

using Kind = SchemaChange::Kind;

constexpr int kFormatVersion = 1;
constexpr const char* kFileName = "/columns.json";
constexpr const char* kSettingPrefix = "spark.databricks.delta.streaming.";

bool IsAdditive(const SchemaChange& change) {
  return change.kind == Kind::kAdded || change.kind == Kind::kWidened;
}

std::string SwitchName(Kind kind) {
  return fmt::format("allowSourceColumn{}", kind == Kind::kRenamed   ? "Rename"
                                            : kind == Kind::kDropped ? "Drop"
                                                                     : "TypeChange");
}

}  // namespace

void SchemaTracking::LoadFile(const std::string& path, const delta::Snapshot& table) {
  storage::FileSystem& files = spec_.log->engine().files();
  if (!files.Stat(path)) return;
  const auto json = nlohmann::json::parse(files.ReadAll(path), nullptr, false);
  if (!json.is_object() || json.value("version", 0) != kFormatVersion) {
    throw Error("CHECKPOINT_UNREADABLE", "{} is damaged, or from a later version of Headrace",
                path);
  }
  delta::Actions actions;
  delta::ReadAction(json.at("action"), actions);
  if (!actions.metadata || actions.metadata->id != table.metadata.id) return;
  reached_ = {json.at("tableVersion"), *actions.metadata};
  path_ = path;
}

void SchemaTracking::Load(const delta::Snapshot& table) {
  const std::string& folder = spec_.schema_folder;
  if (folder.empty()) return;
  LoadFile(path_ = folder + kFileName, table);
  if (reached_) return;
  // The query may have had another name for the table.
  for (const auto& other : spec_.log->engine().files().List(folder.substr(0, folder.rfind('/')))) {
    if (!reached_ && other.is_directory) LoadFile(other.path + kFileName, table);
  }
}

void SchemaTracking::Store(const Reached& reached) const {
  if (spec_.schema_folder.empty()) return;
  const nlohmann::json json = {
      {"version", kFormatVersion},
      {"tableVersion", reached.version},
      {"action", delta::ActionsToJson({.metadata = reached.metadata}).at(0)}};
  spec_.log->engine().files().Put(path_, json.dump());
}

std::vector<SchemaChange> SchemaTracking::BreaksUpTo(const delta::Snapshot& table) const {
  if (!reached_) return {};
  auto changes = CompareSchemas(reached_->metadata.schema, table.metadata.schema);
  std::erase_if(changes, IsAdditive);
  return changes;
}

std::string SchemaTracking::StreamSuffix() const {
  const std::string text = spec_.options.Text("schemaTrackingLocation", spec_.name);
  return fmt::format(".ckpt_{}",
                     crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

std::vector<std::string> SchemaTracking::Switches(Kind kind) const {
  std::vector<std::string> names = {SwitchName(kind)}, values;
  if (const auto value = spec_.options.Get(names[0])) values.push_back(Lower(*value));
  if (kind != Kind::kWidened) names.emplace_back("allowSourceColumnRenameAndDrop");
  for (const std::string& name : names) {
    for (const std::string& key : {name, name + StreamSuffix()}) {
      if (const auto value = spec_.configuration.Get(kSettingPrefix + key))
        values.push_back(Lower(*value));
    }
  }
  return values;
}

bool SchemaTracking::Allows(const std::vector<SchemaChange>& changes, int64_t version) const {
  const auto fits = [&](const std::string& value) {
    return value == "always" || value == "true" || ParseInt(value) == version;
  };
  return std::ranges::any_of(changes, [](const auto& c) { return c.kind != Kind::kAdded; }) &&
         std::ranges::all_of(changes, [&](const SchemaChange& change) {
           return change.kind == Kind::kAdded || std::ranges::any_of(Switches(change.kind), fits);
         });
}

bool SchemaTracking::CanFollow(const delta::Snapshot& table,
                               const std::vector<SchemaChange>& breaks) const {
  return delta::MappingOf(table.metadata) != delta::Mapping::kNone &&
         std::ranges::all_of(breaks, [&](const SchemaChange& change) {
           return change.kind != Kind::kRetyped &&
                  (spec_.options.Has("schemaTrackingLocation") || !Switches(change.kind).empty());
         });
}

std::optional<Schema> SchemaTracking::EarlierColumns() {
  const delta::SnapshotPtr latest = spec_.log->Find();
  if (!latest) return std::nullopt;
  Load(*latest);
  const std::vector<SchemaChange> breaks = BreaksUpTo(*latest);
  if (breaks.empty() || !CanFollow(*latest, breaks)) return std::nullopt;
  return delta::WithoutMapping(reached_->metadata.schema);
}

delta::SnapshotPtr SchemaTracking::Start(const delta::SnapshotPtr& latest, bool resumes) {
  Load(*latest);
  delta::SnapshotPtr table = latest;
  if (const auto breaks = BreaksUpTo(*latest); resumes && !breaks.empty()) {
    if (!CanFollow(*latest, breaks)) {
      throw Error("DELTA_STREAMING_INCOMPATIBLE_SCHEMA_CHANGE", "{} has {}", spec_.name,
                  ChangesText(breaks))
          .Hint(
              "read it afresh, with a full refresh or a new checkpoint; under column mapping, the "
              "options allowSourceColumnRename and allowSourceColumnDrop follow such changes");
    }
    is_behind_ = true;
    auto earlier = std::make_shared<delta::Snapshot>(*latest);
    earlier->metadata = reached_->metadata;
    table = std::move(earlier);
  } else if (reached_ ? reached_->metadata.schema != latest->metadata.schema
                      : !latest->files.empty()) {
    Store({latest->version, latest->metadata});
  }
  const auto changes = CompareSchemas(spec_.schema, delta::WithoutMapping(table->metadata.schema));
  if (changes.empty()) return table;
  throw Error(Allows(changes, latest->version) ? kSchemaFollowed : kDeltaSchemaChanged, "{} has {}",
              spec_.name, ChangesText(changes))
      .Hint("start the query again");
}

std::string SchemaTracking::Obstacle(const delta::Snapshot& latest) {
  Load(latest);
  const std::vector<SchemaChange> breaks = BreaksUpTo(latest);
  if (breaks.empty() || CanFollow(latest, breaks)) return "";
  return fmt::format("{} has {}", spec_.name, ChangesText(breaks));
}

bool SchemaTracking::StopsAt(int64_t version) const {
  if (!is_behind_ || version <= reached_->version) return false;
  const std::optional<delta::Metadata> metadata = spec_.log->ReadCommit(version).metadata;
  return metadata && !CompareSchemas(reached_->metadata.schema, metadata->schema).empty();
}

void SchemaTracking::MoveTo(int64_t version) const {
  const delta::Metadata metadata = spec_.log->ReadCommit(version).metadata.value();
  const auto changes = CompareSchemas(reached_->metadata.schema, metadata.schema);
  Store({version, metadata});
  const auto first_break = std::ranges::find_if_not(changes, IsAdditive);
  const std::string_view outcome = Allows(changes, version)       ? kSchemaFollowed
                                   : first_break == changes.end() ? kDeltaSchemaChanged
                                                                  : kManualRestartNeeded;
  throw Error(outcome, "version {} of {} {}", version, spec_.name, ChangesText(changes))
      .Hint(first_break == changes.end()
                ? "start the query again"
                : fmt::format("start it again to go on; with {}{}{} = always it does not stop",
                              kSettingPrefix, SwitchName(first_break->kind), StreamSuffix()));
}

}  // namespace headrace::connectors
