#include "delta/row_changes.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "delta/features.h"
#include "delta/footer_statistics.h"
#include "delta/kept_row_ids.h"
#include "delta/properties.h"
#include "delta/row_tracking.h"
#include "delta/skipping.h"
#include "storage/resolved_path.h"

namespace headrace::delta {
namespace {

/// Adds a constant column to each batch.
class Labeller final : public kernel::BatchSink {
 public:
  Labeller(const Schema& schema, const char* label, std::unique_ptr<kernel::BatchSink> next)
      : out_(kernel::FieldTypes(schema)), label_(label), next_(std::move(next)) {}

  void Push(kernel::Batch& batch) override {
    out_.Reset();
    for (size_t i = 0; i < batch.columns(); ++i) out_.Share(i, batch, i);
    out_.SetConstant(batch.columns(), label_);
    out_.SetRows(batch.rows());
    next_->Push(out_);
  }
  void Finish() override { next_->Finish(); }

 private:
  kernel::Batch out_;
  const char* label_;
  std::unique_ptr<kernel::BatchSink> next_;
};

void SortDistinct(RowNumbers& rows) {
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
}

RowNumbers Union(const RowNumbers& a, const RowNumbers& b) {
  RowNumbers both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

/// `stats`, saying that its bounds may be those of deleted rows.
std::string WithWideBounds(std::string stats, int64_t rows) {
  constexpr std::string_view kTight = R"("tightBounds":true)", kWide = R"("tightBounds":false)";
  if (!FileStatistics({.stats = stats}).rows()) {
    return fmt::format(R"({{"numRecords":{},{}}})", rows, kWide);
  }
  const size_t end = stats.rfind('}');
  if (stats.substr(0, end).ends_with(kWide)) return stats;
  if (stats.substr(0, end).ends_with(kTight)) {
    return stats.replace(end - kTight.size(), kTight.size(), kWide);
  }
  // The flag has another place, so nothing of the rest is relied on.
  if (stats.find("\"tightBounds\"") != std::string::npos) return WithWideBounds("", rows);
  return stats.insert(end, fmt::format(",{}", kWide));
}

void Append(Files& files, const Files& more) {
  files.insert(files.end(), more.begin(), more.end());
}

}  // namespace

RowChanges::RowChanges(const kernel::Engine& engine, SnapshotPtr table)
    : engine_(engine),
      table_(std::move(table)),
      tracked_(WithTrackedColumns(table_)),
      row_ids_(tracked_ == table_ ? nullptr : std::make_shared<KeptRowIds>(engine, tracked_)),
      added_{NewFiles(engine, *table_), NewFiles(engine, *tracked_)} {
  CheckWritable(*table_);
}

void RowChanges::Remove(const kernel::Batch& batch, Kind kind) {
  const kernel::ColumnView files = batch.View(batch.columns() - 2);
  const kernel::ColumnView rows = batch.View(batch.columns() - 1);
  const std::lock_guard lock(mutex_);
  Removals& removals = removed_[static_cast<size_t>(kind)];
  for (size_t i = 0; i < batch.rows(); ++i) {
    removals[files.Get<int32_t>(i)].push_back(rows.Get<int64_t>(i));
  }
}

void RowChanges::Remove(size_t file, const RowNumbers& rows) {
  const std::lock_guard lock(mutex_);
  std::ranges::copy(rows, std::back_inserter(removed_[0][file]));
}

kernel::SinkFactory RowChanges::Additions(Kind kind) {
  kernel::SinkFactory sinks = added_[static_cast<size_t>(kind)].Sinks();
  if (kind == Kind::kPlain || !row_ids_) return sinks;
  return [this, sinks](size_t part) { return row_ids_->Adding(nullptr, sinks(part)); };
}

kernel::SinkFactory RowChanges::Updates(
    const std::function<kernel::SinkFactory(kernel::SinkFactory)>& through) {
  const kernel::SinkFactory sinks = added_[static_cast<size_t>(Kind::kUpdate)].Sinks();
  if (!row_ids_) return through(sinks);
  return [this, through, sinks](size_t part) {
    const auto ids = std::make_shared<KeptRowIds::Queue::element_type>();
    return row_ids_->Noting(
        ids, through([&](size_t) { return row_ids_->Adding(ids, sinks(part)); })(part));
  };
}

kernel::SinkFactory RowChanges::UpdatesByKey(const std::vector<size_t>& keys,
                                             const std::stop_token& stop) {
  constexpr auto kUpdate = static_cast<size_t>(Kind::kUpdate);
  if (!row_ids_) return added_[kUpdate].Sinks();
  std::vector<FileRows> parts;
  for (auto& [position, rows] : removed_[kUpdate]) {
    SortDistinct(rows);
    parts.push_back({table_->files[position], std::make_shared<RowNumbers>(rows)});
  }
  return row_ids_->ByKey(std::move(parts), keys, added_[kUpdate].Sinks(), stop);
}

int64_t RowChanges::removed_rows(Kind kind) const {
  int64_t count = 0;
  for (const auto& [file, rows] : removed_[static_cast<size_t>(kind)]) count += std::ssize(rows);
  return count;
}

/// New data files with the rows of `parts`; with a `change_type`, files of the change feed.
Files RowChanges::Copy(std::vector<FileRows> parts, const char* change_type,
                       const std::stop_token& stop) {
  const SnapshotPtr& source = change_type ? table_ : tracked_;
  Snapshot target = *source;
  Schema& schema = target.metadata.schema;
  std::vector<size_t> columns(schema.size());
  std::iota(columns.begin(), columns.end(), 0);
  const auto rows = ScanFiles(engine_, source, std::move(parts), {schema});
  if (change_type) schema.push_back({"_change_type", TypeId::kString});
  NewFiles files(engine_, target, change_type ? "_change_data" : "");
  const auto sinks = [&](size_t part) -> std::unique_ptr<kernel::BatchSink> {
    if (!change_type) return files.Sinks()(part);
    return std::make_unique<Labeller>(schema, change_type, files.Sinks()(part));
  };
  kernel::CopyRows(engine_, *rows, columns, sinks, stop);
  return files.Take();
}

bool RowChanges::UsesVectors(const Removals& removals, Actions& actions) const {
  constexpr int64_t kRewrittenRowsMax = 100'000;
  const Options& properties = table_->metadata.properties;
  if (properties.Has(kDeletionVectors) || !may_enable_vectors_) {
    return properties.Bool(kDeletionVectors, false) &&
           FeaturesOf(table_->protocol).contains("deletionVectors");
  }
  int64_t survivors = 0;
  for (const auto& [position, rows] : removals) {
    survivors += LiveRows(*table_->files[position]).value_or(0) - std::ssize(rows);
  }
  if (survivors <= kRewrittenRowsMax) return false;
  // Polars 2.1 passes over the deletion vectors of such a table, and returns the deleted rows.
  if (storage::ResolvedPath(engine_.files(), table_->root).find(' ') != std::string::npos)
    return false;
  actions.metadata = table_->metadata;
  actions.metadata->properties.Set(kDeletionVectors, "true");
  actions.protocol = ProtocolFor(table_->protocol, *actions.metadata);
  return true;
}

void RowChanges::MarkDeleted(const Removals& removals, Actions& actions) {
  std::vector<RowNumbers> deleted;
  std::vector<std::shared_ptr<DataFile>> marked;
  for (const auto& [position, rows] : removals) {
    const DataFile& file = *table_->files[position];
    const int64_t stored = StoredRowCount(engine_, table_->root, file);
    RowNumbers all = Union(DeletedRows(engine_.files(), table_->root, file), rows);
    if (std::ssize(all) == stored) continue;
    deleted.push_back(std::move(all));
    marked.push_back(std::make_shared<DataFile>(file));
    marked.back()->stats = WithWideBounds(file.stats, stored);
  }
  const auto vectors = WriteDeletionVectors(engine_.files(), table_->root, deleted);
  for (size_t i = 0; i < marked.size(); ++i) {
    marked[i]->deleted = vectors[i];
    marked[i]->data_change = true;
    actions.adds.push_back(marked[i]);
  }
}

void RowChanges::Rewrite(const Removals& removals, Actions& actions, const std::stop_token& stop) {
  std::vector<FileRows> survivors;
  for (const auto& [position, rows] : removals) {
    const FilePtr& file = table_->files[position];
    RowNumbers all(StoredRowCount(engine_, table_->root, *file));
    std::iota(all.begin(), all.end(), 0);
    auto kept = std::make_shared<RowNumbers>();
    std::ranges::set_difference(all, Union(DeletedRows(engine_.files(), table_->root, *file), rows),
                                std::back_inserter(*kept));
    if (!kept->empty()) survivors.push_back({file, kept});
  }
  Append(actions.adds, Copy(std::move(survivors), nullptr, stop));
}

Transaction RowChanges::Finish(std::string operation, const std::stop_token& stop) {
  constexpr const char* kChangeTypes[][2] = {{"delete", "insert"},
                                             {"update_preimage", "update_postimage"}};
  const Options& properties = table_->metadata.properties;
  // Without files of its own, the change feed takes whole files as deleted or inserted.
  const bool feeds =
      properties.Bool(kChangeFeed, false) && !(removed_[0].empty() && removed_[1].empty());
  Transaction transaction{table_, std::move(operation), {}, /*reads_rows=*/true};
  Actions& actions = transaction.actions;
  Removals all;
  Files added;
  for (size_t kind = 0; kind < removed_.size(); ++kind) {
    std::vector<FileRows> parts;
    for (auto& [position, rows] : removed_[kind]) {
      SortDistinct(rows);
      all[position] = Union(all[position], rows);
      if (feeds) parts.push_back({table_->files[position], std::make_shared<RowNumbers>(rows)});
    }
    const Files files = added_[kind].Take();
    Append(added, files);
    if (!feeds) continue;
    Append(actions.changes, Copy(std::move(parts), kChangeTypes[kind][0], stop));
    Append(actions.changes, Copy(WholeFiles(files), kChangeTypes[kind][1], stop));
  }
  for (const auto& [position, rows] : all) {
    auto file = std::make_shared<DataFile>(*table_->files[position]);
    file->data_change = true;
    actions.removes.push_back(std::move(file));
  }
  if (UsesVectors(all, actions)) {
    MarkDeleted(all, actions);
  } else {
    Rewrite(all, actions, stop);
  }
  Append(actions.adds, added);
  return transaction;
}

}  // namespace headrace::delta
