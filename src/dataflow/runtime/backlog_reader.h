#pragma once

#include "dataflow/stream_source.h"

namespace headrace::dataflow {

/// Reads in real time: a batch at a time while it keeps up, and else enough for all cores.
class BacklogReader {
 public:
  /// Valid until the next Poll.
  struct Rows {
    /// One for each row.
    std::span<const int64_t> append_times;
    /// The rows are in one of these two.
    kernel::Batch* batch = nullptr;
    std::vector<kernel::Batch> backlog;
  };

  explicit BacklogReader(LiveReader& reader) : reader_(reader) {}

  Rows Poll(std::chrono::milliseconds wait);
  /// How long the work on the last rows took, which decides how many the next Poll may give.
  void Took(std::chrono::microseconds time);

 private:
  LiveReader& reader_;
  std::vector<int64_t> append_times_;
  int64_t rows_ = 0;
  size_t batches_max_ = 1;
};

}  // namespace headrace::dataflow
