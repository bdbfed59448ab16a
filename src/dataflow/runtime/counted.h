#pragma once

#include <atomic>

#include "kernel/table.h"

namespace headrace::dataflow {

/// Counts the rows that are read from a table.
class Counted final : public kernel::Table {
 public:
  Counted(kernel::TablePtr rows, std::atomic<int64_t>& count)
      : rows_(std::move(rows)), count_(count) {}

  std::vector<kernel::Split> Splits(const kernel::ScanRequest& request) const override;
  int64_t EstimateRows() const override { return rows_->EstimateRows(); }

  const kernel::TablePtr& rows() const { return rows_; }
  /// Adds the rows that are read from `other` to the same count.
  kernel::TablePtr Over(kernel::TablePtr other) const {
    return std::make_shared<Counted>(std::move(other), count_);
  }

 private:
  kernel::TablePtr rows_;
  std::atomic<int64_t>& count_;
};

}  // namespace headrace::dataflow
