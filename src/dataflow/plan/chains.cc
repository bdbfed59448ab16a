#include "dataflow/plan/chains.h"

#include <algorithm>

#include "dataflow/operators/event_times.h"
#include "functions/precheck.h"

namespace headrace::dataflow {
namespace {

using kernel::Column;
using kernel::ColumnRef;
using kernel::Expr;
using kernel::ExprPtr;
using kernel::Rel;
using Needed = ColumnIds;

/// `condition` over the input of a projection.
ExprPtr Inlined(const ExprPtr& condition, std::span<const Column> output,
                const std::vector<ExprPtr>& exprs) {
  return Rewrite(condition, [&](const ExprPtr& part) -> ExprPtr {
    const auto* ref = part->As<ColumnRef>();
    return ref ? exprs[std::ranges::find(output, ref->id, &Column::id) - output.begin()] : nullptr;
  });
}

/// The same, if it uses only columns that pass through; else null.
ExprPtr Lowered(const ExprPtr& condition, std::span<const Column> output,
                const std::vector<ExprPtr>& exprs) {
  Needed used;
  AddRefs(*condition, used);
  for (size_t i = 0; i < output.size(); ++i) {
    if (used.contains(output[i].id) && !exprs[i]->As<ColumnRef>()) return nullptr;
  }
  return IsRandom(condition) ? nullptr : Inlined(condition, output, exprs);
}

/// Whether it only compares columns, or their fields, with literals.
bool IsPlainTest(const Expr& condition) {
  const auto is_computed = [](const ExprPtr& operand) {
    return Contains(*operand, [](const Expr& part) {
      return !part.As<ColumnRef>() && !part.As<kernel::GetField>() && !part.As<kernel::Literal>();
    });
  };
  return (condition.Is(kernel::Op::kEqual) || condition.Is(kernel::Op::kIn)) &&
         std::ranges::none_of(condition.args, is_computed);
}

class Builder {
 public:
  struct Partial {
    Chain chain;
    std::vector<Column> columns;  ///< Of its batches.
  };
  using Partials = std::vector<Partial>;

  Builder(const kernel::RunContext& context, LookupJoins* lookups)
      : context_(context), lookups_(lookups), time_(context.query_time_micros) {}

  /// Chains that give the `needed` columns of the rows of `rel` that meet all `conditions`.
  /// Conditions go below a projection where they can, as in Spark, so that a row that is filtered
  /// out cannot fail a cast. Rows that fail one of `hints` are dropped further on, and may go now.
  Partials Build(const Rel& rel, Needed needed, std::vector<ExprPtr> conditions,
                 const std::vector<ExprPtr>& hints = {}) const {
    if (const auto* filter = rel.As<kernel::Filter>()) {
      if (IsRandom(filter->condition)) return BuildPinned(rel, std::move(needed), conditions);
      std::vector<ExprPtr> all = Conjuncts(filter->condition);
      all.insert(all.end(), conditions.begin(), conditions.end());
      return Build(*rel.inputs[0], std::move(needed), std::move(all), hints);
    }
    if (const auto* project = rel.As<kernel::Project>()) {
      return Projected(*rel.inputs[0], rel.output, project->exprs, std::move(needed), conditions,
                       hints);
    }
    if (rel.As<kernel::SetOperation>()) return Union(rel, needed, conditions);
    for (const ExprPtr& condition : conditions) AddRefs(*condition, needed);
    return Filtered(rel.As<kernel::Scan>()   ? Scanned(rel, needed)
                    : rel.As<kernel::Join>() ? Joined(rel, needed)
                                             : Generated(rel, needed),
                    conditions);
  }

  void Project(Partial& partial, const std::vector<ExprPtr>& exprs,
               std::vector<Column> output) const {
    const bool same = std::ranges::equal(exprs, partial.columns, [](const auto& e, const auto& c) {
      return e->template As<ColumnRef>() && e->template As<ColumnRef>()->id == c.id &&
             e->type == c.type;
    });
    if (!same) partial.chain.steps.push_back(ProjectStep(partial.columns, exprs, time_));
    partial.columns = std::move(output);
  }

 private:
  /// For a filter that has an effect, or depends on chance. As in Spark, conditions pass it only if
  /// it is a watermark whose time they do not use.
  Partials BuildPinned(const Rel& rel, Needed needed,
                       const std::vector<ExprPtr>& conditions) const {
    const ExprPtr& own = rel.As<kernel::Filter>()->condition;
    Needed observed;
    AddRefs(*own, observed);
    std::vector<ExprPtr> below, above = {own};
    for (const ExprPtr& condition : conditions) {
      Needed used;
      AddRefs(*condition, used);
      const bool passes = EventTimes::IsObserver(*own) && !used.contains(*observed.begin()) &&
                          (above.size() == 1 || condition->Is(kernel::Op::kIsNotNull));
      (passes ? below : above).push_back(condition);
    }
    for (const ExprPtr& condition : above) AddRefs(*condition, needed);
    return Filtered(Build(*rel.inputs[0], std::move(needed), std::move(below)), above);
  }

