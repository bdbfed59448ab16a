#include <algorithm>
#include <set>

#include "plan/binder.h"
#include "plan/rules.h"
#include "plan/time_windows.h"

namespace headrace::plan {
namespace {

using kernel::ExprPtr;

/// A select list with its GROUP BY and HAVING. Items are resolved over the ungrouped rows, and
/// lifted to the groups once the keys, which may refer to them, are known.
class Select {
 public:
  Select(RelationPtr input, const Context& context)
      : input_(std::move(input)),
        context_(context),
        grouping_(std::make_shared<Grouping>(input_)),
        aliases_(NameOrder(context.settings)) {}

  void Keep(const Attribute& attribute) { items_.push_back({attribute, attribute.column.Ref()}); }

  void Add(const sql::ExprPtr& item) {
    const Scope scope{.relations = {input_.get()},
                      .find_alias = [this](const std::string& name) { return FindLateral(name); }};
    Binder binder(context_, scope,
                  {.name = "the select list",
                   .grouping = grouping_.get(),
                   .stage = &stage_,
                   .is_list = true});
    const auto* alias = item->As<sql::Alias>();
    const size_t first = items_.size();
    if (const sql::Expr& value = alias ? *item->args[0] : *item; Binder::IsGenerator(value)) {
      const auto names = alias ? std::span(alias->names) : std::span<const std::string>();
      for (const Attribute& column : binder.BindGenerator(value, names, false, stage_))
        Keep(column);
    } else {
      for (const Term& term : binder.BindAll({&item, 1})) Add(term);
    }
    for (size_t at = first; at < items_.size(); ++at) {
      items_[at].written = item.get();
      if (alias) aliases_.emplace(items_[at].attribute.name, at);
    }
  }

  /// For a list without GROUP BY, which is one group if it holds an aggregate.
  Relation Project() {
    if (grouping_->MadeAny()) return Aggregate({}, nullptr);
    return {stage_.ComputeAll(input_->draft), Columns(), input_->hidden, {input_}, true};
  }

  Relation Aggregate(const sql::Aggregate& node, const sql::Expr* having) {
    const std::vector<ExprPtr> keys = node.by_all ? KeysOfAll() : Keys(node);
    grouping_->SetKeys(keys, node.sets);
    const char* ungrouped = !keys.empty() ? "MISSING_AGGREGATION"
                            : node.by_all ? "UNRESOLVED_ALL_IN_GROUP_BY"
                                          : "MISSING_GROUP_BY";
    for (const Item& item : items_) {
      At(item.written ? item.written->place : Place(),
         [&] { return grouping_->Lift(item.expr, ungrouped); });
    }
    stage_.Change([&](const ExprPtr& expr) { return grouping_->Lift(expr, ungrouped); });
    Relation result{grouping_->Groups(),        Columns(), {},
                    {grouping_->key_columns()}, true,      grouping_};
    if (having) result.draft = Having(*having, result);
    // Over groups, Spark computes the windows before it generates rows.
    result.draft = stage_.ComputeAll(stage_.ComputeWindowsBeforeGenerators(result.draft));
    return result;
  }

 private:
  struct Item {
    Attribute attribute;
    ExprPtr expr;
    const sql::Expr* written = nullptr;
  };

  void Add(const Term& term) {
    Attribute attribute = term.attribute
                              ? *term.attribute
                              : Attribute{{}, stage_.Add(term.expr), nullptr, term.metadata};
    attribute.name = term.Heading();
    attribute.needs_qualifier = false;
    items_.push_back({std::move(attribute), term.expr});
  }

  std::vector<Attribute> Columns() {
    std::vector<Attribute> columns;
    columns.reserve(items_.size());
    for (Item& item : items_) columns.push_back(std::move(item.attribute));
    return columns;
  }

