#include "delta/kept_row_ids.h"

#include "base/error.h"
#include "delta/row_tracking.h"
#include "kernel/parquet_reader.h"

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
