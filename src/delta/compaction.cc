#include "delta/compaction.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/scheduler.h"
#include "delta/features.h"
#include "delta/new_files.h"
#include "delta/properties.h"
#include "delta/row_tracking.h"
#include "delta/scan.h"
#include "delta/skipping.h"

namespace headrace::delta {
namespace {

double DeletedShare(const DataFile& file) {
  if (!file.deleted) return 0;
  const auto deleted = static_cast<double>(file.deleted->cardinality);
  return deleted / (deleted + static_cast<double>(LiveRows(file).value_or(0)));
}

/// Files under 256 kB are of one class, as their cost is all in their number.
int SizeClass(const DataFile& file) {
  return (std::bit_width(static_cast<uint64_t>(file.size) >> 18) + 2) / 3;
}

/// Each bin becomes one file.
std::vector<Files> BinsOf(const Snapshot& table, const CompactionPolicy& policy) {
  std::map<std::pair<TextMap, int>, Files> small;
  std::vector<Files> bins;
  const auto alone_if_worn = [&](const FilePtr& file) {
    if (DeletedShare(*file) > policy.deleted_share_max) bins.push_back({file});
  };
  for (const FilePtr& file : table.files) {
    // Files that were sorted by their clustering keys are not mixed with others.
    if (file->size < policy.small_bytes && file->clustering_provider.empty()) {
      small[{file->partition_values, policy.by_size_class ? SizeClass(*file) : 0}].push_back(file);
    } else {
      alone_if_worn(file);
    }
  }
  for (auto& [key, files] : small) {
    if (files.size() < policy.small_files_min) {
      std::ranges::for_each(files, alone_if_worn);
      continue;
    }
    std::ranges::stable_sort(files, {}, &DataFile::time_millis);
    int64_t room = 0;
    for (const FilePtr& file : files) {
      if (room < file->size) {
        bins.emplace_back();
        room = TargetFileBytes(table.metadata);
      }
      room -= file->size;
      bins.back().push_back(file);
    }
  }
  std::erase_if(bins, [](const Files& bin) { return bin.size() == 1 && !bin[0]->deleted; });
  return bins;
}

}  // namespace

CompactionPolicy CompactionPolicy::Thorough(const Metadata& table) {
  return {TargetFileBytes(table) / 2};
}

CompactionPolicy CompactionPolicy::Routine(const Metadata& table) {
  return {TargetFileBytes(table) / 32, 16, true, 0.4};
}

Transaction Rearrangement(const SnapshotPtr& table, const Files& before, const Files& after) {
  // The new files take the place of the old in the order in which a stream reads a snapshot.
  int64_t time = 1;
  for (const FilePtr& file : before) time = std::max(time, file->time_millis);
  const auto unchanged = [time](const Files& files) {
    Files copies;
    for (const FilePtr& file : files) {
      auto copy = std::make_shared<DataFile>(*file);
      copy->data_change = false;
      copy->time_millis = time;
      copies.push_back(std::move(copy));
    }
    return copies;
  };
  Transaction transaction{
      table, "OPTIMIZE", {.adds = unchanged(after), .removes = unchanged(before)}};
  transaction.metrics = {{"numAddedFiles", std::to_string(after.size())},
                         {"numRemovedFiles", std::to_string(before.size())}};
  return transaction;
}

std::optional<Transaction> Compact(const kernel::Engine& engine, const SnapshotPtr& table,
                                   const CompactionPolicy& policy, const std::stop_token& stop) {
  const std::vector<Files> bins = BinsOf(*table, policy);
  if (bins.empty()) return std::nullopt;
  return Merge(engine, table, bins, stop);
}

Transaction Merge(const kernel::Engine& engine, const SnapshotPtr& table,
                  const std::vector<Files>& bins, const std::stop_token& stop) {
  CheckWritable(*table);
  const SnapshotPtr tracked = WithTrackedColumns(table);
  std::vector<size_t> columns(tracked->metadata.schema.size());
  std::iota(columns.begin(), columns.end(), 0);
  std::vector<kernel::TablePtr> rows;
  std::vector<std::vector<kernel::Split>> splits;
  Files before;
  for (const Files& bin : bins) {
    rows.push_back(ScanFiles(engine, tracked, WholeFiles(bin), {tracked->metadata.schema}));
    splits.push_back(rows.back()->Splits({columns}));
    before.insert(before.end(), bin.begin(), bin.end());
  }
  NewFiles files(engine, *tracked);
  ParallelFor(bins.size(), [&](size_t bin) {
    const auto sink = files.Sinks()(bin);
    for (const kernel::Split& split : splits[bin]) Drain(split, *sink, stop);
    sink->Finish();
  });
  return Rearrangement(table, before, files.Take());
}

}  // namespace headrace::delta
