#include "plan/grouping.h"

#include <algorithm>

#include "functions/cast.h"
#include "functions/registry.h"

namespace headrace::plan {
namespace {

using functions::Apply;
using kernel::Column;
using kernel::ColumnRef;
using kernel::ExprPtr;

/// The bits of a set's number.
constexpr size_t kKeysWithSetsMax = 63;

/// Maps with the same entries in any order are one group.
ExprPtr Normalized(const ExprPtr& key) {
  const DataType& type = key->type;
  if (Holds(type, TypeId::kVariant)) {
    throw Error("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", "cannot group by {}", type.ToSql());
  }
  if (std::ranges::any_of(type.fields(),
                          [](const Field& f) { return Holds(f.type, TypeId::kMap); })) {
    throw Unsupported("grouping by a map inside another value");
  }
  if (!type.Is(TypeId::kMap)) return key;
  const ExprPtr sorted = Apply("sort_array", {Apply("map_entries", {key}, {})}, {});
  return Apply("map_from_entries", {sorted}, {});
}

/// As SameExpr, but `a + b` is also `b + a`.
bool Equivalent(const kernel::Expr& a, const kernel::Expr& b) {
  if (SameExpr(a, b)) return true;
  const bool commutes = a.Is(kernel::Op::kEqual) || a.Is(kernel::Op::kAnd) ||
                        a.Is(kernel::Op::kOr) ||
                        (a.type.IsNumeric() && (a.IsCall("+") || a.IsCall("*")));
  return commutes && a.args.size() == 2 && SameExpr(*WithArgs(a, {a.args[1], a.args[0]}), b);
}

}  // namespace

bool Holds(const DataType& type, TypeId id) {
  return type.Is(id) ||
         std::ranges::any_of(type.fields(), [id](const Field& f) { return Holds(f.type, id); });
}

Grouping::Grouping(RelationPtr input)
    : input_(std::move(input)), draft_(MakeDraft(kernel::Group{}, {input_->draft})) {}

ExprPtr Grouping::AddAggregate(const ExprPtr& aggregate) {
  std::vector<ExprPtr>& aggregates = group().aggregates;
  auto found = std::ranges::find_if(aggregates, [&](const ExprPtr& other) {
    return SameExpr(*other, *aggregate) && other->type == aggregate->type;
  });
  if (found == aggregates.end()) {
    found = aggregates.insert(found, aggregate);
    made_.insert(draft_->added.emplace_back(Column::For(*aggregate)).id);
  }
  return (draft_->added.end() - (aggregates.end() - found))->Ref();
}

ExprPtr Grouping::AskIfOmitted(ExprPtr key) { return Ask({{std::move(key)}, true}, TypeId::kByte); }

ExprPtr Grouping::AskSetNumber(std::vector<ExprPtr> keys) {
  return Ask({std::move(keys)}, TypeId::kLong);
}

ExprPtr Grouping::Ask(Question question, TypeId type) {
  const Column column = Column::New(type, false);
  made_.insert(column.id);
  questions_[column.id] = std::move(question);
  return column.Ref();
}

void Grouping::SetKeys(std::span<const ExprPtr> keys, std::vector<std::vector<size_t>> sets) {
  for (const auto* attributes : {&input_->columns, &input_->hidden}) {
    for (const Attribute& attribute : *attributes) ungrouped_[attribute.column.id] = &attribute;
  }
  std::vector<Column> columns;
  std::vector<size_t> positions;
  for (const ExprPtr& key : keys) {
    const auto known = FindKey(*key);
    positions.push_back(known.value_or(keys_.size()));
    if (known) continue;
    Column& column = columns.emplace_back(Column::New(key->type, key->nullable || !sets.empty()));
    if (const auto* plain = key->As<ColumnRef>(); plain && ungrouped_.erase(plain->id) > 0) {
      column.id = plain->id;
      plain_keys_[plain->id] = keys_.size();
    } else {
      computed_keys_.push_back(keys_.size());
    }
    keys_.push_back(key);
    group().keys.push_back(Normalized(key));
    draft_->depends_on_chance |= DependsOnChance(*key);
  }
  for (std::vector<size_t>& set : sets) {
    for (size_t& position : set) position = positions[position];
    std::ranges::sort(set);
    set.erase(std::unique(set.begin(), set.end()), set.end());
  }
  if (!sets.empty() && keys_.size() > kKeysWithSetsMax) {
    throw Error("GROUPING_SIZE_LIMIT_EXCEEDED", "grouping sets take at most {} keys",
                kKeysWithSetsMax);
  }
  if (!sets.empty()) columns.push_back(Column::New(TypeId::kLong, false));
  group().sets = std::move(sets);
  draft_->added.insert(draft_->added.begin(), columns.begin(), columns.end());

  Relation shown{draft_, input_->columns, input_->hidden, {input_}};
  const auto no_key = [this](const Attribute& a) { return ungrouped_.contains(a.column.id); };
  std::erase_if(shown.columns, no_key);
  std::erase_if(shown.hidden, no_key);
  key_columns_ = std::make_shared<Relation>(std::move(shown));
}

DraftPtr Grouping::Groups() {
  const bool is_grand_total = keys_.empty() && group().sets.size() == 1;
  if (is_grand_total || std::ranges::none_of(group().sets, &std::vector<size_t>::empty))
    return draft_;
  const ExprPtr rows =
      AddAggregate(MakeExpr(kernel::Aggregate{"count_star"}, TypeId::kLong, false));
  const ExprPtr any = MakeTest(kernel::Op::kGreater, {rows, kernel::MakeLiteral(0, TypeId::kLong)});
  return MakeDraft(kernel::Filter{any}, {draft_});
}

std::optional<size_t> Grouping::FindKey(const kernel::Expr& expr) const {
  if (const auto* column = expr.As<ColumnRef>(); column && plain_keys_.contains(column->id)) {
    return plain_keys_.at(column->id);
  }
  for (const size_t position : computed_keys_) {
    if (Equivalent(*keys_[position], expr)) return position;
  }
  return std::nullopt;
}

ExprPtr Grouping::Answer(const Question& question) const {
  if (group().sets.empty()) {
    throw Error("UNSUPPORTED_GROUPING_EXPRESSION",
                "grouping and grouping_id need GROUPING SETS, CUBE or ROLLUP");
  }
  const ExprPtr number = draft_->added[keys_.size()].Ref();
  if (!question.about_one) {
    const auto same = [](const ExprPtr& a, const ExprPtr& b) { return SameExpr(*a, *b); };
    if (question.keys.empty() || std::ranges::equal(question.keys, keys_, same)) return number;
    throw Error("GROUPING_ID_COLUMN_MISMATCH", "grouping_id takes all the keys in order, or none");
  }
  const auto position = FindKey(*question.keys[0]);
  if (!position) throw Error("GROUPING_COLUMN_MISMATCH", "the argument of grouping is not a key");
  const ExprPtr shift =
      kernel::MakeLiteral(static_cast<int64_t>(keys_.size() - 1 - *position), TypeId::kInt);
  const ExprPtr bit =
      Apply("&", {Apply(">>", {number, shift}, {}), kernel::MakeLiteral(1, TypeId::kLong)}, {});
  return functions::Cast(bit, TypeId::kByte, functions::CastMode::kExplicit, {});
}

void Grouping::CheckGrouped(kernel::ColumnId id, std::string_view error_class) const {
  const auto found = ungrouped_.find(id);
  if (found == ungrouped_.end()) return;
  const std::string& name = found->second->name;
  throw Error(error_class, "`{}` is neither a grouping key nor inside an aggregate", name)
      .Hint(fmt::format("add it to GROUP BY, or write any_value({})", QuoteName(name)));
}

ExprPtr Grouping::Lift(const ExprPtr& expr, std::string_view error_class) const {
  return Rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (part->As<kernel::Literal>() && (part != expr || group().sets.empty())) return part;
    if (const auto position = FindKey(*part)) {
      const Column& key = draft_->added[*position];
      return Column{key.id, part->type, key.nullable}.Ref();
    }
    if (const auto* column = part->As<ColumnRef>()) {
      if (questions_.contains(column->id)) return Answer(questions_.at(column->id));
      CheckGrouped(column->id, error_class);
    } else if (part->As<kernel::Subquery>()) {
      ForEachReference(*WithArgs(*part, {}),
                       [&](kernel::ColumnId id) { CheckGrouped(id, error_class); });
    }
    return nullptr;
  });
}

}  // namespace headrace::plan
