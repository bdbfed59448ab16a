#pragma once

#include "delta/transaction.h"
#include "incremental/views/derivative.h"
#include "incremental/views/view_plan.h"

namespace headrace::incremental {

/// In rising order of cost; the event log has these names.
enum class Technique {
  kNoOp,
  kAppendOnly,
  kRowBased,
  kGroupAggregate,
  kGenericAggregate,
  kWindowFunction,
  kCompleteRecompute
};
std::string_view TechniqueText(Technique technique);

struct StageUpdate {
  delta::Actions actions;
  Technique technique;
};

/// The actions that fill an empty `helper` with the stage's rows.
delta::Actions ComputeStage(const Runner& runner, const Stage& stage, const Derivative& inputs,
                            const delta::SnapshotPtr& helper);

/// The actions that bring `helper` up to date, for a stage whose inputs have changed.
StageUpdate UpdateStage(const Runner& runner, const Stage& stage, const Derivative& inputs,
                        const delta::SnapshotPtr& helper);

}  // namespace headrace::incremental
