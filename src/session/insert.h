#pragma once

#include "delta/actions.h"
#include "delta/snapshot.h"
#include "session/command.h"
#include "warehouse/assignment.h"

namespace headrace::session {

/// Writes the rows of `query`, whose columns are named as the table's, as data files of `table`.
delta::Files WriteQuery(const Command& command, const plan::ResolvedQuery& query,
                        const delta::Snapshot& table, warehouse::Matching fields);

}  // namespace headrace::session
