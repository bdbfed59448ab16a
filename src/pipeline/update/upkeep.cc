#include "pipeline/update/upkeep.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/log.h"
#include "connectors/delta/delta_stream.h"
#include "delta/properties.h"
#include "delta/upkeep.h"
#include "delta/vacuum.h"
#include "incremental/cdc/purge.h"
#include "pipeline/update/checkpoint.h"

namespace headrace::pipeline {
namespace {

using incremental::NeedsPurge;
using incremental::PurgeHelpers;
using warehouse::Warehouse;

constexpr int64_t kPeriodMillisMax = 86'400'000;
constexpr int64_t kPeriodMillisMin = 1000;
constexpr std::chrono::minutes kSurveyLife{1};

/// Its time is that of the last vacuum.
std::string MarkerOf(const delta::Snapshot& table) { return table.root + "/_headrace/vacuumed"; }

/// By table id, the first version that some flow of the warehouse has not read.
std::map<std::string, int64_t> SurveyReaders(Warehouse& warehouse) {
  storage::FileSystem& files = warehouse.files();
  std::vector<std::string> roots;
  for (const catalog::Relation& relation :
       warehouse.catalog().Look([](const catalog::Names& names) { return names.Relations(); })) {
    if (!relation.pipeline.empty()) roots.push_back(warehouse.LogOf(relation)->root());
  }
  for (const storage::FileInfo& pipeline : files.List(warehouse.root() + "/pipelines")) {
    for (const char* folder : {"/tables", "/sinks"})
      std::ranges::move(RootsUnder(files, pipeline.path + folder), std::back_inserter(roots));
  }
  std::map<std::string, int64_t> first_unread;
  const auto note = [&](const std::string& table_id, int64_t version) {
    int64_t& first = first_unread.try_emplace(table_id, version).first->second;
    first = std::min(first, version);
  };
  for (const std::string& root : roots) {
    for (const StoredFlow& flow : ManifestsAt(files, root)) {
      for (const auto& [key, position] : flow.manifest.stream.positions) {
        if (const auto at = connectors::DeltaOffset::Of(position)) note(at->table_id, at->version);
      }
      for (const std::string& input : flow.manifest.inputs) {
        const std::vector<std::string> parts = SplitText(input, '@');
        if (const auto version = parts.size() == 2 ? ParseInt(parts[1]) : std::nullopt)
          note(parts[0], *version + 1);
      }
    }
  }
  return first_unread;
}

}  // namespace

void KeepCompact(const Dataset& table, const std::stop_token& stop) {
  const std::lock_guard lock(*table.run.write_mutex);
  const bool is_managed = table.plan.wanted.properties.Bool("pipelines.autoOptimize.managed", true);
  if (is_managed && !table.IsOutside()) delta::OptimizeIfDue(*table.log, stop);
}

bool AutoVacuum::IsDue(const delta::Snapshot& table) {
  const int64_t now = NowMillis();
  const int64_t period =
      std::clamp(delta::FileRetentionMillis(table.metadata), kPeriodMillisMin, kPeriodMillisMax);
  std::unique_lock lock(mutex_);
  int64_t& due =
      due_millis_.try_emplace(table.root, table.metadata.created_millis + period).first->second;
  if (now < due) return false;
  due = now + period;
  lock.unlock();
  const std::optional<storage::FileInfo> marker = warehouse_.files().Stat(MarkerOf(table));
  return !marker || now >= marker->modified_micros / 1000 + period;
}

std::optional<int64_t> AutoVacuum::FirstUnread(const delta::Snapshot& table) {
  const std::lock_guard lock(mutex_);
  if (!surveyed_ || Clock::now() - *surveyed_ > kSurveyLife) {
    first_unread_ = SurveyReaders(warehouse_);
    surveyed_ = Clock::now();
  }
  const auto found = first_unread_.find(table.metadata.id);
  return found == first_unread_.end() ? std::nullopt : std::optional(found->second);
}

void AutoVacuum::RunIfDue(delta::Log& log, const std::stop_token& stop) {
  try {
    const delta::SnapshotPtr table = stop.stop_requested() ? nullptr : log.Find();
    if (!table || !IsDue(*table)) return;
    if (NeedsPurge(log)) PurgeHelpers(log, stop);
    std::vector<std::string> paths =
        UnneededFiles(log, delta::FileRetentionMillis(table->metadata));
    std::erase_if(paths, std::not_fn(delta::IsNamedAsData));
    if (const auto first = paths.empty() ? std::nullopt : FirstUnread(*table))
      SpareFilesOfCommits(log, *first, paths);
    for (const std::string& path : paths) warehouse_.files().Remove(path);
    warehouse_.files().Put(MarkerOf(*table), "");
  } catch (const Error& error) {
    if (!error.Is(delta::kConflict) && !error.Is(kCanceled))
      Warn(fmt::format("{} is whole but was not vacuumed: {}", log.root(), error.message()));
  }
}

void AutoVacuum::RunIfDue(const Dataset& table, const std::stop_token& stop) {
  if (table.IsView() || table.kind == Dataset::Kind::kSink) return;
  const std::lock_guard lock(*table.run.write_mutex);
  RunIfDue(*table.log, stop);
}

}  // namespace headrace::pipeline
