#include "dataflow/plan/stage_planner.h"

#include <algorithm>

#include "dataflow/keyed_process.h"
#include "dataflow/operators/joins/terms.h"
#include "kernel/stream_marks.h"

namespace headrace::dataflow {
namespace {

using kernel::Column;
using kernel::ExprPtr;
using kernel::Rel;
using kernel::RelPtr;
using Kind = kernel::Join::Kind;
using Part = StagePlanner::Part;

void CheckExprs(std::span<const ExprPtr> exprs, bool over_stream) {
  const auto check = [&](const kernel::Expr& expr) {
    if (over_stream && expr.As<kernel::Window>()) {
      throw Error("NON_TIME_WINDOW_NOT_SUPPORTED_IN_STREAMING",
                  "a window function cannot run on a stream")
          .Hint("use a materialized view, and read without STREAM");
    }
    const auto* subquery = expr.As<kernel::Subquery>();
    if (subquery && subquery->query->is_stream) throw NotOnStreams("a subquery");
    return false;
  };
  for (const ExprPtr& expr : exprs) Contains(*expr, check);
}

/// `rel` over another input, whose columns it passes on.
Part Above(const Rel& rel, Part input) {
  std::vector<Column> output = input.rel->output;
  if (rel.As<kernel::Generate>()) output.push_back(rel.output.back());
  input.rel = MakeRel(rel.node, {input.rel}, std::move(output));
  return input;
}

}  // namespace

Error NotOnStreams(std::string_view what) {
  return Error("UNSUPPORTED_STREAMING_OPERATION", "{} cannot run on a stream", what)
      .Hint("use a materialized view, and read without STREAM");
}

StreamPlan::Feed FeedOf(std::span<const Part> parts) {
  StreamPlan::Feed all;
  for (const Part& part : parts) {
    all.from_observer |= part.feed.from_observer;
    std::ranges::copy(part.feed.from_stages, std::back_inserter(all.from_stages));
  }
  return all;
}

StreamPlan::StreamPlan(const RelPtr& query, OutputMode mode) {
  ForEachRel(*query, [](const Rel& rel) { CheckExprs(ExprsOf(rel), false); });
  root = StagePlanner(*this, mode).Exactly(query, query->output).rel;
  if (mode == OutputMode::kComplete && !is_complete) {
    throw Error("STREAMING_OUTPUT_MODE.UNSUPPORTED_OPERATION",
                "complete mode needs a query that aggregates");
  }
}

Part StagePlanner::Exactly(const RelPtr& rel, std::span<const Column> columns) {
  Part part = Cut(rel, IdsOf(columns));
  if (!std::ranges::equal(part.rel->output, columns, {}, &Column::id, &Column::id))
    part.rel =
        MakeRel(kernel::Project{RefsOf(columns)}, {part.rel}, {columns.begin(), columns.end()});
  return part;
}

Part StagePlanner::CutInput(const Rel& rel, ColumnIds needed) {
  for (const ExprPtr& expr : ExprsOf(rel)) AddRefs(*expr, needed);
  return Cut(rel.inputs[0], std::move(needed));
}

Part StagePlanner::Cut(const RelPtr& at, ColumnIds needed) {
  const Rel& rel = *at;
  if (rel.As<kernel::Scan>()) lineage_.NoteScan(rel);
  if (!rel.is_stream || rel.As<kernel::Scan>()) return {at};
  if (rel.As<kernel::Filter>()) return CutFilter(rel, needed);
  if (const auto* project = rel.As<kernel::Project>())
    return CutProject(rel.inputs[0], rel.output, project->exprs, needed);
  if (rel.As<kernel::Reuse>())
    return CutProject(rel.inputs[0], rel.output, RefsOf(rel.inputs[0]->output), needed);
  if (rel.As<kernel::SetOperation>()) return CutSet(rel, needed);
  if (const auto* join = rel.As<kernel::Join>()) return CutJoin(rel, join->condition, needed);
  if (rel.As<kernel::Recurse>()) throw NotOnStreams("a recursive query");

  const auto* group = rel.As<kernel::Group>();
  Part input = CutInput(rel, group ? ColumnIds() : needed);
  if (const auto* generate = rel.As<kernel::Generate>()) {
    lineage_.Note(rel.output.back(), *MakeTest(kernel::Op::kIsNull, {generate->array}));
  } else if (!input.rel->is_stream) {
    if (group) return {MakeRel(*group, {input.rel}, rel.output)};
  } else if (group) {
    return group->sets.empty() ? Aggregate(*group, rel.output, input) : AggregateSets(rel, input);
  } else if (const auto* limit = rel.As<kernel::Limit>()) {
    return Limit(*limit, input, needed);
  } else {
    throw NotOnStreams("ORDER BY");
  }
  return Above(rel, std::move(input));
}

Part StagePlanner::CutFilter(const Rel& rel, const ColumnIds& needed) {
  const ExprPtr& condition = rel.As<kernel::Filter>()->condition;
  const bool dedupes =
      IsMark(*condition, kernel::kFirstOfKey) || IsMark(*condition, kernel::kWithinWatermark);
  const bool observes = IsMark(*condition, kernel::kWatermark);
  const auto* join = rel.inputs[0]->As<kernel::Join>();
  if (join && join->kind == Kind::kInner && !dedupes && !observes && !IsRandom(condition) &&
      IsRowWise(condition)) {
    std::vector<ExprPtr> terms = Conjuncts(join->condition);
    terms.push_back(condition);
    return CutJoin(*rel.inputs[0], Conjunction(std::move(terms)), needed);
  }
  Part input = CutInput(rel, needed);
  if (dedupes) return Deduplicate(rel, std::move(input), needed);
  if (!observes) {
    filters_ += lineage_.FormulaOf(*condition);
    return Above(rel, std::move(input));
  }
  const ExprPtr& time = condition->args[1];
  const int64_t delay = condition->args[2]->As<kernel::Literal>()->value.integer();
  lineage_.NoteWatermark(input.rel->output, time->As<kernel::ColumnRef>()->id, delay);
  input.rel =
      MakeFilter(input.rel, plan_.event_times.emplace_back(delay).Observer(InstantOf(time)));
  input.feed.from_observer = true;
  return input;
}

Part StagePlanner::CutProject(const RelPtr& input, std::span<const Column> output,
                              std::span<const ExprPtr> exprs, const ColumnIds& needed) {
  kernel::Project kept;
  std::vector<Column> columns;
  ColumnIds used;
  for (size_t i = 0; i < exprs.size(); ++i) {
    if (!needed.contains(output[i].id)) continue;
    kept.exprs.push_back(exprs[i]);
    columns.push_back(output[i]);
    AddRefs(*exprs[i], used);
  }
  Part part = Cut(input, std::move(used));
  CheckExprs(kept.exprs, part.rel->is_stream);
  if (columns.size() == 1 && ProcessOf(*kept.exprs[0]))
    return Process(*kept.exprs[0], columns[0], std::move(part));
  for (size_t i = 0; i < columns.size(); ++i) {
    lineage_.Note(columns[i], *kept.exprs[i]);
    kept.exprs[i] = kernel::WithoutMarks(kept.exprs[i]);
  }
  part.rel = MakeRel(std::move(kept), {part.rel}, std::move(columns));
  return part;
}

Part StagePlanner::CutSet(const Rel& rel, const ColumnIds& needed) {
  const auto& set = *rel.As<kernel::SetOperation>();
  if (set.kind != kernel::SetOperation::Kind::kUnion) throw NotOnStreams("INTERSECT or EXCEPT");
  const std::vector<Column> output = set.all ? Among(rel.output, needed) : rel.output;
  const ColumnIds kept = IdsOf(output);
  std::vector<Part> parts;
  std::vector<RelPtr> inputs;
  for (const RelPtr& input : rel.inputs) {
    std::vector<Column> columns;
    for (size_t i = 0; i < rel.output.size(); ++i) {
      if (kept.contains(rel.output[i].id)) columns.push_back(input->output[i]);
    }
    inputs.push_back(parts.emplace_back(Exactly(input, columns)).rel);
    if (inputs.back()->is_stream != inputs[0]->is_stream)
      throw NotOnStreams("a union with a table, or with an aggregate that no watermark closes,");
  }
  for (size_t i = 0; i < output.size(); ++i) lineage_.Note(output[i], *inputs[0]->output[i].Ref());
  const bool streams = inputs[0]->is_stream;
  Part all{MakeRel(streams ? kernel::SetOperation() : set, std::move(inputs), output),
           FeedOf(parts)};
  return streams && !set.all ? Aggregate({RefsOf(output)}, output, std::move(all)) : all;
}

Part StagePlanner::CutJoin(const Rel& rel, const ExprPtr& condition, const ColumnIds& needed) {
  const Kind kind = rel.As<kernel::Join>()->kind;
  const JoinTerms terms(condition, IdsOf(rel.inputs[0]->output), IdsOf(rel.inputs[1]->output));
  ColumnIds used = needed;
  if (condition) AddRefs(*condition, used);
  if (!rel.inputs[1]->is_stream) {  // It may be lateral.
    ForEachRel(*rel.inputs[1], [&](const Rel& part) {
      for (const ExprPtr& expr : ExprsOf(part)) AddRefs(*expr, used);
    });
  }
  std::vector<Part> parts;
  for (size_t side = 0; side < 2; ++side) {
    RelPtr input = rel.inputs[side];
    // As in Spark, a row that cannot match is gone before it can move the watermark.
    std::vector<ExprPtr> tests = terms.one_sided[side];
    std::ranges::copy(terms.key_tests[side], std::back_inserter(tests));
    if (input->is_stream && !KeepsUnmatched(kind, side) && !tests.empty() &&
        (!input->As<kernel::Scan>() && std::ranges::all_of(tests, IsRowWise))) {
      input = MakeFilter(input, Conjunction(std::move(tests)));
    }
    parts.push_back(Cut(input, used));
  }
  const bool left = parts[0].rel->is_stream, right = parts[1].rel->is_stream;
  if (left && right) return JoinStreams(rel, condition, std::move(parts), needed);
  if (left != right && rel.inputs[left]->is_stream)
    throw NotOnStreams("a join with an aggregate that no watermark closes");
  if (left != right && kind != Kind::kInner &&
      (left ? KeepsUnmatched(kind, 1) : kind != Kind::kRight)) {
    throw NotOnStreams("a join that keeps or tests the rows of its static side");
  }
  ColumnIds present = IdsOf(parts[0].rel->output);
  present.merge(IdsOf(parts[1].rel->output));
  return {MakeRel(kernel::Join{kind, condition}, {parts[0].rel, parts[1].rel},
                  Among(rel.output, present)),
          FeedOf(parts)};
}

}  // namespace headrace::dataflow
