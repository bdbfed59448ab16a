#include "incremental/views/stage_upkeep.h"

#include <algorithm>

#include "delta/row_changes.h"
#include "incremental/changes/key_filter.h"
#include "incremental/changes/plan_parts.h"
#include "warehouse/positioned_rows.h"

namespace headrace::incremental {
namespace {

using kernel::Column;
using kernel::ExprPtr;
using kernel::Op;
using kernel::RelPtr;
using warehouse::PositionedRows;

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

RelPtr Wanted(const Stage& stage, const RelPtr& rows) {
  return stage.wanted.empty() ? rows : MakeFilter(rows, AllOf(stage.wanted));
}

class Upkeep {
 public:
  Upkeep(const Runner& runner, const Stage& stage, const Derivative& inputs,
         const delta::SnapshotPtr& helper)
      : runner_(runner),
        stage_(stage),
        inputs_(inputs),
        stored_(runner.engine, helper, {}),
        changes_(runner.engine, helper) {}

  /// Adds the change's counts and sums to those that are stored.
  delta::Actions Combine(const Change& change) {
    const kernel::Group& group = *stage_.rel->As<kernel::Group>();
    const std::vector<Column>& columns = stage_.rel->output;
    const std::vector<Column> key_columns(columns.begin(),
                                          columns.begin() + std::ssize(group.keys));
    const RelPtr partial = runner_.Held(SignedAggregates(change));
    const KeySet keys(runner_, Pick(key_columns, partial));
    const RelPtr old_rows = runner_.Held(StoredRows(keys));
    Remove(old_rows);

    kernel::Group merge{RefsOf(key_columns)};
    for (size_t i = 0; i < group.aggregates.size(); ++i) {
      const std::string& name = group.aggregates[i]->As<kernel::Aggregate>()->name;
      const Column& column = columns[group.keys.size() + i];
      merge.aggregates.push_back(
          MakeExpr(kernel::Aggregate{name.starts_with("count") ? "sum" : name}, column.type, true,
                   {column.Ref()}));
    }
    const std::vector<Column> merged = Fresh(columns);
    RelPtr rows = MakeRel(
        merge, {UnionAs(columns, {partial, Pick(stored_.columns.rel->output, old_rows)})}, merged);
    if (!group.keys.empty())
      rows = MakeFilter(rows, MakeTest(Op::kNot, {Equals(merged[stage_.algebra->row_count], 0)}));
    std::vector<ExprPtr> exprs = RefsOf(merged);
    for (const auto& [sum, count] : stage_.algebra->sum_counts) {
      exprs[sum] =
          Choose(Equals(merged[count], 0), kernel::MakeLiteral({}, merged[sum].type), exprs[sum]);
    }
    return keys.empty() ? delta::Actions() : Finish(MakeProject(rows, std::move(exprs)));
  }

  /// Computes afresh the keys that a changed row has.
  delta::Actions Redo() {
    std::vector<Column> key_columns;
    for (const size_t column : stage_.key_columns)
      key_columns.push_back(stage_.rel->output[column]);
    std::vector<RelPtr> changed;
    for (size_t i = 0; const RelPtr& input : stage_.rel->inputs) {
      changed.push_back(MakeProject(inputs_.Of(input).Rows(input->output), stage_.input_keys[i++]));
    }
    const KeySet keys(runner_, UnionAs(Fresh(key_columns), std::move(changed)));
    if (keys.empty()) return {};
    Remove(StoredRows(keys));
    std::vector<RelPtr> restricted;
    for (size_t i = 0; const RelPtr& input : stage_.rel->inputs) {
      restricted.push_back(keys.Restrict(inputs_.Now(input), stage_.input_keys[i++]));
    }
    return Finish(
        Wanted(stage_, MakeRel(stage_.rel->node, std::move(restricted), stage_.rel->output)));
  }

