#pragma once

#include "parquet_reader.hpp"

namespace headrace::kernel::duck {

/// DuckDB's reader of a list calls its child twice for each call that it gets, so its time doubles
/// with each level of nesting. Gives `scan`, which has not yet read, readers that call once.
void ReplaceListReaders(const duckdb::ParquetReader& reader, duckdb::ParquetReaderScanState& scan);

}  // namespace headrace::kernel::duck
