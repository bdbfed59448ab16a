#pragma once

#include "dataflow/plan/stream_plan.h"
#include "pipeline/update/remote.h"
#include "spark/work.h"

// One commit of each kind of flow. `rows` has the columns of the flow's query, and has been
// observed.
namespace headrace::spark {

void Append(Work& work, const kernel::RelPtr& rows, const pipeline::Manifest& manifest);
void Replace(Work& work, const kernel::RelPtr& rows, const pipeline::Manifest& manifest);
/// False if the flow takes numbered snapshots, and there is no new one.
bool ApplyChanges(Work& work, kernel::RelPtr rows, const pipeline::Manifest& manifest);

void Recompute(Work& work, const pipeline::RemoteRun::View& view,
               const delta::Actions& redefinition);
void Increment(Work& work, const pipeline::RemoteRun::View& view,
               const std::function<void(incremental::Technique)>& chosen);

/// Computes a stateful operator's epoch from `state`, the files that its last epoch gave. Adds its
/// output to the context, and returns the new state.
std::vector<Saved> RunStage(Work& work, const dataflow::StreamPlan::Stage& stage,
                            const Texts& state);

/// Whether the results of `aggregate` over parts of a group give that over the whole.
bool Merges(const kernel::Expr& aggregate);

}  // namespace headrace::spark
