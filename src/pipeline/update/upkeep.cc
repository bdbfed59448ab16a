#include "pipeline/update/upkeep.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/log.h"
#include "connectors/delta/delta_stream.h"
#include "delta/properties.h"
#include "delta/upkeep.h"
#include "delta/vacuum.h"
#include "pipeline/cdc/purge.h"
#include "pipeline/update/manifest.h"

namespace headrace::pipeline {
namespace {

constexpr int64_t kPeriodMillisMax = 86'400'000;
constexpr int64_t kPeriodMillisMin = 1000;
constexpr std::chrono::minutes kSurveyLife{1};

/// Its time is that of the last vacuum.
std::string MarkerOf(const delta::Snapshot& table) { return table.root + "/_headrace/vacuumed"; }

/// Finds how far the flows in a warehouse have read each Delta table.
class ReaderSurvey {
 public:
  explicit ReaderSurvey(storage::FileSystem& files) : files_(files) {}

  void AddTable(const std::string& root) {
    for (const std::string& generation : FoldersIn(root + "/_headrace")) {
      for (const std::string& flow : FoldersIn(generation)) {
        for (const storage::FileInfo& file : files_.List(flow)) {
          if (file.path.ends_with(".json")) AddManifest(file.path);
        }
      }
    }
  }

  /// For each table under `folder`.
  void AddTablesUnder(const std::string& folder) {
    if (!files_.List(folder + "/_headrace").empty()) return AddTable(folder);
    for (const std::string& inner : FoldersIn(folder)) AddTablesUnder(inner);
  }

  std::vector<std::string> FoldersIn(const std::string& folder) const {
    std::vector<std::string> folders;
    for (storage::FileInfo& entry : files_.List(folder)) {
      if (entry.is_directory) folders.push_back(std::move(entry.path));
    }
    return folders;
  }

  std::map<std::string, int64_t> first_unread;

 private:
  void Note(const std::string& table_id, int64_t version) {
    int64_t& first = first_unread.try_emplace(table_id, version).first->second;
    first = std::min(first, version);
  }

  void AddManifest(const std::string& path) {
    try {
      const Manifest manifest = Manifest::Read(files_, path);
      for (const auto& [key, position] : manifest.stream.positions) {
        if (const auto offset = connectors::DeltaOffset::Of(position))
          Note(offset->table_id, offset->version);
      }
      for (const std::string& input : manifest.inputs) {
        const size_t at = input.find('@');
        const auto version =
            at == std::string::npos ? std::nullopt : ParseInt(input.substr(at + 1));
        if (version) Note(input.substr(0, at), *version + 1);
      }
    } catch (const Error& error) {  // Its flow has just removed it, or cannot go on from it.
      if (!error.Is(kCheckpointUnreadable)) throw;
    }
  }

  storage::FileSystem& files_;
};

}  // namespace

void KeepCompact(const Dataset& table, const std::stop_token& stop) {
  const std::lock_guard lock(*table.turn);
  const bool is_managed = table.wanted.properties.Bool("pipelines.autoOptimize.managed", true);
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
    ReaderSurvey survey(warehouse_.files());
    for (const catalog::Relation& relation :
         warehouse_.catalog().Look([](const catalog::Names& names) { return names.Relations(); })) {
      if (!relation.pipeline.empty()) survey.AddTable(warehouse_.LogOf(relation)->root());
    }
    for (const std::string& pipeline : survey.FoldersIn(warehouse_.root() + "/pipelines")) {
      survey.AddTablesUnder(pipeline + "/tables");
      survey.AddTablesUnder(pipeline + "/sinks");
    }
    first_unread_ = std::move(survey.first_unread);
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
  const std::lock_guard lock(*table.turn);
  RunIfDue(*table.log, stop);
}

}  // namespace headrace::pipeline
