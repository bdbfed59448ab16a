#include "pipeline/update/checkpoint.h"

#include <algorithm>
#include <ranges>

#include "dataflow/plan/lineage.h"
#include "delta/row_difference.h"
#include "kernel/fingerprint.h"
#include "warehouse/generation.h"

namespace headrace::pipeline {
namespace {

using warehouse::kGenerationApp;

std::string PathOf(const std::string& folder, int64_t number) {
  return fmt::format("{}/{:020}.json", folder, number);
}

Manifest Read(const Flow& flow, int64_t number) {
  try {
    Manifest manifest =
        Manifest::Read(flow.target.log->engine().files(), PathOf(flow.CheckpointFolder(), number));
    manifest.event.flow = flow.name.ToString();
    manifest.event.dataset = flow.target.FullName();
    manifest.event.batch_id = number;
    manifest.previous = std::min(manifest.previous, number - 1);
    return manifest;
  } catch (Error& error) {
    if (!error.Is(kCheckpointUnreadable)) throw;
    const Dataset& table = flow.target;
    const char* cause = table.ledger.log && !table.IsOutside()
                            ? "a sink cannot go back to a table that it has left; else "
                            : "";
    throw error.Hint(
        fmt::format("{}restore the file, or use --full-refresh {}", cause, table.label));
  }
}

std::vector<std::string> FoldersIn(storage::FileSystem& files, const std::string& folder) {
  std::vector<std::string> folders;
  for (storage::FileInfo& entry : files.List(folder)) {
    if (entry.is_directory) folders.push_back(std::move(entry.path));
  }
  return folders;
}

/// Leaves out a manifest that is damaged, or that its flow has just removed.
void AddStored(storage::FileSystem& files, const std::string& name, const std::string& path,
               std::vector<StoredFlow>& flows) {
  try {
    flows.push_back({name, path.substr(0, path.rfind('/')), Manifest::Read(files, path)});
  } catch (const Error& error) {
    if (!error.Is(kCheckpointUnreadable)) throw;
  }
}

/// Searches the commits after `floor`, up to `version`, for one that changed rows and is no flow's.
/// With `trusts_flows` it leaves out those that a flow had seen when it committed, since that
/// flow's manifest tells of them.
bool HasEdit(const Dataset& table, int64_t generation, int64_t floor, int64_t version,
             bool trusts_flows) {
  const std::string prefix = AppIdPrefix(table, generation);
  const auto is_flow = [&](const auto& app) { return app.first.starts_with(prefix); };
  try {
    for (; version > floor; --version) {
      const delta::Actions commit = table.log->ReadCommit(version);
      if (commit.apps.contains(kGenerationApp)) break;
      if (std::ranges::none_of(commit.apps, is_flow)) {
        if (delta::ChangesRows(commit)) return true;
      } else if (trusts_flows && commit.info) {
        floor = std::max(floor, commit.info->read_version.value_or(-1));
      }
    }
  } catch (const Error& error) {
    if (!error.Is(delta::kVersionMissing)) throw;
  }
  return false;
}

}  // namespace

Checkpoint::Checkpoint(const Flow& flow, EventLog& events)
    : flow_(flow),
      events_(events),
      files_(flow.target.log->engine().files()),
      folder_(flow.CheckpointFolder()),
      table_(flow.target.log->Latest()),
      event_key_(table_->metadata.id + "/" + flow.AppId()),
      number_(table_->VersionOf(flow.AppId()).value_or(-1)) {
  if (number_ < 0) return;
  last_ = Read(flow, number_);
  std::vector<Event> missed;
  for (int64_t number = number_; number > events.LastAdded(event_key_);) {
    // A lost event log misses everything, and old manifests are gone.
    if (number != number_ && !files_.Stat(PathOf(folder_, number))) break;
    Manifest manifest = Read(flow, number);
    missed.push_back(std::move(manifest.event));
    number = manifest.previous;
  }
  for (Event& event : std::views::reverse(missed))
    events.AddCommitted(event, event_key_, *event.batch_id);
}

void Checkpoint::Commit(Manifest manifest, delta::Transaction transaction) {
  events_.Stamp(manifest.event);
  manifest.previous = number_;
  const int64_t base_version = transaction.base->version;
  if (flow_.target.kind == Dataset::Kind::kStreamingTable)
    manifest.is_table_edited = IsEditedBy(*transaction.base);
  const std::string text = manifest.ToJson();
  int64_t number = number_ + 1;
  while (!files_.PutIfAbsent(PathOf(folder_, number), text)) ++number;
  transaction.actions.apps[flow_.AppId()] = {number};
  table_ = delta::Commit(*flow_.target.log, std::move(transaction));
  examined_version_ = table_->version == base_version + 1 ? table_->version : base_version;
  number_ = number;
  manifest.event.batch_id = number;
  events_.AddCommitted(manifest.event, event_key_, number);
  last_ = std::move(manifest);
  events_.FlushIfDue();
}

bool Checkpoint::IsEditedBy(const delta::Snapshot& base) const {
  const std::optional<bool> known = last_ ? last_->is_table_edited : false;
  return known == true || HasEdit(flow_.target, flow_.target.generation, examined_version_,
                                  base.version, known.has_value());
}

void Checkpoint::CollectGarbage() {
  if (!last_) return;
  const int64_t needed = std::min(number_ - 1, events_.LastWritten(event_key_)) + 1;
  for (const storage::FileInfo& file : files_.List(folder_)) {
    if (file.path.ends_with(".json") && file.path < PathOf(folder_, needed))
      files_.Remove(file.path);
  }
  RemoveUnused(files_, folder_, last_->stream);
}

std::optional<Manifest> StoredManifest(const Flow& flow) {
  const delta::SnapshotPtr& table = flow.target.stored;
  const std::optional<int64_t> number = table ? table->VersionOf(flow.AppId()) : std::nullopt;
  return number ? std::optional(Read(flow, *number)) : std::nullopt;
}

std::string QueryDigest(const Flow& flow) {
  const kernel::RelPtr& query = flow.query.rel;
  return dataflow::Digest(kernel::Fingerprint(flow.gate ? *MakeFilter(query, flow.gate) : *query) +
                          JoinText(FieldNames(flow.query.schema), "\n"));
}

std::vector<StoredFlow> StoredFlows(const Dataset& table) {
  std::vector<StoredFlow> flows;
  if (!table.stored) return flows;
  const int64_t generation = table.generation - table.refresh.is_full;
  const std::string prefix = AppIdPrefix(table, generation);
  for (const auto& [id, app] : table.stored->apps) {
    if (!id.starts_with(prefix)) continue;
    const std::string name = id.substr(prefix.size());
    AddStored(table.log->engine().files(), name,
              PathOf(CheckpointFolder(table, generation, name), app.version), flows);
  }
  return flows;
}

bool IsEdited(const Dataset& table, const std::vector<StoredFlow>& flows) {
  const auto said = [](const StoredFlow& flow) { return flow.manifest.is_table_edited; };
  return std::ranges::count(flows, std::optional(true), said) > 0 ||
         HasEdit(table, table.generation - table.refresh.is_full, -1, table.stored->version,
                 std::ranges::count(flows, std::optional<bool>(), said) == 0);
}

std::vector<StoredFlow> ManifestsAt(storage::FileSystem& files, const std::string& root) {
  std::vector<StoredFlow> flows;
  for (const std::string& generation : FoldersIn(files, root + "/_headrace")) {
    for (const std::string& flow : FoldersIn(files, generation)) {
      for (const storage::FileInfo& file : files.List(flow)) {
        if (file.path.ends_with(".json"))
          AddStored(files, std::string(storage::BaseName(flow)), file.path, flows);
      }
    }
  }
  return flows;
}

std::vector<std::string> RootsUnder(storage::FileSystem& files, const std::string& folder) {
  const std::vector<std::string> folders = FoldersIn(files, folder);
  if (std::ranges::count(folders, "_headrace", storage::BaseName) > 0) return {folder};
  std::vector<std::string> roots;
  for (const std::string& inner : folders)
    std::ranges::move(RootsUnder(files, inner), std::back_inserter(roots));
  return roots;
}

}  // namespace headrace::pipeline
