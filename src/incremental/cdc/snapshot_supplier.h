#pragma once

#include <functional>

#include "plan/environment.h"
#include "sql/statement.h"

namespace headrace::incremental {

/// A snapshot that the user's code has numbered.
struct NumberedSnapshot {
  sql::QueryPtr query;
  sql::Literal version;  ///< A BIGINT, a DOUBLE, a STRING, a DATE or a TIMESTAMP; never NULL.
};
/// Gives the snapshot after the version `last`, which is NULL before the first; nullopt if there is
/// none yet. Any thread may call it, and it may resolve other queries with the environment.
using SnapshotSupplier =
    std::function<std::optional<NumberedSnapshot>(const sql::Literal& last, plan::Environment&)>;

}  // namespace headrace::incremental
