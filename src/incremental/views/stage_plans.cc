#include "incremental/views/stage_plans.h"

#include "incremental/changes/plan_parts.h"
#include "incremental/changes/plans.h"

namespace headrace::incremental {
namespace {

using kernel::Column;
using kernel::ExprPtr;
using kernel::Op;
using kernel::RelPtr;

std::vector<Column> Fresh(std::vector<Column> columns) {
  for (Column& column : columns) column = Column::New(column.type, true);
  return columns;
}

ExprPtr Choose(const ExprPtr& condition, const ExprPtr& then, const ExprPtr& otherwise) {
  return MakeExpr(Op::kCase, then->type, true, {condition, then, otherwise});
}

ExprPtr Equals(const Column& column, int value) {
  return MakeTest(Op::kEqual, {column.Ref(), kernel::MakeLiteral(value, column.type)});
}

}  // namespace

std::string_view TechniqueText(Technique technique) {
  constexpr std::string_view kTexts[] = {
      "NO_OP",           "APPEND_ONLY",       "ROW_BASED", "GROUP_AGGREGATE", "GENERIC_AGGREGATE",
      "WINDOW_FUNCTION", "COMPLETE_RECOMPUTE"};
  return kTexts[static_cast<size_t>(technique)];
}

Technique RecomputingTechnique(const Stage& stage) {
  return stage.rel->As<kernel::Group>() ? Technique::kGenericAggregate
         : HasWindow(*stage.rel)        ? Technique::kWindowFunction
                                        : Technique::kRowBased;
}

RelPtr PartialAggregates(const Stage& stage, const Derivative& inputs) {
  if (!stage.keyed || !stage.algebra) return nullptr;
  const Change change = inputs.Of(stage.rel->inputs[0]);
  if (!change.only_adds && !stage.algebra->can_subtract) return nullptr;
  kernel::Group group = *stage.rel->As<kernel::Group>();
  const RelPtr rows = change.Rows(stage.rel->inputs[0]->output);
  const size_t key_count = group.keys.size();
  std::vector<Column> columns = Fresh(stage.rel->output);
  std::vector<ExprPtr> exprs = RefsOf(columns);
  if (!change.only_adds) {
    const Column weight = Column::New(TypeId::kByte, false);
    group.keys.push_back(rows->output.back().Ref());
    columns.insert(columns.begin() + static_cast<std::ptrdiff_t>(key_count), weight);
    for (ExprPtr& expr : std::span(exprs).subspan(key_count))
      expr =
          Choose(Equals(weight, 1), expr, MakeExpr(kernel::Native{"-"}, expr->type, true, {expr}));
  }
  return ProjectAs(stage.rel->output, std::move(exprs), MakeRel(std::move(group), {rows}, columns));
}

RelPtr MergedAggregates(const Stage& stage, RelPtr partial, RelPtr stored) {
  const kernel::Group& group = *stage.rel->As<kernel::Group>();
  const std::vector<Column>& columns = stage.rel->output;
  kernel::Group merge{RefsOf(std::span(columns).first(group.keys.size()))};
  for (size_t i = 0; i < group.aggregates.size(); ++i) {
    const std::string& name = group.aggregates[i]->As<kernel::Aggregate>()->name;
    const Column& column = columns[group.keys.size() + i];
    merge.aggregates.push_back(MakeExpr(kernel::Aggregate{name.starts_with("count") ? "sum" : name},
                                        column.type, true, {column.Ref()}));
  }
  const std::vector<Column> merged = Fresh(columns);
  RelPtr rows = MakeRel(merge, {UnionAs(columns, {std::move(partial), std::move(stored)})}, merged);
  if (!group.keys.empty())
    rows = MakeFilter(rows, MakeTest(Op::kNot, {Equals(merged[stage.algebra->row_count], 0)}));
  std::vector<ExprPtr> exprs = RefsOf(merged);
  for (const auto& [sum, count] : stage.algebra->sum_counts)
    exprs[sum] =
        Choose(Equals(merged[count], 0), kernel::MakeLiteral({}, merged[sum].type), exprs[sum]);
  return MakeProject(rows, std::move(exprs));
}

RelPtr ChangedKeys(const Stage& stage, const Derivative& inputs) {
  std::vector<Column> columns;
  for (const size_t column : stage.key_columns) columns.push_back(stage.rel->output[column]);
  std::vector<RelPtr> changed;
  for (size_t i = 0; const RelPtr& input : stage.rel->inputs)
    changed.push_back(MakeProject(inputs.Of(input).Rows(input->output), stage.input_keys[i++]));
  return UnionAs(Fresh(columns), std::move(changed));
}

RelPtr RecomputedKeys(const Stage& stage, const Derivative& inputs,
                      const KeyRestriction& restrict) {
  std::vector<RelPtr> restricted;
  for (size_t i = 0; const RelPtr& input : stage.rel->inputs)
    restricted.push_back(restrict(inputs.Now(input), stage.input_keys[i++]));
  return MakeRel(stage.rel->node, std::move(restricted), stage.rel->output);
}

}  // namespace headrace::incremental
