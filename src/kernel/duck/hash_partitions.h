#pragma once

#include <array>
#include <span>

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
                 size_t level);

  /// Takes those of its rows whose numbers are in `rows`. `hashes` has one for each row of the
  /// chunk.
  void Append(duckdb::DataChunk& chunk, std::span<const duckdb::hash_t> hashes,
              std::span<const duckdb::sel_t> rows);
  /// Ends its use. A partition without rows is null.
  std::array<Rows, kCount> Take();

 private:
  duckdb::ClientContext& context_;
  size_t shift_;
  duckdb::DataChunk slice_;
  std::array<Rows, kCount> rows_;
  std::array<duckdb::ColumnDataAppendState, kCount> appends_;
};

}  // namespace headrace::kernel::duck
