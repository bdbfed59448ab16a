#include "dataflow/runtime/counted.h"

namespace headrace::dataflow {
namespace {

class Reader final : public kernel::BatchReader {
 public:
  Reader(std::unique_ptr<BatchReader> rows, std::atomic<int64_t>& count)
      : rows_(std::move(rows)), count_(count) {}

  kernel::Batch* Next() override {
    kernel::Batch* batch = rows_->Next();
    if (batch) count_ += static_cast<int64_t>(batch->rows());
    return batch;
  }

 private:
  std::unique_ptr<BatchReader> rows_;
  std::atomic<int64_t>& count_;
};

}  // namespace

std::vector<kernel::Split> Counted::Splits(const kernel::ScanRequest& request) const {
  std::vector<kernel::Split> splits = rows_->Splits(request);
  for (kernel::Split& split : splits) {
    split.open = [open = std::move(split.open), this] {
      return std::make_unique<Reader>(open(), count_);
    };
  }
  return splits;
}

}  // namespace headrace::dataflow
