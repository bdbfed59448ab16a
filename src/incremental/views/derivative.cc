#include "incremental/views/derivative.h"

#include <algorithm>

#include "base/vectors.h"
#include "incremental/changes/plan_parts.h"
#include "incremental/views/conditions.h"

namespace headrace::incremental {
namespace {

using kernel::Column;
using kernel::ExprPtr;
using kernel::Join;
using kernel::Op;
using kernel::Rel;
using kernel::RelPtr;
using kernel::Subquery;

Change::Term Weighted(const RelPtr& rel, int weight) {
  const Column column = Column::New(TypeId::kByte, false);
  const ExprPtr value = kernel::MakeLiteral(weight, TypeId::kByte);
  return {ProjectAs(Concat(rel->output, {column}), Concat(RefsOf(rel->output), {value}), rel),
          column};
}

void Add(Change& change, const Change& more) {
  change.terms = Concat(std::move(change.terms), more.terms);
  change.only_adds &= more.only_adds;
}

bool HasSubquery(const ExprPtr& expr) {
  return Contains(*expr, [](const kernel::Expr& part) { return part.As<Subquery>(); });
}

constexpr int kFullJoinDepthMax = 2;

int FullJoinDepth(const Rel& rel) {
  int below = 0;
  for (const RelPtr& input : rel.inputs) below = std::max(below, FullJoinDepth(*input));
  const Join* join = rel.As<Join>();
  return below + (join && join->kind == Join::Kind::kFull ? 1 : 0);
}

ExprPtr Exists(const RelPtr& rows, const ExprPtr& condition) {
  return MakeExpr(Subquery{Subquery::Kind::kExists, condition ? MakeFilter(rows, condition) : rows},
                  TypeId::kBoolean, false);
}

}  // namespace

RelPtr Change::Rows(const std::vector<Column>& columns) const {
  std::vector<RelPtr> parts;
  for (const Term& term : terms) parts.push_back(Pick(Concat(columns, {term.weight}), term.rel));
  return UnionAs(Concat(columns, {Column::New(TypeId::kByte, false)}), std::move(parts));
}

RelPtr Derivative::At(const RelPtr& rel, Side side) const {
  const auto* scan = rel->As<kernel::Scan>();
  if (scan) {
    const kernel::TablePtr& rows = sources.at(scan->source.get()).*side;
    return MakeRel(kernel::Scan{FixedSource(PositionalSchema(rel->output), rows, "table")}, {},
                   rel->output);
  }
  const RelPtr fixed = WithChildren(*rel, [&](const RelPtr& child) { return At(child, side); });
  return MakeRel(NodeAt(*fixed, side), fixed->inputs, fixed->output);
}

Rel::Node Derivative::NodeAt(const Rel& rel, Side side) const {
  const auto* filter = rel.As<kernel::Filter>();
  if (!filter) return rel.node;
  const int64_t micros = side == &Versions::now ? now_micros : before_micros;
  return kernel::Filter{
      (applies_expectations ? AtTime : PlainCondition)(filter->condition, micros)};
}

bool Derivative::ClockMoves(const Rel& rel) const {
  const auto* filter = rel.As<kernel::Filter>();
  return filter && DiffersBetween(filter->condition, before_micros, now_micros);
}

Change Derivative::OfClock(const Rel& rel) const {
  const ExprPtr& condition = rel.As<kernel::Filter>()->condition;
  const auto kept_only_at = [&](int64_t micros, int64_t other_micros) {
    const ExprPtr other = MakeTest(
        Op::kNullSafeEqual,
        {PlainCondition(condition, other_micros), kernel::MakeLiteral(true, TypeId::kBoolean)});
    return MakeFilter(Before(rel.inputs[0]),
                      AllOf({PlainCondition(condition, micros), MakeTest(Op::kNot, {other})}));
  };
  return Difference(kept_only_at(now_micros, before_micros),
                    kept_only_at(before_micros, now_micros));
}

bool Derivative::Changed(const Rel& plan) const {
  bool changed = false;
  ForEachRel(plan, [&](const Rel& rel) {
    const auto* scan = rel.As<kernel::Scan>();
    const Versions* versions = scan ? &sources.at(scan->source.get()) : nullptr;
    changed |= versions && (versions->added || versions->removed);
    changed = changed || ClockMoves(rel);
  });
  return changed;
}

Change Derivative::Of(const RelPtr& rel) const {
  if (!Changed(*rel)) return {};
  if (const auto* scan = rel->As<kernel::Scan>())
    return ChangeOf(sources.at(scan->source.get()), rel->output);
  if (rel->As<kernel::Values>()) return Difference(Now(rel), Before(rel));
  if (rel->As<kernel::Sort>()) return Of(rel->inputs[0]);
  if (IsUnionAll(*rel)) return OfUnion(*rel);
  if (rel->As<Join>()) return OfJoin(*rel);
  if (const auto* filter = rel->As<kernel::Filter>()) {
    // The conditions of a join written with commas belong below the subqueries beside them.
    std::vector<ExprPtr> plain, nested;
    for (const ExprPtr& part : Conjuncts(filter->condition))
      (HasSubquery(part) ? nested : plain).push_back(part);
    if (!plain.empty() && !nested.empty()) {
      return OfRowWise(*MakeFilter(MakeFilter(rel->inputs[0], AllOf(plain)), AllOf(nested)));
    }
  }
  return OfRowWise(*rel);
}

Change Derivative::Difference(const RelPtr& now, const RelPtr& before) const {
  return {{Weighted(now, 1), Weighted(before, -1)}, false};
}

Change ChangeOf(const Versions& versions, const std::vector<Column>& columns) {
  Change both{{}, !versions.removed};
  if (versions.added) both.terms.push_back(Weighted(ScanAs(columns, versions.added), 1));
  if (versions.removed) both.terms.push_back(Weighted(ScanAs(columns, versions.removed), -1));
  // As one term, it is joined to each other table once.
  const RelPtr rows = both.Rows(columns);
  return {{{rows, rows->output.back()}}, both.only_adds};
}

Change Derivative::OfUnion(const Rel& rel) const {
  Change all;
  for (const RelPtr& input : rel.inputs) {
    Change change = Of(input);
    for (auto& [term, weight] : change.terms) {
      term = ProjectAs(Concat(rel.output, {weight}), RefsOf(Concat(input->output, {weight})), term);
    }
    Add(all, change);
  }
  return all;
}

RelPtr Derivative::Over(const Rel& rel, RelPtr first, Side side) const {
  const RelPtr fixed = WithChildren(
      rel, [&](const RelPtr& child) { return child == rel.inputs[0] ? first : At(child, side); });
  // Columns that `first` has beyond those of the input, a weight, pass through.
  std::vector<Column> more = first->output;
  const ColumnIds own = IdsOf(rel.inputs[0]->output);
  std::erase_if(more, [&](const Column& column) { return own.contains(column.id); });
  if (const auto* project = fixed->As<kernel::Project>()) {
    return ProjectAs(Concat(rel.output, more), Concat(project->exprs, RefsOf(more)), first);
  }
  if (const auto* join = fixed->As<Join>()) return JoinOf(*join, first, fixed->inputs[1]);
  const bool generates = rel.As<kernel::Generate>();
  return MakeRel(NodeAt(*fixed, side), {first},
                 generates ? Concat(first->output, {rel.output.back()}) : first->output);
}

/// A filter, a projection, a generator, or a join that is not inner: each row of the first input
/// gives its result alone. So the change is what the changed rows give now, and what the other
/// tables' changes do to the rows that were there.
Change Derivative::OfRowWise(const Rel& rel) const {
  Change change = Of(rel.inputs[0]);
  for (Change::Term& term : change.terms) term.rel = Over(rel, term.rel, &Versions::now);

  std::vector<ExprPtr> touched;
  if (ClockMoves(rel) && SubqueriesOf(rel).empty()) {
    Add(change, OfClock(rel));
  } else if (ClockMoves(rel)) {
    touched.emplace_back();
  }
  const auto* filter = rel.As<kernel::Filter>();
  const std::vector<ExprPtr> required =
      filter ? Conjuncts(filter->condition) : std::vector<ExprPtr>();
  for (const ExprPtr& subquery : SubqueriesOf(rel)) {
    if (!Changed(*subquery->As<Subquery>()->query)) continue;
    touched.push_back(Touches(*subquery, std::ranges::count(required, subquery) > 0));
  }
  const Join* join = rel.As<Join>();
  const bool right_changed = join && Changed(*rel.inputs[1]);
  if (touched.empty() && !right_changed) return change;

  RelPtr rows = Before(rel.inputs[0]);
  if (right_changed) {
    const RelPtr& right = rel.inputs[1];
    if (OuterColumns(*right).empty() && SubqueriesOf(rel).empty()) {
      rows = JoinOf({Join::Kind::kSemi, join->condition}, rows, Of(right).Rows(right->output));
    }
  } else if (!join && std::ranges::count(touched, nullptr) == 0) {
    rows = MakeFilter(rows, touched.size() == 1 ? touched[0] : MakeTest(Op::kOr, touched));
  }
  Add(change, Difference(Over(rel, rows, &Versions::now), Over(rel, rows, &Versions::before)));
  return change;
}

Change Derivative::OfJoin(const Rel& rel) const {
  const Join& join = *rel.As<Join>();
  const RelPtr &left = rel.inputs[0], &right = rel.inputs[1];
  const auto as = [&](Join::Kind kind, const RelPtr& a, const RelPtr& b) {
    return JoinOf({kind, join.condition}, a, b);
  };
  if (join.kind == Join::Kind::kRight) return Of(as(Join::Kind::kLeft, right, left));
  if (join.kind == Join::Kind::kFull) {
    // The rule below works out each side's change twice, which doubles with every level.
    if (FullJoinDepth(rel) > kFullJoinDepthMax) {
      const RelPtr whole = MakeRel(join, rel.inputs, rel.output);
      return Difference(Now(whole), Before(whole));
    }
    std::vector<ExprPtr> padded;
    for (const Column& column : left->output)
      padded.push_back(kernel::MakeLiteral({}, column.type));
    Change change = Of(as(Join::Kind::kLeft, left, right));
    Add(change, Of(ProjectAs(rel.output, Concat(padded, RefsOf(right->output)),
                             as(Join::Kind::kAnti, right, left))));
    return change;
  }
  if (join.kind != Join::Kind::kInner || !OuterColumns(*right).empty() ||
      !SubqueriesOf(rel).empty()) {
    return OfRowWise(rel);
  }
  Change change = Of(left), more = Of(right);
  for (Change::Term& term : change.terms) term.rel = JoinOf(join, term.rel, Now(right));
  for (Change::Term& term : more.terms) term.rel = JoinOf(join, Before(left), term.rel);
  Add(change, more);
  return change;
}

ExprPtr Derivative::Touches(const kernel::Expr& expr, bool null_is_false) const {
  const Subquery& subquery = *expr.As<Subquery>();
  if (std::ranges::any_of(expr.args, HasSubquery)) return nullptr;
  if (OuterColumns(*subquery.query).empty()) {
    if (subquery.kind != Subquery::Kind::kIn || expr.args.size() != 1) return nullptr;
    const RelPtr values = Of(subquery.query).Rows(subquery.query->output);
    const ExprPtr value = values->output[0].Ref(), tested = AtTime(expr.args[0], now_micros);
    ExprPtr matches = Exists(values, MakeTest(Op::kEqual, {value, tested}));
    if (null_is_false) return matches;
    // A NULL that comes or goes changes the answer for every row, as any change may for a NULL.
    return MakeTest(Op::kOr, {matches, Exists(values, MakeTest(Op::kIsNull, {value})),
                              MakeTest(Op::kIsNull, {tested})});
  }
  // Down to the one filter that ties the subquery to the row.
  const Rel* rel = subquery.query.get();
  const auto is_alone = [&] {
    return rel->inputs.size() == 1 && SubqueriesOf(*rel).empty() && !ClockMoves(*rel);
  };
  while (is_alone() && !OuterColumns(*rel->inputs[0]).empty()) rel = rel->inputs[0].get();
  if (!is_alone() || !rel->As<kernel::Filter>()) return nullptr;
  return Exists(Of(rel->inputs[0]).Rows(rel->inputs[0]->output),
                PlainCondition(rel->As<kernel::Filter>()->condition, now_micros));
}

}  // namespace headrace::incremental
