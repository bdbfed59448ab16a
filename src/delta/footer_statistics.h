#pragma once

#include <string>

#include "delta/actions.h"
#include "kernel/engine.h"
#include "kernel/parquet_reader.h"

namespace headrace::delta {

/// The `stats` of a data file that another writer made, from its footer alone. Of `columns`, those
/// that are not nested get them.
std::string FooterStatistics(const kernel::ParquetFile& file, const Schema& columns);

/// How many rows `file` of the table at `root` holds, deleted ones included: by its statistics, or
/// else by its footer.
int64_t StoredRowCount(const kernel::Engine& engine, const std::string& root, const DataFile& file);

}  // namespace headrace::delta