  std::optional<Term> FindLateral(const std::string& name) const {
    if (aliases_.count(name) > 1) {
      throw Error("AMBIGUOUS_LATERAL_COLUMN_ALIAS", "several items before this one are called `{}`",
                  name);
    }
    const auto found = aliases_.find(name);
    if (found == aliases_.end()) return std::nullopt;
    const Attribute& attribute = items_[found->second].attribute;
    return Term{attribute.column.Ref(), fmt::format("lateralAliasReference({})", name), name,
                attribute.name, attribute.metadata};
  }

  /// Whether the item needs an aggregate (first), and whether another column of this list (second).
  std::pair<bool, bool> Needs(const Item& item) const {
    std::pair<bool, bool> needs;
    ForEachReference(*item.expr, [&](kernel::ColumnId id) {
      needs.first |= grouping_->Made(id);
      needs.second |= stage_.Has(id);
    });
    return needs;
  }

  ExprPtr AsKey(const Item& item, const char* aggregate_error) const {
    const auto [aggregate, derived] = Needs(item);
    if (aggregate)
      throw Error(aggregate_error, "cannot group by `{}`, an aggregate", item.attribute.name);
    if (derived) {
      throw Error("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_GROUP_BY",
                  "cannot group by `{}`, which needs a window, a generator or another item's alias",
                  item.attribute.name);
    }
    return item.expr;
  }

  /// A column or an alias that is called `all` wins over the keyword.
  std::vector<ExprPtr> KeysOfAll() const {
    const auto is_all = [](const Attribute& column) {
      return EqualsIgnoreCase(column.name, "all");
    };
    if (std::ranges::any_of(input_->columns, is_all) || aliases_.contains("all"))
      return Keys({.keys = {sql::MakeExpr(sql::ColumnName{{"all"}})}});
    std::vector<ExprPtr> keys;
    for (const Item& item : items_) {
      if (Needs(item) == std::pair(false, false)) keys.push_back(item.expr);
    }
    return keys;
  }

  std::vector<ExprPtr> Keys(const sql::Aggregate& node) const {
    const auto find_item = [this](const std::string& name) -> std::optional<Term> {
      const auto found = std::ranges::find_if(items_, [&](const Item& item) {
        return aliases_.key_comp().Same(item.attribute.name, name);
      });
      if (found == items_.end()) return std::nullopt;
      return Term{AsKey(*found, "GROUP_BY_AGGREGATE"), name, name};
    };
    Binder binder(context_, {.relations = {input_.get()}, .find_alias = find_item},
                  {.name = "GROUP BY", .aggregate_error = "GROUP_BY_AGGREGATE"});
    std::vector<ExprPtr> keys;
    for (const sql::ExprPtr& key : node.keys) {
      const auto same = std::ranges::find(items_, key.get(), &Item::written);
      if (const auto position =
              node.by_position ? PositionOf(*key, items_.size(), "GROUP") : std::nullopt) {
        keys.push_back(
            At(key->place, [&] { return AsKey(items_[*position], "GROUP_BY_POS_AGGREGATE"); }));
      } else if (same != items_.end() && !key->As<sql::Star>()) {
        keys.push_back(At(key->place, [&] { return AsKey(*same, "GROUP_BY_AGGREGATE"); }));
      } else if (node.sets.empty()) {
        for (const Term& term : binder.BindAll({&key, 1})) keys.push_back(term.expr);
      } else {
        keys.push_back(binder.Bind(*key).expr);
      }
    }
    return keys;
  }

  DraftPtr Having(const sql::Expr& condition, const Relation& output) {
    Binder binder(context_, {{&output, input_.get()}, grouping_->key_columns().get()},
                  {.name = "HAVING",
                   .grouping = grouping_.get(),
                   .window_error = "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE"});
    const ExprPtr test = At(condition.place, [&] {
      return grouping_->Lift(binder.BindCondition(condition).expr,
                             "UNRESOLVED_COLUMN.WITH_SUGGESTION");
    });
    const DraftPtr ready = stage_.ComputeFor(*test, output.draft);
    for (const Draft* step = ready.get(); step != output.draft.get();
         step = step->inputs[0].get()) {
      const auto* project = std::get_if<kernel::Project>(&step->node);
      if (project && std::ranges::none_of(project->exprs, &kernel::Expr::As<kernel::Window>))
        continue;
      throw Error("UNRESOLVED_COLUMN.WITH_SUGGESTION",
                  "HAVING comes before windows and generators, and cannot use their items")
          .At(condition.place)
          .Hint("filter on a window with QUALIFY");
    }
    return MakeDraft(kernel::Filter{test}, {ready});
  }

