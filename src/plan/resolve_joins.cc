#include <algorithm>
#include <set>

#include "plan/binder.h"
#include "plan/rules.h"

namespace headrace::plan {
namespace {

using kernel::ExprPtr;
using Kind = sql::Join::Kind;

bool KeepsRight(Kind kind) { return kind != Kind::kSemi && kind != Kind::kAnti; }

/// The columns of both, with no draft.
Relation SideBySide(const RelationPtr& left, const RelationPtr& right, Kind kind) {
  Relation both{nullptr, left->columns, left->hidden, {left, right}};
  if (kind == Kind::kRight || kind == Kind::kFull) MakeNullable(both);
  if (!KeepsRight(kind)) return both;
  Relation added{nullptr, right->columns, right->hidden};
  if (kind == Kind::kLeft || kind == Kind::kFull) MakeNullable(added);
  both.columns.insert(both.columns.end(), added.columns.begin(), added.columns.end());
  both.hidden.insert(both.hidden.end(), added.hidden.begin(), added.hidden.end());
  return both;
}

bool RefersTo(const kernel::Expr& expr, const Relation& relation) {
  bool found = false;
  ForEachReference(expr, [&](kernel::ColumnId id) { found |= relation.Find(id) != nullptr; });
  return found;
}

/// The kernel runs a subquery in an outer join's condition only as a column of one side.
ExprPtr WithSubqueriesBelow(const ExprPtr& condition, const Relation& left, const Relation& right,
                            std::vector<DraftPtr>& sides) {
  return Rewrite(condition, [&](const ExprPtr& part) -> ExprPtr {
    if (!part->As<kernel::Subquery>()) return nullptr;
    const bool needs_right = RefersTo(*part, right);
    if (needs_right && RefersTo(*part, left)) return part;
    DraftPtr& side = sides[needs_right ? 1 : 0];
    side = Extend(side, {part});
    return side->added[0].Ref();
  });
}

Relation Joined(const RelationPtr& left, const RelationPtr& right, Kind kind, ExprPtr condition) {
  std::vector<DraftPtr> sides = {left->draft, right->draft};
  if (condition && kind != Kind::kInner)
    condition = WithSubqueriesBelow(condition, *left, *right, sides);
  Relation joined = SideBySide(left, right, kind);
  joined.draft = MakeDraft(
      kernel::Join{static_cast<kernel::Join::Kind>(kind), std::move(condition)}, std::move(sides));
  return joined;
}

ExprPtr BindOn(const sql::Expr& condition, const Relation& both, const Context& context) {
  return Binder(context, both, {"a join's condition"})
      .BindCondition(condition, "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE")
      .expr;
}

size_t FindKey(const Relation& side, const std::string& name, const char* which, NameOrder order) {
  const std::vector<std::string> names = NamesOf(side.columns);
  const auto found =
      std::ranges::find_if(names, [&](const std::string& n) { return order.Same(n, name); });
  if (found != names.end()) return found - names.begin();
  throw Error("UNRESOLVED_USING_COLUMN_FOR_JOIN", "the {} side of the join has no column `{}`",
              which, name)
      .Hint(DidYouMean(name, names));
}

std::vector<std::string> CommonNames(const Relation& left, const Relation& right, NameOrder order) {
  std::multiset<std::string, NameOrder> candidates(order);
  for (const Attribute& attribute : right.columns) candidates.insert(attribute.name);
  std::vector<std::string> names;
  for (const Attribute& attribute : left.columns) {
    if (candidates.extract(attribute.name)) names.push_back(attribute.name);
  }
  return names;
}

/// Each key appears once, before the other columns.
Relation JoinUsing(const RelationPtr& left, const RelationPtr& right, Kind kind,
                   std::span<const std::string> names, const Settings& settings) {
  std::vector<std::pair<size_t, size_t>> keys;
  std::vector<ExprPtr> tests;
  for (const std::string& name : names) {
    const auto [l, r] = keys.emplace_back(FindKey(*left, name, "left", NameOrder(settings)),
                                          FindKey(*right, name, "right", NameOrder(settings)));
    tests.push_back(functions::Apply(
        "=", {left->columns[l].column.Ref(), right->columns[r].column.Ref()}, settings));
  }
  Relation joined = Joined(left, right, kind, Connected(kernel::Op::kAnd, tests));
  const std::vector<Attribute> all = std::exchange(joined.columns, {});
  const auto hide = [&](const Attribute& key) {
    joined.hidden.emplace_back(key).needs_qualifier = true;
  };
  std::vector<bool> is_key(left->columns.size() + right->columns.size());
  for (const auto& [l, right_position] : keys) {
    const size_t r = left->columns.size() + right_position;
    is_key[l] = is_key[r] = true;
    if (kind == Kind::kFull) {
      joined.draft = Extend(
          joined.draft,
          {functions::Apply("coalesce", {all[l].column.Ref(), all[r].column.Ref()}, settings)});
      joined.columns.push_back({all[l].name, joined.draft->added[0]});
      hide(all[l]);
    } else {
      joined.columns.push_back(all[kind == Kind::kRight ? r : l]);
    }
    if (KeepsRight(kind)) hide(all[kind == Kind::kRight ? l : r]);
  }
  for (size_t i = 0; i < all.size(); ++i) {
    if (!is_key[i]) joined.columns.push_back(all[i]);
  }
  return joined;
}

/// A lateral join with a generator as the view that it amounts to, which a stream can run too.
std::optional<sql::LateralView> AsLateralView(const sql::Join& join, const sql::Query& right) {
  const auto* alias = right.As<sql::TableAlias>();
  const sql::Query& source = alias ? *right.inputs[0] : right;
  const auto* function = source.As<sql::TableFunction>();
  const auto* literal = join.condition ? join.condition->As<sql::Literal>() : nullptr;
  const bool always = !join.condition || (literal && literal->value == Value(true));
  if (!function || join.natural || !join.using_columns.empty() || right.plan_id ||
      (join.kind != Kind::kInner && !(join.kind == Kind::kLeft && always))) {
    return std::nullopt;
  }
  sql::LateralView view{sql::MakeCall(function->name, function->args, source.place),
                        join.kind == Kind::kLeft};
  if (!Binder::IsGenerator(*view.generator)) return std::nullopt;
  if (alias) std::tie(view.alias, view.columns) = std::tie(alias->name, alias->columns);
  return view;
}

}  // namespace

Relation Resolve(const sql::Join& node, const sql::Query& query, const Context& context) {
  const RelationPtr left = Resolve(*query.inputs[0], context);
  const Scope left_scope{.relations = {left.get()}, .outer = context.outer};
  Context beside = context;
  if (node.lateral) {
    if (node.kind != Kind::kInner && node.kind != Kind::kLeft) {
      throw Error("INVALID_LATERAL_JOIN_TYPE", "a LATERAL join is inner, cross or left outer");
    }
    if (const auto view = AsLateralView(node, *query.inputs[1])) {
      Relation joined = WithGenerated(left, *view, context);
      joined.shows_input = false;
      if (!node.condition) return joined;
      joined.draft =
          MakeDraft(kernel::Filter{BindOn(*node.condition, joined, context)}, {joined.draft});
      return joined;
    }
    beside.outer = &left_scope;
  }
  const RelationPtr right = Resolve(*query.inputs[1], beside);
  if (node.natural || !node.using_columns.empty()) {
    return JoinUsing(
        left, right, node.kind,
        node.natural ? CommonNames(*left, *right, NameOrder(context.settings)) : node.using_columns,
        context.settings);
  }
  if (!node.condition) return Joined(left, right, node.kind, nullptr);
  return Joined(left, right, node.kind,
                BindOn(*node.condition, SideBySide(left, right, Kind::kInner), context));
}

}  // namespace headrace::plan
