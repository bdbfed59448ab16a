#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "state/budget.h"

namespace headrace::state {

/// Holds blocks of bytes for as long as it lives: in memory while the budget has room, and else in
/// a temporary file. Safe to share among threads.
class BlockStore {
 public:
  struct Block {
    size_t size = 0;
    std::string bytes;
    /// In the file, in place of `bytes`; else negative.
    int64_t offset = -1;
  };

  explicit BlockStore(Budget& budget) : budget_(budget) {}
  ~BlockStore();
  BlockStore(const BlockStore&) = delete;
  BlockStore& operator=(const BlockStore&) = delete;

  Block Keep(std::string bytes);
  /// The result may lie in `scratch`.
  std::string_view Read(const Block& block, size_t start, size_t size, std::string& scratch) const;

 private:
  Budget& budget_;
  std::atomic<int64_t> memory_bytes_ = 0;
  std::once_flag opened_;
  int file_ = -1;
  std::atomic<int64_t> file_bytes_ = 0;
};

}  // namespace headrace::state
