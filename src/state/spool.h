#pragma once

#include <map>

#include "kernel/query.h"
#include "state/blocks.h"

namespace headrace::state {

/// Rows that are written once, in numbered parts, and then read as a table in the order of the
/// parts. It must outlive its writers and its splits.
class Spool final : public kernel::Table {
 public:
  Spool(std::vector<DataType> types, Budget& budget) : types_(std::move(types)), store_(budget) {}

  const std::vector<DataType>& types() const { return types_; }

  /// Threads may write different parts at once.
  std::unique_ptr<kernel::BatchSink> Writer(size_t part);

  std::vector<kernel::Split> Splits(const kernel::ScanRequest& request) const override;
  int64_t EstimateRows() const override;

  void Save(storage::FileSystem& files, const std::string& path) const;
  /// Takes the rows that a spool of the same types saved.
  void Load(storage::FileSystem& files, const std::string& path);

 private:
  class PartWriter;
  class Reader;
  struct Block {
    uint64_t rows = 0;
    BlockStore::Block cells;
  };

  void Add(size_t part, uint64_t rows, std::string cells);

  std::vector<DataType> types_;
  BlockStore store_;
  std::mutex mutex_;
  /// By part, and then in the order of their coming.
  std::multimap<size_t, Block> blocks_;
};

}  // namespace headrace::state
