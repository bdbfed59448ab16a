#include <algorithm>

#include "plan/binder.h"
#include "plan/rules.h"

namespace headrace::plan {
namespace {

using kernel::ExprPtr;

/// A clause that follows a select list, and may use what that left out: columns of its input, and
/// more aggregates of its groups.
class LaterClause {
 public:
  enum class Kind { kFilter, kQualify, kSort };

  LaterClause(RelationPtr input, Kind kind, const Context& context)
      : input_(std::move(input)),
        binder_(context, ScopeOver(*input_, kind == Kind::kSort), ClauseOf(kind)) {}

  Binder& binder() { return binder_; }

  /// `expr` over the input's rows, which may be groups.
  ExprPtr Lift(const ExprPtr& expr) const {
    return input_->grouping ? input_->grouping->Lift(expr, "UNRESOLVED_COLUMN.WITH_SUGGESTION")
                            : expr;
  }

  Relation Finish(kernel::Rel::Node node) {
    stage_.Change([this](const ExprPtr& expr) { return Lift(expr); });
    return Above(input_, MakeDraft(std::move(node), {stage_.ComputeAll(input_->draft)}));
  }

  Relation Filter(const sql::Expr& condition) {
    const ExprPtr test = binder_.BindCondition(condition).expr;
    return Finish(kernel::Filter{At(condition.place, [&] { return Lift(test); })});
  }

 private:
  static Scope ScopeOver(const Relation& input, bool sorts) {
    Scope scope{.relations = {&input}, .passes_over_ambiguity = sorts};
    while (scope.relations.back()->shows_input)
      scope.relations.push_back(scope.relations.back()->inputs[0].get());
    if (input.grouping) scope.relations.push_back(&input.grouping->input());
    return scope;
  }

  Clause ClauseOf(Kind kind) {
    Grouping* grouping = input_->grouping.get();
    if (kind == Kind::kSort) return {"ORDER BY", grouping};
    if (kind == Kind::kFilter) {
      return {"WHERE", grouping, nullptr, "INVALID_WHERE_CONDITION",
              "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE"};
    }
    return {.name = "QUALIFY",
            .grouping = grouping,
            .stage = &stage_,
            .aggregate_error = "QUALIFY_AGGREGATE_NOT_ALLOWED",
            .windows_skip_items = true};
  }

  RelationPtr input_;
  Stage stage_;
  Binder binder_;
};

bool HasWindow(const sql::ExprPtr& expr) {
  return (expr->As<sql::Call>() && expr->As<sql::Call>()->over) ||
         std::ranges::any_of(ChildrenOf(*expr), HasWindow);
}

bool MeansAll(const sql::Sort& sort, const Relation& input) {
  const auto* column = sort.keys.size() == 1 ? sort.keys[0].expr->As<sql::ColumnName>() : nullptr;
  const auto is_all = [](const std::string& name) { return EqualsIgnoreCase(name, "all"); };
  if (!sort.by_position || !column || !is_all(JoinText(column->name, "."))) return false;
  // A column of that name wins, also one that the select list has left out.
  for (const Relation* seen = &input;; seen = seen->inputs[0].get()) {
    if (std::ranges::any_of(seen->columns, is_all, &Attribute::name)) return false;
    if (!seen->shows_input) return true;
  }
}

int64_t CountOf(const sql::Expr& expr, const char* clause, const Relation& input,
                const Context& context) {
  const sql::Literal count =
      EvaluateConstant(expr, context, clause, "INVALID_LIMIT_LIKE_EXPRESSION.IS_UNFOLDABLE", input);
  const char* fault = !count.type.Is(TypeId::kInt) ? "DATA_TYPE"
                      : count.value.is_null()      ? "IS_NULL"
                      : count.value.integer() < 0  ? "IS_NEGATIVE"
                                                   : nullptr;
  if (!fault) return count.value.integer();
  throw Error(fmt::format("INVALID_LIMIT_LIKE_EXPRESSION.{}", fault),
              "{} needs an INT that is not negative", clause)
      .At(expr.place);
}

}  // namespace

bool IsPosition(const sql::Expr& key) {
  const auto* literal = key.As<sql::Literal>();
  return literal && literal->type.Is(TypeId::kInt) && !literal->value.is_null();
}

std::optional<size_t> PositionOf(const sql::Expr& key, size_t columns, std::string_view clause) {
  if (!IsPosition(key)) return std::nullopt;
  const int64_t position = key.As<sql::Literal>()->value.integer();
  if (position >= 1 && static_cast<size_t>(position) <= columns) return position - 1;
  throw Error(fmt::format("{}_BY_POS_OUT_OF_RANGE", clause),
              "{} BY {}, but the select list has {} items", clause, position, columns)
      .At(key.place);
}

Relation Resolve(const sql::Filter& node, const sql::Query& query, const Context& context) {
  return LaterClause(Resolve(*query.inputs[0], context), LaterClause::Kind::kFilter, context)
      .Filter(*node.condition);
}

Relation Resolve(const sql::Qualify& node, const sql::Query& query, const Context& context) {
  const sql::Query& select =
      *(query.inputs[0]->As<sql::Having>() ? query.inputs[0]->inputs[0] : query.inputs[0]);
  const auto* project = select.As<sql::Project>();
  if (!HasWindow(node.condition) &&
      std::ranges::none_of(project ? project->items : std::get<sql::Aggregate>(select.node).items,
                           HasWindow)) {
    throw Error("QUALIFY_REQUIRES_WINDOW_FUNCTION",
                "QUALIFY needs a window function, in itself or in the select list");
  }
  return LaterClause(Resolve(*query.inputs[0], context), LaterClause::Kind::kQualify, context)
      .Filter(*node.condition);
}

Relation Resolve(const sql::Sort& node, const sql::Query& query, const Context& context) {
  const RelationPtr input = Resolve(*query.inputs[0], context);
  LaterClause clause(input, LaterClause::Kind::kSort, context);
  kernel::Sort sort;
  const auto add = [&](const ExprPtr& value, const sql::SortKey& key) {
    sort.keys.push_back(At(key.expr->place, [&] { return Sortable(clause.Lift(value)); }));
    sort.order.push_back({key.descending, key.nulls_first});
  };
  for (const sql::SortKey& key : node.keys) {
    if (MeansAll(node, *input)) {
      for (const ExprPtr& column : ReferencesTo(input->columns)) add(column, key);
    } else if (const auto at = node.by_position
                                   ? PositionOf(*key.expr, input->columns.size(), "ORDER")
                                   : std::nullopt) {
      add(input->columns[*at].column.Ref(), key);
    } else {
      add(clause.binder().Bind(*key.expr).expr, key);
    }
  }
  return sort.keys.empty() ? Above(input, input->draft) : clause.Finish(std::move(sort));
}

Relation Resolve(const sql::Repartition& node, const sql::Query& query, const Context& context) {
  const RelationPtr input = Resolve(*query.inputs[0], context);
  LaterClause(input, LaterClause::Kind::kSort, context).binder().BindAll(node.keys);
  return Above(input, input->draft);
}

Relation Resolve(const sql::Limit& node, const sql::Query& query, const Context& context) {
  const RelationPtr input = Resolve(*query.inputs[0], context);
  kernel::Limit limit;
  if (node.count) limit.count = CountOf(*node.count, "LIMIT", *input, context);
  if (node.offset) limit.offset = CountOf(*node.offset, "OFFSET", *input, context);
  return Above(input, MakeDraft(limit, {input->draft}));
}

}  // namespace headrace::plan
