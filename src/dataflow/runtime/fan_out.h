#pragma once

#include "dataflow/plan/chains.h"

namespace headrace::dataflow {

/// Takes the rows of one source, and gives each chain that reads it its own columns.
class FanOut final : public kernel::BatchSink {
 public:
  /// For batches of just the columns that its chains need.
  FanOut() = default;
  /// For batches that start with these columns of their source.
  explicit FanOut(std::vector<size_t> columns) : columns_(std::move(columns)) {}
  /// For batches of all the columns of `source`.
  explicit FanOut(const kernel::Source& source);

  void Add(const Chain& chain, SinkPtr sink);
  /// Those of the source that a batch is to have.
  const std::vector<size_t>& columns() const { return columns_; }

  void Push(kernel::Batch& batch) override;
  void Finish() override;

 private:
  struct Branch {
    std::vector<size_t> positions;
    kernel::Batch batch;
    SinkPtr sink;
  };

  std::vector<size_t> columns_;
  std::vector<Branch> branches_;
};

}  // namespace headrace::dataflow
