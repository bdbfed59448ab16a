#pragma once

#include "duckdb.hpp"
#include "duckdb/execution/physical_plan_generator.hpp"

namespace headrace::kernel::duck {

/// DuckDB cannot move the values that a group holds, such as its list or its greatest string, to
/// disk. Where they may not fit in memory, this has `plan` partition the rows by key, and aggregate
/// one partition at a time.
void PartitionGrowingAggregates(duckdb::PhysicalPlan& plan);

}  // namespace headrace::kernel::duck
