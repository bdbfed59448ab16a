#include "pipeline/graph/flow_columns.h"

#include <algorithm>
#include <set>

#include "incremental/changes/plans.h"

namespace headrace::pipeline {
namespace {

using kernel::ColumnId;
using kernel::ColumnRef;
using kernel::ExprPtr;
using kernel::Rel;
using JoinKind = kernel::Join::Kind;

/// The column that each one is only a new name of.
class Origins {
 public:
  explicit Origins(const Rel& plan) {
    ForEachRel(plan, [&](const Rel& rel) {
      const auto* project = rel.As<kernel::Project>();
      for (size_t i = 0; project && i < rel.output.size(); ++i) {
        const auto* ref = project->exprs[i]->As<ColumnRef>();
        if (!ref || ref->id != rel.output[i].id) made_by_[rel.output[i].id] = project->exprs[i];
      }
    });
  }

  ColumnId Of(ColumnId id) const {
    while (made_by_.contains(id) && made_by_.at(id)->As<ColumnRef>())
      id = made_by_.at(id)->As<ColumnRef>()->id;
    return id;
  }

  /// The time window whose start or end `id` is, if it is one.
  std::optional<ColumnId> WindowOf(ColumnId id) const {
    const auto found = made_by_.find(Of(id));
    if (found == made_by_.end() || !found->second->As<kernel::GetField>()) return std::nullopt;
    const kernel::Expr& whole = *found->second->args[0];
    const bool is_window =
        FieldNames(whole.type.fields()) == std::vector<std::string>{"start", "end"};
    if (!is_window || !whole.As<ColumnRef>()) return std::nullopt;
    return Of(whole.As<ColumnRef>()->id);
  }

 private:
  std::map<ColumnId, ExprPtr> made_by_;
};

/// Pairs of a column and one that adds nothing to it.
std::set<std::pair<ColumnId, ColumnId>> EquatedIn(const Rel& plan, const Origins& origins) {
  std::set<std::pair<ColumnId, ColumnId>> pairs;
  ForEachRel(plan, [&](const Rel& rel) {
    const auto* join = rel.As<kernel::Join>();
    if (!join || !join->condition || join->kind == JoinKind::kFull) return;
    const auto& kept = rel.inputs[join->kind == JoinKind::kRight]->output;
    for (const ExprPtr& term : Conjuncts(join->condition)) {
      if (!term->Is(kernel::Op::kEqual) && !term->Is(kernel::Op::kNullSafeEqual)) continue;
      const auto *a = term->args[0]->As<ColumnRef>(), *b = term->args[1]->As<ColumnRef>();
      if (!a || !b) continue;
      if (std::ranges::count(kept, b->id, &kernel::Column::id) > 0) std::swap(a, b);
      if (std::ranges::count(kept, a->id, &kernel::Column::id) >
          std::ranges::count(kept, b->id, &kernel::Column::id)) {
        pairs.emplace(origins.Of(a->id), origins.Of(b->id));
      }
    }
  });
  return pairs;
}

}  // namespace

void MergeEquatedColumns(plan::ResolvedQuery& query) {
  std::map<std::string, std::vector<size_t>, LessIgnoreCase> by_name;
  for (size_t i = 0; i < query.schema.size(); ++i) by_name[query.schema[i].name].push_back(i);
  if (by_name.size() == query.schema.size()) return;
  const Origins origins(*query.rel);
  const auto equated = EquatedIn(*query.rel, origins);
  const std::vector<kernel::Column>& output = query.rel->output;
  std::vector<kernel::Column> columns;
  Schema schema;
  for (size_t i = 0; i < output.size(); ++i) {
    const bool repeats = std::ranges::any_of(by_name[query.schema[i].name], [&](size_t other) {
      return equated.contains({origins.Of(output[other].id), origins.Of(output[i].id)});
    });
    if (repeats) continue;
    columns.push_back(output[i]);
    schema.push_back(query.schema[i]);
  }
  query = {MakeProject(query.rel, RefsOf(columns)), std::move(schema)};
}

std::optional<std::vector<std::string>> GroupColumns(const plan::ResolvedQuery& query) {
  const Rel* rel = query.rel.get();
  while (rel->As<kernel::Project>() || rel->As<kernel::Filter>()) rel = rel->inputs[0].get();
  const auto* group = rel->As<kernel::Group>();
  if (!group || !group->sets.empty()) return std::nullopt;
  const Origins origins(*query.rel);
  std::vector<std::string> names;
  for (const kernel::Column& key : std::span(rel->output).first(group->keys.size())) {
    const auto shown = std::ranges::find_if(query.rel->output, [&](const kernel::Column& column) {
      return origins.Of(column.id) == key.id || origins.WindowOf(column.id) == key.id;
    });
    if (shown == query.rel->output.end()) {
      throw Error("STREAMING_OUTPUT_MODE.UNSUPPORTED_OPERATION",
                  "to update a table's rows, a query must select each of its grouping keys");
    }
    names.push_back(query.schema[shown - query.rel->output.begin()].name);
  }
  return names;
}

}  // namespace headrace::pipeline
