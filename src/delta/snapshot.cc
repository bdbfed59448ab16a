#include "delta/snapshot.h"

#include "base/error.h"
#include "delta/action_json.h"

namespace headrace::delta {

std::optional<int64_t> Snapshot::VersionOf(const std::string& app_id) const {
  const auto found = apps.find(app_id);
  return found == apps.end() ? std::nullopt : std::optional(found->second.version);
}

Replay::Replay(Snapshot start)
    : snapshot_(std::move(start)), has_protocol_(snapshot_.version >= 0) {}

void Replay::Apply(const Actions& actions) {
  has_protocol_ |= actions.protocol.has_value();
  if (actions.protocol) snapshot_.protocol = *actions.protocol;
  if (actions.metadata) snapshot_.metadata = *actions.metadata;
  for (const auto& [id, app] : actions.apps) snapshot_.apps[id] = app;
  for (const auto& [name, domain] : actions.domains) {
    snapshot_.domains[name] = domain.configuration;
    if (domain.removed) snapshot_.domains.erase(name);
  }
  snapshot_.files = snapshot_.files.With(actions.removes, actions.adds);
  for (const FilePtr& file : actions.removes) tombstones_[file->Key()] = file;
  if (tombstones_.empty()) return;
  for (const FilePtr& file : actions.adds) tombstones_.erase(file->Key());
}

SnapshotPtr Replay::Finish(int64_t version) && {
  if (!has_protocol_ || snapshot_.metadata.id.empty()) {
    throw Error(kDamagedLog, "the log of {} has no {} action up to version {}", snapshot_.root,
                has_protocol_ ? "metaData" : "protocol", version);
  }
  snapshot_.version = version;
  return std::make_shared<const Snapshot>(std::move(snapshot_));
}

Files Replay::Tombstones() const {
  Files files;
  for (const auto& [key, file] : tombstones_) files.push_back(file);
  return files;
}

}  // namespace headrace::delta
