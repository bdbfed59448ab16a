#pragma once

#include "duckdb.hpp"

namespace headrace::kernel::duck {

/// Starts the name of the folder to which DuckDB spills.
inline constexpr const char* kSpillFolderPrefix = "headrace-spill-";

/// The process's one DuckDB instance, with our functions in it. It holds no data.
duckdb::DuckDB& Database();

/// A context for work outside any query. Threads share it.
duckdb::ClientContext& SharedContext();

}  // namespace headrace::kernel::duck
