#include "incremental/cdc/row_buffer.h"

#include <utility>

#include "kernel/table.h"

namespace headrace::incremental {

void RowBuffer::Add(Value::Items row) {
  rows_.push_back(std::move(row));
  if (rows_.size() == kernel::kBatchRowsMax) Seal();
}

void RowBuffer::Seal() {
  std::ranges::move(kernel::BatchesOf(types_, std::exchange(rows_, {})),
                    std::back_inserter(batches_));
}

std::vector<kernel::Batch> RowBuffer::Take() {
  Seal();
  return std::exchange(batches_, {});
}

}  // namespace headrace::incremental
