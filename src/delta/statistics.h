#pragma once

#include <string>
#include <vector>

#include "kernel/parquet_writer.h"

namespace headrace::delta {

/// The `stats` of a data file of this schema. The first `indexed` leaves get statistics, as does
/// every leaf of the columns named in `always`.
std::string StatisticsJson(const Schema& schema, int64_t rows,
                           const std::vector<kernel::ColumnSummary>& columns, int64_t indexed,
                           const std::vector<std::string>& always);

/// The same from a row of a checkpoint's `stats_parsed`, which is not NULL.
std::string StatisticsJson(const kernel::ColumnView& parsed, size_t row);

}  // namespace headrace::delta
