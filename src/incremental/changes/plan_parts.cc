#include "incremental/changes/plan_parts.h"

#include <algorithm>

#include "base/overloaded.h"

namespace headrace::incremental {

using kernel::Expr;
using kernel::ExprPtr;
using kernel::Rel;
using kernel::RelPtr;
using kernel::Subquery;

RelPtr WithChildren(const Rel& rel, const std::function<RelPtr(const RelPtr&)>& change) {
  const std::function<void(ExprPtr&)> one = [&](ExprPtr& expr) {
    if (!expr) return;
    expr = Rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
      const auto* subquery = part->As<Subquery>();
      if (!subquery) return nullptr;
      std::vector<ExprPtr> args = part->args;
      std::ranges::for_each(args, one);
      return MakeExpr(Subquery{subquery->kind, change(subquery->query)}, part->type, part->nullable,
                      args);
    });
  };
  const auto all = [&](std::vector<ExprPtr>& exprs) { std::ranges::for_each(exprs, one); };
  std::vector<RelPtr> inputs;
  for (const RelPtr& input : rel.inputs) inputs.push_back(change(input));
  Rel::Node node = rel.node;
  std::visit(Overloaded{[&](kernel::Values& values) { std::ranges::for_each(values.rows, all); },
                        [&](kernel::Filter& filter) { one(filter.condition); },
                        [&](kernel::Project& project) { all(project.exprs); },
                        [&](kernel::Generate& generate) { one(generate.array); },
                        [&](kernel::Group& group) { all(group.keys), all(group.aggregates); },
                        [&](kernel::Join& join) { one(join.condition); },
                        [&](kernel::Sort& sort) { all(sort.keys); }, [](auto&) {}},
             node);
  return MakeRel(std::move(node), std::move(inputs), rel.output);
}

std::vector<ExprPtr> SubqueriesOf(const Rel& rel) {
  std::vector<ExprPtr> found;
  for (const ExprPtr& expr : ExprsOf(rel)) {
    Rewrite(expr, [&](const ExprPtr& part) {
      if (part->As<Subquery>()) found.push_back(part);
      return nullptr;
    });
  }
  return found;
}

ColumnIds ColumnsOf(const Expr& expr) {
  ColumnIds ids;
  Contains(expr, [&](const Expr& part) {
    if (const auto* ref = part.As<kernel::ColumnRef>()) ids.insert(ref->id);
    if (const auto* subquery = part.As<Subquery>()) ids.merge(OuterColumns(*subquery->query));
    return false;
  });
  return ids;
}

ColumnIds OuterColumns(const Rel& rel) {
  ColumnIds used, outer;
  for (const ExprPtr& expr : ExprsOf(rel)) used.merge(ColumnsOf(*expr));
  for (size_t i = rel.inputs.size(); i-- > 0;) {
    for (const kernel::Column& column : rel.inputs[i]->output) used.erase(column.id);
    // The right side of a join may use the columns of the left.
    (i == 1 && rel.As<kernel::Join>() ? used : outer).merge(OuterColumns(*rel.inputs[i]));
  }
  outer.merge(used);
  return outer;
}

bool HasWindow(const Rel& rel) {
  return std::ranges::any_of(ExprsOf(rel), [](const ExprPtr& expr) {
    return Contains(*expr, [](const Expr& part) { return part.As<kernel::Window>(); });
  });
}

bool IsUnionAll(const Rel& rel) {
  const auto* set = rel.As<kernel::SetOperation>();
  return set && set->all && set->kind == kernel::SetOperation::Kind::kUnion;
}

}  // namespace headrace::incremental
