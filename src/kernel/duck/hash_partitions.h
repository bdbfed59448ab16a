#pragma once

#include <array>

#include "duckdb.hpp"

namespace headrace::kernel::duck {

/// Rows divided by some bits of the hash of their keys, in blocks that DuckDB may move to disk.
/// Within a partition they keep their order. One thread uses it at a time.
class HashPartitions {
 public:
  static constexpr size_t kCount = 16;
  /// Each level takes other bits, and so divides a partition of the level before.
  static constexpr size_t kLevels = 6;
  using Rows = std::unique_ptr<duckdb::ColumnDataCollection>;

  HashPartitions(duckdb::ClientContext& context, const duckdb::vector<duckdb::LogicalType>& types,
                 duckdb::vector<duckdb::idx_t> keys, size_t level);

  void Append(duckdb::DataChunk& chunk);
  /// Ends its use. A partition without rows is null.
  std::array<Rows, kCount> Take();

 private:
  duckdb::ClientContext& context_;
  duckdb::vector<duckdb::idx_t> keys_;
  size_t shift_;
  duckdb::DataChunk slice_;
  std::array<Rows, kCount> rows_;
  std::array<duckdb::ColumnDataAppendState, kCount> appends_;
};

}  // namespace headrace::kernel::duck
