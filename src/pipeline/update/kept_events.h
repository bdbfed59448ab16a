#pragma once

#include "incremental/cdc/event_layout.h"
#include "incremental/cdc/reconciliation.h"
#include "pipeline/graph/graph.h"

// What an AUTO CDC target remembers between epochs.
namespace headrace::pipeline {

inline constexpr const char* kTruncation = "truncation";

/// How the rules that `table` was built by differ from those of `flow`; empty if they do not.
std::string IncompatibilityOf(const Flow& flow, const delta::Snapshot& table,
                              const incremental::HelperTables& helpers);

/// Gives `helpers` the helper kEvents, with the flow's columns and in line with the rows of
/// `table`. Returns whether that took a change, which is to be committed. Throws for a
/// incompatibility. The caller has the table's turn.
bool OpenKeptEvents(const Flow& flow, const delta::SnapshotPtr& table,
                    incremental::HelperTables& helpers, const std::stop_token& stop);

/// Commits what OpenKeptEvents changes, if anything, so that erased values go without an epoch.
void FollowStatements(const Flow& flow, const std::stop_token& stop);

/// Tombstones that were seen before this time no longer count.
int64_t TombstonesSince(const incremental::ChangePlan& plan, const delta::Snapshot& table,
                        int64_t now_micros);

}  // namespace headrace::pipeline
