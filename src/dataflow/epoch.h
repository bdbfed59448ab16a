#pragma once

#include "dataflow/chains.h"
#include "kernel/query.h"

// Running a stateless plan over the rows of one epoch. `context` has a table for each source: for a
// stream, the epoch's rows.
namespace headrace::dataflow {

/// Runs `rel` on all cores. Unless a join mixes them, the parts that reach `sinks` are in the order
/// of the input.
void RunEpoch(const kernel::Engine& engine, const kernel::RelPtr& rel,
              const kernel::RunContext& context, const kernel::SinkFactory& sinks);

/// Runs `rel` on all cores, and hands its rows to `take` a batch at a time: in the order of the
/// input, unless a subquery mixes them.
void RunInOrder(const kernel::Engine& engine, const kernel::RelPtr& rel,
                const kernel::RunContext& context, LookupJoins& lookups,
                const std::function<void(kernel::Batch&)>& take);

/// A chain, and what takes its rows.
struct Branch {
  Chain chain;
  std::function<void(kernel::Batch&)> take;
};

/// As RunInOrder, for chains that all read `rows`, which are read once. One `take` runs at a time.
void RunTogether(const kernel::Engine& engine, std::span<const Branch> branches,
                 const kernel::TablePtr& rows, const std::stop_token& stop);

}  // namespace headrace::dataflow
