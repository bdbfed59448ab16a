#include "kernel/duck/hash_partitions.h"

#include <bit>

namespace headrace::kernel::duck {
namespace {

/// DuckDB's hash tables use the bits from this one up, and the lowest.
constexpr size_t kSaltShift = 48;

}  // namespace

HashPartitions::HashPartitions(duckdb::ClientContext& context,
                               const duckdb::vector<duckdb::LogicalType>& types, size_t level)
    : context_(context), shift_(kSaltShift - (level + 1) * std::countr_zero(kCount)) {
  slice_.InitializeEmpty(types);
}

void HashPartitions::Append(duckdb::DataChunk& chunk, std::span<const duckdb::hash_t> hashes,
                            std::span<const duckdb::sel_t> rows) {
  std::array<std::vector<duckdb::sel_t>, kCount> chosen;
  for (const duckdb::sel_t row : rows) chosen[(hashes[row] >> shift_) % kCount].push_back(row);
  for (size_t i = 0; i < kCount; ++i) {
    if (chosen[i].empty()) continue;
    if (!rows_[i]) {
      rows_[i] = std::make_unique<duckdb::ColumnDataCollection>(context_, chunk.GetTypes());
      rows_[i]->InitializeAppend(appends_[i]);
    }
    slice_.Slice(chunk, duckdb::SelectionVector(chosen[i].data()), chosen[i].size());
    rows_[i]->Append(appends_[i], slice_);
  }
}

std::array<HashPartitions::Rows, HashPartitions::kCount> HashPartitions::Take() {
  for (duckdb::ColumnDataAppendState& append : appends_) append.current_chunk_state.handles.clear();
  return std::move(rows_);
}

}  // namespace headrace::kernel::duck
