#include "delta/history.h"

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "delta/deletion_vectors.h"
#include "delta/identities.h"
#include "delta/properties.h"
#include "types/datetime_text.h"

namespace headrace::delta {
namespace {

/// Those of `files` that `others` lacks, as changes of data.
Files OnlyIn(const Files& files, const Files& others) {
  std::set<std::string> keys;
  for (const FilePtr& file : others) keys.insert(file->Key());
  Files only;
  for (const FilePtr& file : files) {
    if (keys.contains(file->Key())) continue;
    auto copy = std::make_shared<DataFile>(*file);
    copy->data_change = true;
    only.push_back(std::move(copy));
  }
  return only;
}

}  // namespace

std::map<int64_t, int64_t> CommitMillis(Log& log) {
  const bool stamped = log.Latest()->metadata.properties.Bool(kInCommitTimestamps, false);
  std::map<int64_t, int64_t> times;
  int64_t last = INT64_MIN;
  for (const auto& [version, file] : log.List().commits) {
    const std::optional<CommitInfo> info = stamped ? log.ReadCommit(version).info : std::nullopt;
    times[version] = last = info && info->in_commit_millis
                                ? *info->in_commit_millis
                                : std::max(file.modified_micros / 1000, last + 1);
  }
  return times;
}

int64_t VersionAt(Log& log, int64_t millis) {
  const auto times = CommitMillis(log);
  const auto found = std::find_if(times.rbegin(), times.rend(),
                                  [&](const auto& entry) { return entry.second <= millis; });
  if (found != times.rend() && millis <= std::max(NowMillis(), found->second)) return found->first;
  throw Error(found == times.rend() ? "DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION"
                                    : "DELTA_TIMESTAMP_GREATER_THAN_COMMIT",
              "the log of {} has no version for {} UTC", log.root(),
              FormatTimestamp(millis * 1000));
}

int64_t VersionFrom(Log& log, int64_t millis) {
  for (const auto& [version, time] : CommitMillis(log)) {
    if (time >= millis) return version;
  }
  return log.Latest()->version + 1;
}

Transaction Restoration(Log& log, int64_t version) {
  const SnapshotPtr now = log.Latest(), then = log.At(version);
  Transaction transaction{
      now,
      "RESTORE",
      {.adds = OnlyIn(then->files, now->files), .removes = OnlyIn(now->files, then->files)},
      /*reads_rows=*/true,
      {{"version", std::to_string(version)}}};
  for (const FilePtr& file : transaction.actions.adds) {
    const std::string vector = file->deleted ? DeletionVectorPath(log.root(), *file->deleted) : "";
    for (const std::string& path : {file->Path(log.root()), vector}) {
      if (path.empty() || log.engine().files().Stat(path)) continue;
      throw Error("DELTA_RESTORE_MISSING_FILES", "version {} needs {}, which was vacuumed", version,
                  path);
    }
  }
  Metadata metadata = then->metadata;
  // Delta's own records only move forward.
  for (const auto& [key, value] : now->metadata.properties) {
    if (key == "delta.columnMapping.maxColumnId" || key.starts_with("delta.inCommitTimestamp") ||
        key == kInCommitTimestamps || key.starts_with("delta.rowTracking.") ||
        key == "delta.requireCheckpointProtectionBeforeVersion") {
      metadata.properties.Set(key, value);
    }
  }
  KeepMarks(metadata, now->metadata);
  if (metadata != now->metadata) transaction.actions.metadata = std::move(metadata);
  constexpr const char* kClustering = "delta.clustering";
  if (now->domains.contains(kClustering)) {
    const bool had = then->domains.contains(kClustering);
    transaction.actions.domains[kClustering] = {had ? then->domains.at(kClustering)
                                                    : R"({"clusteringColumns":[]})"};
  }
  return transaction;
}

}  // namespace headrace::delta
