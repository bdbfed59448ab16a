#pragma once

#include <array>
#include <map>

#include "state/blocks.h"
#include "state/entry.h"
#include "state/key_list.h"

namespace headrace::state {

/// For fewer rows, other cores would cost more than they save.
inline constexpr int64_t kExchangedRowsMin = 32 << 10;

/// Takes rows in numbered parts, and gives them back by key group: in the order of the parts, and
/// within a part as they came. The last columns of a row are its key. It must outlive its writers.
class Exchange {
 public:
  /// Gets the columns before the key.
  using Take = std::function<void(kernel::Batch&, KeyList&)>;

  Exchange(size_t key_columns, Budget& budget) : key_columns_(key_columns), store_(budget) {}

  /// Threads may write different parts at once.
  std::unique_ptr<kernel::BatchSink> Writer(size_t part);

  int64_t rows() const { return rows_; }
  /// Once all writers have finished.
  int64_t BytesOf(size_t group) const;

  /// Once all writers have finished; threads may then call it at once. All but the last batch are
  /// full, however the rows came. `rows` and `keys` are the caller's buffers.
  void Read(size_t group, RowBuilder& rows, KeyList& keys, const Take& take) const;

 private:
  class PartWriter;
  /// Rows sorted by group. Each is its sized key, then its other cells.
  struct Block {
    std::array<size_t, kKeyGroups + 1> starts;
    BlockStore::Block rows;
  };

  size_t key_columns_;
  BlockStore store_;
  std::atomic<int64_t> rows_ = 0;
  std::mutex mutex_;
  /// By part, and then in the order of their coming.
  std::multimap<size_t, Block> blocks_;
};

}  // namespace headrace::state
