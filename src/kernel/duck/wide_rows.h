#pragma once

#include "duckdb.hpp"

// A batch has room for 2,048 rows however wide they are, which for thousands of columns is tens of
// megabytes.
namespace headrace::kernel::duck {

/// Gives `chunk` room for a batch. A wide one takes memory only where it is written to.
void InitializeChunk(duckdb::DataChunk& chunk, const duckdb::vector<duckdb::LogicalType>& types);

/// How many threads may read rows of these types at once within the memory budget.
size_t ScanThreadsMax(const duckdb::vector<duckdb::LogicalType>& types);

/// DuckDB counts a batch for each operator and thread against its limit, though most only refer to
/// their input's columns and never touch their own. While this lives, the limit is higher by the
/// batches of `root`'s plan, if they are a notable share of it.
class BatchAllowance {
 public:
  explicit BatchAllowance(const duckdb::PhysicalOperator& root);
  ~BatchAllowance();
  BatchAllowance(const BatchAllowance&) = delete;
  BatchAllowance& operator=(const BatchAllowance&) = delete;

 private:
  size_t bytes_;
};

}  // namespace headrace::kernel::duck
