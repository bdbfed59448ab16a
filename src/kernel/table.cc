#include "kernel/table.h"

#include <algorithm>

namespace headrace::kernel {
namespace {

class MemoryReader final : public BatchReader {
 public:
  MemoryReader(std::span<const Batch> batches, std::vector<size_t> columns)
      : batches_(batches), columns_(std::move(columns)), out_(TypesOf(batches[0], columns_)) {}

  Batch* Next() override {
    if (batches_.empty()) return nullptr;
    out_.Reset();
    for (size_t i = 0; i < columns_.size(); ++i) out_.Share(i, batches_[0], columns_[i]);
    out_.SetRows(batches_[0].rows());
    batches_ = batches_.subspan(1);
    return &out_;
  }

 private:
  static std::vector<DataType> TypesOf(const Batch& batch, const std::vector<size_t>& columns) {
    std::vector<DataType> types;
    for (const size_t column : columns) types.push_back(batch.types()[column]);
    return types;
  }

  std::span<const Batch> batches_;
  std::vector<size_t> columns_;
  Batch out_;
};

class Memory final : public Table {
 public:
  Memory(std::vector<Batch> batches, size_t split_batches)
      : batches_(std::move(batches)), split_batches_(split_batches) {}

  std::vector<Split> Splits(const ScanRequest& request) const override {
    constexpr int64_t kBatchBytes = 128 << 10;
    std::vector<Split> splits;
    for (size_t first = 0; first < batches_.size(); first += split_batches_) {
      const auto part =
          std::span(batches_).subspan(first, std::min(split_batches_, batches_.size() - first));
      splits.push_back({kBatchBytes * std::ssize(part), [part, columns = request.columns] {
                          return std::make_unique<MemoryReader>(part, columns);
                        }});
    }
    return splits;
  }

  int64_t EstimateRows() const override {
    int64_t rows = 0;
    for (const Batch& batch : batches_) rows += static_cast<int64_t>(batch.rows());
    return rows;
  }

 private:
  std::vector<Batch> batches_;
  size_t split_batches_;
};

class Fixed final : public Source {
 public:
  Fixed(Schema schema, TablePtr table, std::string description)
      : schema_(std::move(schema)),
        table_(std::move(table)),
        description_(std::move(description)) {}

  const Schema& schema() const override { return schema_; }
  std::string Describe() const override { return description_; }
  TablePtr Snapshot() const override { return table_; }

 private:
  Schema schema_;
  TablePtr table_;
  std::string description_;
};

}  // namespace

SourcePtr FixedSource(Schema schema, TablePtr table, std::string description) {
  return std::make_shared<const Fixed>(std::move(schema), std::move(table), std::move(description));
}

TablePtr MemoryTable(std::vector<Batch> batches, size_t split_batches) {
  return std::make_shared<const Memory>(std::move(batches), split_batches);
}

std::vector<Batch> BatchesOf(const std::vector<DataType>& types,
                             std::span<const Value::Items> rows) {
  std::vector<Batch> batches;
  for (size_t first = 0; first < rows.size(); first += kBatchRowsMax) {
    Batch& batch = batches.emplace_back(types);
    batch.SetRows(std::min(kBatchRowsMax, rows.size() - first));
    for (size_t column = 0; column < types.size(); ++column) {
      ColumnWriter writer = batch.Writer(column);
      for (size_t row = 0; row < batch.rows(); ++row)
        writer.SetValue(row, rows[first + row][column]);
    }
  }
  return batches;
}

void AppendRows(const Batch& batch, std::vector<Value::Items>& rows) {
  const size_t first = rows.size();
  rows.resize(first + batch.rows());
  for (size_t column = 0; column < batch.columns(); ++column) {
    const ColumnView view = batch.View(column);
    for (size_t row = 0; row < batch.rows(); ++row) rows[first + row].push_back(view.GetValue(row));
  }
}

}  // namespace headrace::kernel
