#include "incremental/views/net_change.h"

#include <algorithm>
#include <unordered_map>

#include "kernel/row_key.h"
#include "warehouse/positioned_rows.h"

namespace headrace::incremental {
namespace {

using warehouse::PositionedRows;
using Counts = std::unordered_map<std::string, int64_t>;

/// Calls `visit` with the number and the bytes of each row, over the first `columns`.
void ForEachRow(const kernel::Batch& batch, size_t columns,
                const std::function<void(uint32_t, const std::string&)>& visit) {
  std::vector<kernel::ColumnView> views;
  for (size_t i = 0; i < columns; ++i) views.push_back(batch.View(i));
  std::string key;
  for (uint32_t row = 0; row < batch.rows(); ++row) {
    key.clear();
    for (const kernel::ColumnView& view : views) AppendKey(view, row, key);
    visit(row, key);
  }
}

void AddRows(const kernel::Batch& weighted, const std::vector<uint32_t>& rows,
             std::vector<kernel::Batch>& out) {
  if (rows.empty()) return;
  kernel::Batch batch({weighted.types().begin(), weighted.types().end() - 1});
  for (size_t i = 0; i < batch.columns(); ++i) batch.Share(i, weighted, i, rows);
  batch.SetRows(rows.size());
  out.push_back(batch.Clone());
}

}  // namespace

NetChange::NetChange(const std::vector<kernel::Batch>& weighted) {
  Counts net;
  std::vector<int64_t*> counts;  // For each row in turn.
  for (const kernel::Batch& batch : weighted) {
    const kernel::ColumnView weights = batch.View(batch.columns() - 1);
    ForEachRow(batch, batch.columns() - 1, [&](uint32_t row, const std::string& key) {
      counts.push_back(&(net[key] += weights.Get<int8_t>(row)));
    });
  }
  auto count = counts.begin();
  for (const kernel::Batch& batch : weighted) {
    std::vector<uint32_t> came, went;
    for (uint32_t row = 0; row < batch.rows(); ++row) {
      int64_t& left = **count++;
      if (left == 0) continue;
      (left > 0 ? came : went).push_back(row);
      left += left > 0 ? -1 : 1;
    }
    AddRows(batch, came, added);
    AddRows(batch, went, removed);
  }
}

bool RemoveEqualRows(const Runner& runner, const delta::SnapshotPtr& table,
                     std::vector<kernel::Batch> rows, delta::RowChanges& changes) {
  if (rows.empty()) return true;
  const Schema& schema = table->metadata.schema;
  Counts wanted;
  for (const kernel::Batch& batch : rows) {
    ForEachRow(batch, schema.size(), [&](uint32_t, const std::string& key) { ++wanted[key]; });
  }
  // A join on the plain columns finds the candidates; their bytes decide.
  const PositionedRows stored(runner.engine, table, {});
  const kernel::RelPtr removed = ScanOf(schema, MemoryTable(std::move(rows)));
  std::vector<kernel::ExprPtr> ours, theirs;
  for (size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].type.IsNested()) continue;
    ours.push_back(removed->output[i].Ref());
    theirs.push_back(stored.scan->output[i].Ref());
  }
  std::mutex mutex;
  runner.Run(KeySet(runner, MakeProject(removed, ours)).Restrict(stored.scan, theirs),
             kernel::CallbackSinks([&](kernel::Batch& batch) {
               std::vector<uint32_t> found;
               const std::lock_guard lock(mutex);
               ForEachRow(batch, schema.size(), [&](uint32_t row, const std::string& key) {
                 const auto entry = wanted.find(key);
                 if (entry == wanted.end()) return;
                 found.push_back(row);
                 if (--entry->second == 0) wanted.erase(entry);
               });
               batch.Select(found);
               changes.Remove(batch);
             }));
  return wanted.empty();
}

}  // namespace headrace::incremental
