#pragma once

#include "incremental/views/derivative.h"
#include "incremental/views/view_plan.h"

// The plans that bring a view's stage up to date. An executor runs them, finds the stored rows of
// the changed keys, and puts the new rows in their place.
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

/// The technique of a stage whose changed keys, or all rows, are computed again.
Technique RecomputingTechnique(const Stage& stage);

/// The stage's aggregates over the rows that came, and negated over those that went, under its own
/// columns. A group may have a row of each sign. Null if they cannot be added to the stored ones.
kernel::RelPtr PartialAggregates(const Stage& stage, const Derivative& inputs);

/// The groups that have rows once `partial` is added to `stored`, the stored rows of its keys.
kernel::RelPtr MergedAggregates(const Stage& stage, kernel::RelPtr partial, kernel::RelPtr stored);

/// The key of each input row that came or went, with repeats.
kernel::RelPtr ChangedKeys(const Stage& stage, const Derivative& inputs);

/// Gives those of the rows whose key, which the expressions compute, has changed.
using KeyRestriction =
    std::function<kernel::RelPtr(kernel::RelPtr rows, const std::vector<kernel::ExprPtr>& key)>;

/// The rows that the stage has now for the changed keys.
kernel::RelPtr RecomputedKeys(const Stage& stage, const Derivative& inputs,
                              const KeyRestriction& restrict);

}  // namespace headrace::incremental
