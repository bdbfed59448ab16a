#pragma once

#include <atomic>
#include <cstdint>

namespace headrace::state {

/// The memory that the streams of a process share.
struct Budget {
  /// For the entries of stores. Rows between operators may take half as much again.
  int64_t bytes_max = INT64_MAX;
  std::atomic<int64_t> bytes = 0;
  std::atomic<int64_t> buffered_bytes = 0;
};

}  // namespace headrace::state
