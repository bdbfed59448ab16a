#include <algorithm>
#include <array>

#include "base/vectors.h"
#include "incremental/changes/plan_parts.h"
#include "incremental/changes/plans.h"
#include "spark/sql/calls.h"
#include "spark/sql/printer.h"

namespace headrace::spark {
namespace {

using kernel::Column;
using kernel::ExprPtr;
using kernel::Rel;
using kernel::RelPtr;

Texts With(Texts items, bool arrival, const std::string& value = kArrival) {
  if (arrival) items.push_back(value + " AS " + kArrival);
  return items;
}

}  // namespace

std::string NameOf(const Column& column) {
  return fmt::format("c{}", static_cast<uint64_t>(column.id));
}

Texts NamesOf(std::span<const Column> columns) {
  Texts names;
  for (const Column& column : columns) names.push_back(NameOf(column));
  return names;
}

Schema SchemaOf(std::span<const Column> columns) {
  Schema schema;
  for (const Column& column : columns) schema.push_back({NameOf(column), column.type});
  return schema;
}

bool Wanted::Any(size_t first, size_t end) const {
  for (size_t i = first; i < std::min(end, columns.size()); ++i) {
    if (columns[i]) return true;
  }
  return false;
}

void Printer::Note(const Rel& plan) {
  used_.merge(IdsOf(plan.output));
  ForEachRel(plan, [&](const Rel& rel) {
    for (const ExprPtr& expr : ExprsOf(rel)) used_.merge(incremental::ColumnsOf(*expr));
    if (!rel.As<kernel::SetOperation>() && !rel.As<kernel::Reuse>()) return;
    for (const RelPtr& input : rel.inputs) used_.merge(IdsOf(input->output));
  });
}

std::string Printer::Plan(const Rel& rel, bool arrival) {
  Note(rel);
  return Relation(rel, arrival);
}

std::string Printer::Relation(const Rel& rel, bool arrival) {
  const Texts names = NamesOf(rel.output);
  if (rel.As<kernel::Scan>()) return Scan(rel, arrival);
  if (arrival && !rel.is_stream)
    return Select(With(names, true, "array(0L)"), Relation(rel, false));
  if (rel.As<kernel::Values>()) return Values(rel);
  if (rel.As<kernel::Group>()) return Group(rel);
  if (rel.As<kernel::Join>()) return Join(rel, arrival);
  if (rel.As<kernel::SetOperation>()) return SetOperation(rel, arrival);
  if (rel.As<kernel::Recurse>() || rel.inputs.empty()) throw NotOnSpark("WITH RECURSIVE");

  const std::string input = Relation(*rel.inputs[0], arrival);
  const Texts passed = With(names, arrival);
  if (const auto* filter = rel.As<kernel::Filter>())
    return Select(passed, input, "WHERE " + Of(filter->condition));
  if (const auto* generate = rel.As<kernel::Generate>()) {
    const DataType array = DataType::Array(rel.output.back().type);
    return Select(
        With(names, arrival, "array_append(arrival, coalesce(CAST(place AS BIGINT), 0L))"), input,
        fmt::format("LATERAL VIEW {} posexplode({}) made AS place, {}",
                    generate->outer ? "OUTER" : "", As(generate->array, array), names.back()));
  }
  if (const auto* sort = rel.As<kernel::Sort>())
    return Select(passed, input, Order(sort->keys, sort->order));
  if (const auto* limit = rel.As<kernel::Limit>()) {
    return Select(passed, input,
                  fmt::format("LIMIT {} {}", limit->count ? std::to_string(*limit->count) : "ALL",
                              limit->offset > 0 ? fmt::format("OFFSET {}", limit->offset) : ""));
  }
  const auto* project = rel.As<kernel::Project>();
  Texts values;
  for (const ExprPtr& expr : project ? project->exprs : RefsOf(rel.inputs[0]->output))
    values.push_back(As(expr, rel.output[values.size()].type));
  return Select(With(Aliased(values, names), arrival), input);
}

std::string Printer::Scan(const Rel& rel, bool arrival) {
  Wanted wanted{{}, arrival};
  Texts values;
  for (const Column& column : rel.output) {
    const std::string value = fmt::format("s{}", values.size());
    wanted.columns.push_back(used_.contains(column.id));
    values.push_back(!wanted.columns.back()   ? ValueSql({}, column.type)
                     : column.type.IsNested() ? CastSql(value, column.type)
                                              : value);
  }
  return Select(With(Aliased(values, NamesOf(rel.output)), arrival),
                scan_(*rel.As<kernel::Scan>()->source, wanted));
}

std::string Printer::Values(const Rel& rel) {
  const Texts names = NamesOf(rel.output);
  const std::string one_row = "SELECT 0";
  bool is_constant = !names.empty();
  Texts tuples, selects;
  for (const std::vector<ExprPtr>& row : rel.As<kernel::Values>()->rows) {
    Texts values;
    for (const ExprPtr& expr : row) {
      is_constant &= IsFoldable(*expr) && !expr->type.IsNested();
      values.push_back(As(expr, rel.output[values.size()].type));
    }
    tuples.push_back("(" + List(values) + ")");
    selects.push_back(Select(Aliased(values, names), one_row));
  }
  if (selects.empty()) {
    Texts nulls;
    for (const Column& column : rel.output) nulls.push_back(ValueSql({}, column.type));
    return Select(Aliased(nulls, names), one_row, "WHERE false");
  }
  if (!is_constant) return UnionSql(selects);
  return fmt::format("SELECT * FROM VALUES {} AS given({})", List(tuples), List(names));
}

std::string Printer::Group(const Rel& rel) {
  const kernel::Group& group = *rel.As<kernel::Group>();
  // Keys get names, lest Spark take a constant for a position, or two equal keys for one.
  const Texts keys = Numbered("grouped", group.keys.size());
  Texts values = Concat(keys, Of(group.aggregates)), sets;
  for (const std::vector<size_t>& set : group.sets) {
    Texts members;
    for (const size_t key : set) members.push_back(keys[key]);
    sets.push_back("(" + List(members) + ")");
  }
  std::string clause = keys.empty() ? "" : "GROUP BY " + List(keys);
  if (!sets.empty()) values.emplace_back(keys.empty() ? "0L" : "grouping_id()");
  if (keys.empty() && sets.size() > 1) clause = "GROUP BY";
  if (!sets.empty() && !clause.empty()) clause += fmt::format(" GROUPING SETS ({})", List(sets));
  return Select(Aliased(values, NamesOf(rel.output)),
                Extended(Relation(*rel.inputs[0], false), Aliased(Of(group.keys), keys)), clause);
}

std::string Printer::Join(const Rel& rel, bool arrival) {
  constexpr std::array kKinds = {"INNER", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI"};
  const kernel::Join& join = *rel.As<kernel::Join>();
  const Rel &left = *rel.inputs[0], &right = *rel.inputs[1];
  const kernel::ColumnIds outer = incremental::OuterColumns(right);
  const bool is_lateral = std::ranges::any_of(
      left.output, [&](const Column& column) { return outer.contains(column.id); });
  const Texts items = With(NamesOf(rel.output), arrival);
  return Select(
      items, Relation(left, arrival && left.is_stream),
      fmt::format("{} JOIN {} ({}) ON {}", kKinds.at(static_cast<size_t>(join.kind)),
                  is_lateral ? "LATERAL" : "", Relation(right, arrival && !left.is_stream),
                  join.condition ? Of(join.condition) : "true"));
}

std::string Printer::SetOperation(const Rel& rel, bool arrival) {
  constexpr std::array kKinds = {"UNION", "INTERSECT", "EXCEPT"};
  const auto& set = *rel.As<kernel::SetOperation>();
  Texts selects;
  for (const RelPtr& input : rel.inputs) {
    Texts values;
    for (const Column& column : input->output)
      values.push_back(As(column.Ref(), rel.output[values.size()].type));
    const std::string order = fmt::format("array_prepend(arrival, {}L)", selects.size());
    selects.push_back(Select(With(Aliased(values, NamesOf(rel.output)), arrival, order),
                             Relation(*input, arrival)));
  }
  const std::string word = fmt::format(") {} {} (", kKinds.at(static_cast<size_t>(set.kind)),
                                       set.all ? "ALL" : "DISTINCT");
  return "(" + JoinText(selects, word) + ")";
}

}  // namespace headrace::spark