  RelationPtr input_;
  const Context& context_;
  std::shared_ptr<Grouping> grouping_;
  Stage stage_;
  std::vector<Item> items_;
  std::multimap<std::string, size_t, NameOrder> aliases_;
};

Relation ResolveGroups(const sql::Query& query, const sql::Expr* having, const Context& context) {
  const sql::Aggregate& node = *query.As<sql::Aggregate>();
  RelationPtr input =
      WithTimeWindow(Resolve(*query.inputs[0], context), node.items, node.keys, context);
  if (!node.sets.empty()) {
    // A set that leaves a key out makes it NULL, in the expressions over it too.
    Relation padded = Above(input, input->draft);
    MakeNullable(padded);
    input = std::make_shared<Relation>(std::move(padded));
  }
  const auto is_position = [](const sql::ExprPtr& key) { return IsPosition(*key); };
  if (node.by_position && std::ranges::any_of(node.items, &sql::Expr::As<sql::Star>) &&
      std::ranges::any_of(node.keys, is_position)) {
    throw Error("STAR_GROUP_BY_POS", "GROUP BY cannot take a position in a select list with `*`");
  }
  Select select(input, context);
  for (const sql::ExprPtr& item : node.items) select.Add(item);
  return select.Aggregate(node, having);
}

}  // namespace

Relation Resolve(const sql::Project& node, const sql::Query& query, const Context& context) {
  Select select(WithTimeWindow(Resolve(*query.inputs[0], context), node.items, {}, context),
                context);
  for (const sql::ExprPtr& item : node.items) select.Add(item);
  return select.Project();
}

Relation Resolve(const sql::ReplaceColumns& node, const sql::Query& query, const Context& context) {
  const RelationPtr input =
      WithTimeWindow(Resolve(*query.inputs[0], context), node.items, {}, context);
  const auto name_of = [](const sql::ExprPtr& item) { return item->As<sql::Alias>()->names.at(0); };
  std::map<std::string, sql::ExprPtr, NameOrder> replacements{NameOrder(context.settings)};
  for (const sql::ExprPtr& item : node.items) {
    if (replacements.emplace(name_of(item), item).second) continue;
    throw Error("COLUMN_ALREADY_EXISTS", "`{}` is given two values", name_of(item)).At(item->place);
  }
  Select select(input, context);
  std::set<sql::ExprPtr> placed;
  for (const Attribute& attribute : input->columns) {
    if (const auto found = replacements.find(attribute.name); found != replacements.end()) {
      select.Add(found->second);
      placed.insert(found->second);
    } else {
      select.Keep(attribute);
    }
  }
  for (const sql::ExprPtr& item : node.items) {
    if (placed.contains(item)) continue;
    if (!node.may_add) throw Scope{{input.get()}}.Missing({{name_of(item)}}).At(item->place);
    select.Add(item);
  }
  return select.Project();
}

Relation Resolve(const sql::Aggregate&, const sql::Query& query, const Context& context) {
  return ResolveGroups(query, nullptr, context);
}

Relation Resolve(const sql::Having& node, const sql::Query& query, const Context& context) {
  const sql::Query& groups = *query.inputs[0];
  Check(groups.As<sql::Aggregate>() != nullptr, "HAVING is over an aggregate");
  return At(groups.place, [&] { return ResolveGroups(groups, node.condition.get(), context); });
}

}  // namespace headrace::plan
