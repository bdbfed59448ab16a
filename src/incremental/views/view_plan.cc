#include "incremental/views/view_plan.h"

#include <algorithm>

#include "base/error.h"
#include "connectors/delta/delta_source.h"
#include "incremental/changes/helper_tables.h"
#include "incremental/changes/plan_parts.h"
#include "incremental/changes/plans.h"
#include "incremental/views/conditions.h"

namespace headrace::incremental {
namespace {

using kernel::Aggregate;
using kernel::Column;
using kernel::ExprPtr;
using kernel::Rel;
using kernel::RelPtr;

/// Whether the result is the same in whatever order the rows come.
bool IsExact(const ExprPtr& aggregate) {
  const std::string& name = aggregate->As<Aggregate>()->name;
  return name == "count" || name == "count_star" || name == "min" || name == "max" ||
         (name == "sum" && !aggregate->type.IsFloating());
}

bool Combines(const ExprPtr& expr) {
  const Aggregate& aggregate = *expr->As<Aggregate>();
  return (IsExact(expr) || aggregate.name == "sum") && !aggregate.distinct &&
         aggregate.order.empty();
}

Stage GroupStage(const RelPtr& rel) {
  kernel::Group group = *rel->As<kernel::Group>();
  Stage stage{rel, nullptr, {}, group.sets.empty(), {group.keys}};
  for (size_t i = 0; i < group.keys.size(); ++i) stage.key_columns.push_back(i);
  if (!stage.keyed || !std::ranges::all_of(group.aggregates, Combines)) return stage;
  std::vector<Column> output = rel->output;
  const auto count = [&](Aggregate aggregate, std::vector<ExprPtr> args) {
    const ExprPtr wanted = MakeExpr(std::move(aggregate), TypeId::kLong, false, std::move(args));
    const size_t at = std::ranges::find_if(group.aggregates,
                                           [&](const auto& e) { return SameExpr(*e, *wanted); }) -
                      group.aggregates.begin();
    if (at == group.aggregates.size()) {
      group.aggregates.push_back(wanted);
      output.push_back(Column::For(*wanted));
    }
    return group.keys.size() + at;
  };
  Stage::Algebra& algebra = stage.algebra.emplace(true, count({"count_star"}, {}));
  for (size_t i = 0; const ExprPtr& expr : rel->As<kernel::Group>()->aggregates) {
    const size_t column = group.keys.size() + i++;
    const Aggregate& aggregate = *expr->As<Aggregate>();
    algebra.can_subtract &= IsExact(expr) && aggregate.name != "min" && aggregate.name != "max";
    if (aggregate.name != "sum") continue;
    algebra.sum_counts.emplace_back(
        column, count({.name = "count", .has_filter = aggregate.has_filter}, expr->args));
  }
  stage.rel = MakeRel(std::move(group), rel->inputs, std::move(output));
  return stage;
}

std::vector<ExprPtr> PartitionKeys(const kernel::Expr& expr) {
  using Bound = kernel::Frame::Bound;
  const kernel::Window& window = *expr.As<kernel::Window>();
  size_t after = window.order.size() + window.has_filter;
  for (const Bound bound : {window.frame.start, window.frame.end}) {
    after += bound == Bound::kPreceding || bound == Bound::kFollowing;
  }
  const auto keys =
      std::span(expr.args).first(expr.args.size() - after).last(window.partition_count);
  return {keys.begin(), keys.end()};
}

/// Its key is what all its windows are partitioned by.
Stage WindowStage(const RelPtr& rel) {
  std::optional<std::vector<ExprPtr>> common;
  std::vector<ExprPtr> exprs = rel->As<kernel::Project>()->exprs;
  for (const ExprPtr& expr : exprs) {
    Contains(*expr, [&](const kernel::Expr& part) {
      if (!part.As<kernel::Window>()) return false;
      const std::vector<ExprPtr> keys = PartitionKeys(part);
      if (!common) common = keys;
      std::erase_if(*common, [&](const ExprPtr& key) {
        return std::ranges::none_of(keys,
                                    [&](const ExprPtr& other) { return SameExpr(*key, *other); });
      });
      return false;
    });
  }
  Stage stage{nullptr, nullptr, {}, true, {*common}};
  std::vector<Column> output = rel->output;
  for (const ExprPtr& key : *common) {
    stage.key_columns.push_back(output.size());
    exprs.push_back(key);
    output.push_back(Column::For(*key));
  }
  stage.rel = ProjectAs(output, std::move(exprs), rel->inputs[0]);
  return stage;
}

Stage SetStage(const RelPtr& rel) {
  Stage stage{rel, nullptr, {}, true};
  for (const RelPtr& input : rel->inputs) stage.input_keys.push_back(RefsOf(input->output));
  for (size_t i = 0; i < rel->output.size(); ++i) stage.key_columns.push_back(i);
  return stage;
}

class StagePlanner {
 public:
  explicit StagePlanner(ViewPlan& plan) : plan_(plan) {}

