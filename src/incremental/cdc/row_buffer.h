#pragma once

#include "kernel/batch.h"

namespace headrace::incremental {

/// Rows that are added one at a time.
class RowBuffer {
 public:
  explicit RowBuffer(std::vector<DataType> types) : types_(std::move(types)) {}
  void Add(Value::Items row);
  std::vector<kernel::Batch> Take();

 private:
  void Seal();

  std::vector<DataType> types_;
  std::vector<Value::Items> rows_;
  std::vector<kernel::Batch> batches_;
};

}  // namespace headrace::incremental
