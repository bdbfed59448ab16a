#pragma once

#include "delta/transaction.h"
#include "incremental/views/stage_plans.h"

namespace headrace::incremental {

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
