#include "incremental/changes/narrowed_table.h"

#include <algorithm>

namespace headrace::incremental {

class NarrowedTable::Reader final : public kernel::BatchReader {
 public:
  /// `rows` has the `columns` of the table, of which the first `wanted` are handed on.
  Reader(const NarrowedTable& table, std::unique_ptr<kernel::BatchReader> rows,
         const std::vector<size_t>& columns, size_t wanted)
      : rows_(std::move(rows)), out_({}) {
    std::vector<DataType> types;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (i < wanted) types.push_back(table.schema_[columns[i]].type);
      const auto keys = table.keys_.find(columns[i]);
      if (keys != table.keys_.end()) filters_.emplace_back(i, keys->second);
    }
    out_ = kernel::Batch(std::move(types));
  }

  kernel::Batch* Next() override {
    kernel::Batch* batch = rows_->Next();
    if (!batch) return nullptr;
    out_.Reset();
    for (const auto& [column, keys] : filters_) {
      keys->Select(batch->View(column), batch->rows(), kept_);
      if (kept_.empty()) return &out_;
      if (kept_.size() < batch->rows()) batch->Select(kept_);
    }
    for (size_t i = 0; i < out_.columns(); ++i) out_.Share(i, *batch, i);
    out_.SetRows(batch->rows());
    return &out_;
  }

 private:
  std::unique_ptr<kernel::BatchReader> rows_;
  std::vector<std::pair<size_t, std::shared_ptr<const KeyFilter>>> filters_;
  std::vector<uint32_t> kept_;
  kernel::Batch out_;
};

std::vector<kernel::Split> NarrowedTable::Splits(const kernel::ScanRequest& request) const {
  if (keys_.empty()) return rows_->Splits(request);
  kernel::ScanRequest wider = request;
  for (const auto& [column, keys] : keys_) {
    if (keys->added() == 0) return {};
    if (std::ranges::count(wider.columns, column) == 0) wider.columns.push_back(column);
    wider.predicates.push_back({column, kernel::Predicate::Test::kIn, keys->Values()});
  }
  std::vector<kernel::Split> splits = rows_->Splits(wider);
  for (kernel::Split& split : splits) {
    split.open = [this, open = std::move(split.open), columns = wider.columns,
                  wanted = request.columns.size()] {
      return std::make_unique<Reader>(*this, open(), columns, wanted);
    };
  }
  return splits;
}

void NarrowedTable::Require(size_t column, std::shared_ptr<const KeyFilter> keys) {
  constexpr int64_t kRowsPerKey = 4;
  estimate_ = std::min(estimate_, static_cast<int64_t>(keys->added()) * kRowsPerKey);
  keys_[column] = std::move(keys);
  bytes_.reset();
}

int64_t NarrowedTable::Bytes() const {
  if (bytes_) return *bytes_;
  int64_t bytes = 0;
  for (const kernel::Split& split : Splits({})) bytes += split.bytes;
  return bytes_.emplace(bytes);
}

bool NarrowedTable::AddValues(size_t column, size_t most, KeyFilter& keys) const {
  for (const kernel::Split& split : Splits({{column}})) {
    const auto reader = split.open();
    while (const kernel::Batch* batch = reader->Next()) {
      if (batch->rows() > 0) keys.Add(batch->View(0), batch->rows());
      if (keys.added() > most) return false;
    }
  }
  return true;
}

}  // namespace headrace::incremental
