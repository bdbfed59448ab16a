#include "delta/kept_row_ids.h"

#include <numeric>
#include <unordered_map>

#include "base/error.h"
#include "delta/row_tracking.h"
#include "kernel/parquet_reader.h"
#include "kernel/row_key.h"

namespace headrace::delta {
namespace {

/// Passes on what `change` makes of each batch.
class Changing final : public kernel::BatchSink {
 public:
  using Change = std::function<kernel::Batch&(kernel::Batch&)>;
  Changing(Change change, std::unique_ptr<kernel::BatchSink> next)
      : change_(std::move(change)), next_(std::move(next)) {}

  void Push(kernel::Batch& batch) override { next_->Push(change_(batch)); }
  void Finish() override { next_->Finish(); }

 private:
  Change change_;
  std::unique_ptr<kernel::BatchSink> next_;
};

/// For each row, the bytes of its values in `columns`.
std::vector<std::string> KeysOf(const kernel::Batch& batch, const std::vector<size_t>& columns) {
  std::vector<std::string> keys(batch.rows());
  for (const size_t column : columns) {
    const kernel::ColumnView view = batch.View(column);
    for (size_t row = 0; row < keys.size(); ++row) AppendKey(view, row, keys[row]);
  }
  return keys;
}

}  // namespace

std::unique_ptr<kernel::BatchSink> KeptRowIds::Noting(Queue ids,
                                                      std::unique_ptr<kernel::BatchSink> next) {
  const auto note = [this, ids = std::move(ids)](kernel::Batch& batch) -> kernel::Batch& {
    const kernel::ColumnView files = batch.View(batch.columns() - 2),
                             rows = batch.View(batch.columns() - 1);
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < batch.rows(); ++i) {
      const auto file = files.Get<int32_t>(i);
      const auto row = rows.Get<int64_t>(i);
      const std::vector<int64_t>& stored = StoredIds(file);
      std::optional<int64_t>& id = ids->emplace_back(table_->files[file]->base_row_id);
      if (id) *id += row;
      if (!stored.empty() && stored[row] >= 0) id = stored[row];
    }
    return batch;
  };
  return std::make_unique<Changing>(note, std::move(next));
}

std::unique_ptr<kernel::BatchSink> KeptRowIds::Adding(
    Queue ids, std::unique_ptr<kernel::BatchSink> next) const {
  const auto wider = std::make_shared<kernel::Batch>(kernel::FieldTypes(table_->metadata.schema));
  const auto add = [wider, ids = std::move(ids)](kernel::Batch& batch) -> kernel::Batch& {
    Check(!ids || ids->size() >= batch.rows(), "each updated row has an old one");
    wider->Reset();
    wider->SetRows(batch.rows());
    for (size_t i = 0; i < batch.columns(); ++i) wider->Share(i, batch, i);
    kernel::ColumnWriter out = wider->Writer(batch.columns());
    for (size_t row = 0; row < batch.rows(); ++row) {
      ids && ids->front() ? out.Set(row, *ids->front()) : out.SetNull(row);
      if (ids) ids->pop_front();
    }
    // An updated row has the version of its new file.
    wider->SetConstant(batch.columns() + 1, {});
    return *wider;
  };
  return std::make_unique<Changing>(add, std::move(next));
}

kernel::SinkFactory KeptRowIds::ByKey(std::vector<FileRows> old_rows,
                                      const std::vector<size_t>& keys,
                                      const kernel::SinkFactory& sinks,
                                      const std::stop_token& stop) {
  const Schema& schema = table_->metadata.schema;
  std::vector<size_t> columns = keys, scanned_keys(keys.size());
  columns.push_back(schema.size() - 2);
  std::iota(scanned_keys.begin(), scanned_keys.end(), 0);
  const auto by_key = std::make_shared<std::unordered_map<std::string, int64_t>>();
  const auto learn = [&](kernel::Batch& batch) {
    std::vector<std::string> found = KeysOf(batch, scanned_keys);
    const kernel::ColumnView ids = batch.View(keys.size());
    const std::lock_guard lock(mutex_);
    for (size_t row = 0; row < found.size(); ++row) {
      if (!ids.IsNull(row)) by_key->emplace(std::move(found[row]), ids.Get<int64_t>(row));
    }
  };
  CopyRows(engine_, *ScanFiles(engine_, table_, std::move(old_rows), {schema}), std::move(columns),
           kernel::CallbackSinks(learn), stop);
  return [this, by_key, keys, sinks](size_t part) {
    const auto ids = std::make_shared<Queue::element_type>();
    const auto note = [this, by_key, keys, ids](kernel::Batch& batch) -> kernel::Batch& {
      const std::vector<std::string> wanted = KeysOf(batch, keys);
      const std::lock_guard lock(mutex_);
      for (const std::string& key : wanted) {
        const auto taken = by_key->extract(key);
        ids->push_back(taken ? std::optional(taken.mapped()) : std::nullopt);
      }
      return batch;
    };
    return std::make_unique<Changing>(note, Adding(ids, sinks(part)));
  };
}

const std::vector<int64_t>& KeptRowIds::StoredIds(size_t file) {
  if (const auto found = stored_.find(file); found != stored_.end()) return found->second;
  const std::string name = *table_->metadata.properties.Get(kRowIdColumnProperty);
  const kernel::ParquetFile parquet(engine_, table_->files[file]->Path(table_->root));
  std::vector<int64_t> ids;
  if (FindField(parquet.schema(), name)) {
    const auto reader = parquet.Read({{name, TypeId::kLong}}, 0, parquet.row_groups().size());
    while (const kernel::Batch* batch = reader->Next()) {
      const kernel::ColumnView view = batch->View(0);
      for (size_t row = 0; row < batch->rows(); ++row)
        ids.push_back(view.IsNull(row) ? -1 : view.Get<int64_t>(row));
    }
  }
  return stored_[file] = std::move(ids);
}

}  // namespace headrace::delta