 private:
  /// The stage's aggregates over the rows that came, and negated over those that went.
  RelPtr SignedAggregates(const Change& change) const {
    kernel::Group group = *stage_.rel->As<kernel::Group>();
    const RelPtr rows = change.Rows(stage_.rel->inputs[0]->output);
    const size_t key_count = group.keys.size();
    std::vector<Column> columns = Fresh(stage_.rel->output);
    std::vector<ExprPtr> exprs = RefsOf(columns);
    if (!change.only_adds) {
      const Column weight = Column::New(TypeId::kByte, false);
      group.keys.push_back(rows->output.back().Ref());
      columns.insert(columns.begin() + static_cast<std::ptrdiff_t>(key_count), weight);
      for (ExprPtr& expr : std::span(exprs).subspan(key_count)) {
        expr = Choose(Equals(weight, 1), expr,
                      MakeExpr(kernel::Native{"-"}, expr->type, true, {expr}));
      }
    }
    return ProjectAs(stage_.rel->output, std::move(exprs),
                     MakeRel(std::move(group), {rows}, columns));
  }

  RelPtr StoredRows(const KeySet& keys) const {
    std::vector<ExprPtr> exprs;
    for (const size_t column : stage_.key_columns)
      exprs.push_back(stored_.scan->output[column].Ref());
    return keys.Restrict(stored_.scan, exprs);
  }

  void Remove(const RelPtr& rows) {
    runner_.Run(MakeProject(rows, stored_.Positions()),
                kernel::CallbackSinks([&](kernel::Batch& batch) { changes_.Remove(batch); }));
  }

  delta::Actions Finish(const RelPtr& new_rows) {
    runner_.Run(new_rows, changes_.Additions());
    return changes_.Finish("", runner_.stop).actions;
  }

  const Runner& runner_;
  const Stage& stage_;
  const Derivative& inputs_;
  PositionedRows stored_;
  delta::RowChanges changes_;
};

}  // namespace

std::string_view TechniqueText(Technique technique) {
  constexpr std::string_view kTexts[] = {
      "NO_OP",           "APPEND_ONLY",       "ROW_BASED", "GROUP_AGGREGATE", "GENERIC_AGGREGATE",
      "WINDOW_FUNCTION", "COMPLETE_RECOMPUTE"};
  return kTexts[static_cast<size_t>(technique)];
}

delta::Actions ComputeStage(const Runner& runner, const Stage& stage, const Derivative& inputs,
                            const delta::SnapshotPtr& helper) {
  delta::NewFiles files(runner.engine, *helper);
  RelPtr rows = Wanted(stage, inputs.Now(stage.rel));
  // In the order of their keys, rows can be found by the bounds of their row groups.
  const auto key = std::ranges::find_if(
      stage.key_columns, [&](size_t column) { return IsFilterable(rows->output[column].type); });
  if (stage.keyed && key != stage.key_columns.end()) {
    rows = MakeRel(kernel::Sort{{rows->output[*key].Ref()}, {{}}}, {rows}, rows->output);
  }
  runner.Run(rows, files.Sinks());
  return {.adds = files.Take()};
}

StageUpdate UpdateStage(const Runner& runner, const Stage& stage, const Derivative& inputs,
                        const delta::SnapshotPtr& helper) {
  const Technique technique = stage.rel->As<kernel::Group>() ? Technique::kGenericAggregate
                              : HasWindow(*stage.rel)        ? Technique::kWindowFunction
                                                             : Technique::kRowBased;
  if (stage.keyed && stage.algebra) {
    const Change change = inputs.Of(stage.rel->inputs[0]);
    if (change.only_adds || stage.algebra->can_subtract) {
      return {Upkeep(runner, stage, inputs, helper).Combine(change), Technique::kGroupAggregate};
    }
  }
  if (stage.keyed) return {Upkeep(runner, stage, inputs, helper).Redo(), technique};
  delta::Transaction replacement{helper, "", ComputeStage(runner, stage, inputs, helper)};
  replacement.RemoveAll();
  return {replacement.actions, technique};
}

}  // namespace headrace::incremental