  RelPtr Cut(const RelPtr& original) {
    const RelPtr rel = WithChildren(*original, [&](const RelPtr& child) { return Cut(child); });
    const auto* group = rel->As<kernel::Group>();
    const bool is_set = rel->As<kernel::SetOperation>() && !IsUnionAll(*rel);
    if (rel->As<kernel::Recurse>() || rel->As<kernel::Reuse>()) Refuse("it has a recursive query");
    if (const auto* filter = rel->As<kernel::Filter>()) {
      for (const ExprPtr& term : Conjuncts(filter->condition)) NoteWanted(term, *rel->inputs[0]);
    }
    if (!group && !is_set && !HasWindow(*rel) && !rel->As<kernel::Limit>()) return rel;
    if (!OuterColumns(*rel).empty()) {
      // It has no one result to keep, so its past result is worked out again.
      if (!is_set && !(group && std::ranges::all_of(group->aggregates, IsExact))) {
        Refuse("a correlated subquery depends on the order of rows");
      }
      return rel;
    }
    Stage stage = group             ? GroupStage(rel)
                  : is_set          ? SetStage(rel)
                  : HasWindow(*rel) ? WindowStage(rel)
                                    : Stage{rel};
    stage.keyed &= SubqueriesOf(*rel).empty();
    const Schema schema = PositionalSchema(stage.rel->output);
    if (!IsStorable(DataType::Struct(schema)))
      Refuse("a result within it has a type that cannot be stored");
    stage.source =
        kernel::FixedSource(schema, nullptr, fmt::format("stage {}", plan_.stages.size()));
    plan_.stages.push_back(stage);
    return Pick(rel->output, MakeRel(kernel::Scan{stage.source}, {}, stage.rel->output));
  }

  void Refuse(const char* reason, const char* issue = "PLAN_NOT_INCREMENTALIZABLE") {
    if (!plan_.issue.empty()) return;
    plan_.issue = issue;
    plan_.reason = reason;
  }

 private:
  /// Follows a comparison with a literal down to the window that makes its column, if there is one.
  void NoteWanted(const ExprPtr& test, const Rel& input) {
    using kernel::Op;
    if (!test->Is(Op::kEqual) && !test->Is(Op::kLess) && !test->Is(Op::kLessOrEqual)) return;
    const auto* column = test->args[0]->As<kernel::ColumnRef>();
    if (!column || !test->args[1]->As<kernel::Literal>()) return;
    const auto found = std::ranges::find(input.output, column->id, &Column::id);
    if (found == input.output.end()) return;
    if (const auto* project = input.As<kernel::Project>(); project && !HasWindow(input)) {
      const ExprPtr& source = project->exprs[found - input.output.begin()];
      return NoteWanted(WithArgs(*test, {source, test->args[1]}), *input.inputs[0]);
    }
    const auto* scan = input.As<kernel::Scan>();
    const auto stage =
        std::ranges::find(plan_.stages, scan ? scan->source : nullptr, &Stage::source);
    if (stage != plan_.stages.end() && HasWindow(*stage->rel)) stage->wanted.push_back(test);
  }

  ViewPlan& plan_;
};

}  // namespace

ViewPlan::ViewPlan(const RelPtr& query) {
  StagePlanner cutter(*this);
  if (!VariesOnlyInFilters(query)) {
    cutter.Refuse("it depends on chance, or on the clock outside a filter",
                  "PLAN_NOT_DETERMINISTIC");
  }
  bool reads_table = false;
  ForEachRel(*query, [&](const Rel& rel) {
    const auto* scan = rel.As<kernel::Scan>();
    reads_table |= scan && dynamic_cast<const connectors::DeltaSource*>(scan->source.get());
  });
  if (!reads_table) cutter.Refuse("it reads no Delta table", "INPUT_NOT_IN_DELTA");
  root = cutter.Cut(query);
  if (issue.empty()) return;
  stages.clear();
  root = query;
}

}  // namespace headrace::incremental
