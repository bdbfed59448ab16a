#pragma once

#include "dataflow/plan/chains.h"
#include "kernel/query.h"

// Running a stateless plan over the rows of one epoch. `context` has a table for each source: for a
// stream, the epoch's rows.
namespace headrace::dataflow {

/// Runs `rel` on all cores. Unless a join mixes them, the parts that reach `sinks` are in the order
/// of the input.
void RunEpoch(const kernel::Engine& engine, const kernel::RelPtr& rel,
              const kernel::RunContext& context, const kernel::SinkFactory& sinks);

/// The same for chains.
void RunChains(const std::vector<Chain>& chains, const kernel::RunContext& context,
               const kernel::SinkFactory& sinks);

/// Runs `rel` on all cores, and hands its rows to `take` a batch at a time: in the order of the
/// input, unless a subquery mixes them.
void RunInOrder(const kernel::Engine& engine, const kernel::RelPtr& rel,
                const kernel::RunContext& context, LookupJoins& lookups,
                const std::function<void(kernel::Batch&)>& take);

/// Runs chains in parts, which are cut in the same way for any number of threads. With `end_round`
/// they run on all cores, and it is called between every few hundred; without it they run in turn
/// on the calling thread.
void RunParts(const std::vector<Chain>& chains, const kernel::RunContext& context,
              const kernel::SinkFactory& sinks, const std::function<void()>& end_round);

}  // namespace headrace::dataflow