  Partials Joined(const Rel& rel, const Needed& needed) const {
    const LookupJoins::Bound bound = lookups_->Bind(rel, needed, context_);
    Partials partials = Build(*rel.inputs[rel.inputs[1]->is_stream], IdsOf(bound.input), {});
    for (Partial& partial : partials) {
      Project(partial, RefsOf(bound.input), bound.output);
      std::ranges::copy(bound.steps, std::back_inserter(partial.chain.steps));
    }
    return partials;
  }

  static Partials Scanned(const Rel& rel, const Needed& needed) {
    Partial partial{{rel.As<kernel::Scan>()->source.get()}};
    for (size_t i = 0; i < rel.output.size(); ++i) {
      if (!needed.contains(rel.output[i].id)) continue;
      partial.chain.request.columns.push_back(i);
      partial.columns.push_back(rel.output[i]);
    }
    return {std::move(partial)};
  }

  Partials Filtered(Partials partials, const std::vector<ExprPtr>& conditions) const {
    for (Partial& partial : partials) {
      for (const ExprPtr& condition : conditions) {
        partial.chain.steps.push_back(FilterStep(partial.columns, condition, time_));
      }
    }
    return partials;
  }

  Partials Projected(const Rel& input, std::span<const Column> output,
                     const std::vector<ExprPtr>& exprs, Needed needed,
                     const std::vector<ExprPtr>& conditions,
                     std::vector<ExprPtr> hints = {}) const {
    const bool random = std::ranges::any_of(exprs, IsRandom);
    std::vector<ExprPtr> below, above;
    for (const ExprPtr& condition : conditions) {
      // One that stays above may guard those after it.
      const ExprPtr lowered =
          random || !above.empty() ? nullptr : Lowered(condition, output, exprs);
      (lowered ? below : above).push_back(lowered ? lowered : condition);
      if (!lowered) AddRefs(*condition, needed);
    }
    std::vector<ExprPtr> kept;
    std::vector<Column> columns;
    Needed used;
    for (size_t i = 0; i < exprs.size(); ++i) {
      if (!needed.contains(output[i].id)) continue;
      kept.push_back(exprs[i]);
      columns.push_back(output[i]);
      AddRefs(*exprs[i], used);
    }
    std::vector<ExprPtr> prechecks, hints_below;
    // A condition that has an effect is to see every row that reaches it.
    if (random || std::ranges::any_of(conditions, IsRandom))
      hints.clear();
    else
      hints.insert(hints.end(), above.begin(), above.end());
    for (const ExprPtr& hint : hints) {
      const ExprPtr inlined = Inlined(hint, output, exprs);
      if (ExprPtr precheck = functions::Precheck(*inlined))
        prechecks.push_back(std::move(precheck));
      if (IsPlainTest(*inlined)) hints_below.push_back(inlined);
    }
    Partials partials =
        Filtered(Build(input, std::move(used), std::move(below), hints_below), prechecks);
    for (Partial& partial : partials) Project(partial, kept, columns);
    return Filtered(std::move(partials), above);
  }

  Partials Union(const Rel& rel, const Needed& needed,
                 const std::vector<ExprPtr>& conditions) const {
    Partials all;
    for (const kernel::RelPtr& input : rel.inputs) {
      std::ranges::move(Projected(*input, rel.output, RefsOf(input->output), needed, conditions),
                        std::back_inserter(all));
    }
    return all;
  }

  Partials Generated(const Rel& rel, Needed needed) const {
    const auto& generate = *rel.As<kernel::Generate>();
    needed.erase(rel.output.back().id);
    AddRefs(*generate.array, needed);
    Partials partials = Build(*rel.inputs[0], std::move(needed), {});
    for (Partial& partial : partials) {
      partial.chain.steps.push_back(GenerateStep(partial.columns, generate, time_));
      partial.columns.push_back(rel.output.back());
    }
    return partials;
  }

  const kernel::RunContext& context_;
  LookupJoins* lookups_;
  int64_t time_;
};

}  // namespace

bool IsChained(const Rel& rel, bool with_lookups) {
  if (!std::ranges::all_of(ExprsOf(rel), IsRowWise)) return false;
  if (rel.As<kernel::Join>()) {
    return with_lookups && LookupJoins::Takes(rel) &&
           IsChained(*rel.inputs[rel.inputs[1]->is_stream], true);
  }
  const auto* set = rel.As<kernel::SetOperation>();
  const bool stateless = rel.As<kernel::Scan>() || rel.As<kernel::Filter>() ||
                         rel.As<kernel::Project>() || rel.As<kernel::Generate>() ||
                         (set && set->kind == kernel::SetOperation::Kind::kUnion && set->all);
  return stateless && std::ranges::all_of(rel.inputs, [&](const kernel::RelPtr& input) {
           return IsChained(*input, with_lookups);
         });
}

std::optional<std::vector<Chain>> ChainsOf(const Rel& rel, const kernel::RunContext& context,
                                           LookupJoins* lookups) {
  if (!IsChained(rel, lookups != nullptr)) return std::nullopt;
  Needed needed = IdsOf(rel.output);
  const Builder builder(context, lookups);
  std::vector<Chain> chains;
  for (Builder::Partial& partial : builder.Build(rel, std::move(needed), {})) {
    builder.Project(partial, RefsOf(rel.output), rel.output);
    chains.push_back(std::move(partial.chain));
  }
  return chains;
}

}  // namespace headrace::dataflow
