#include "plan/recursion.h"

#include <algorithm>
#include <array>

#include "functions/coercion.h"
#include "plan/binder.h"

namespace headrace::plan {
namespace {

using kernel::Column;
using kernel::ExprPtr;

constexpr int64_t kRowsPerRoundMax = 1'000'000;

/// The number of the round after `round`, which has made `rows` rows. Throws past either limit.
ExprPtr NextRound(const ExprPtr& round, const ExprPtr& rows, int64_t rounds_max) {
  const auto body = [rounds_max](std::span<const kernel::ColumnView> args, size_t count,
                                 kernel::ColumnWriter& out) {
    for (size_t row = 0; row < count; ++row) {
      const int64_t next = args[0].Get<int64_t>(row) + 1;
      if (next > rounds_max) {
        throw Error("RECURSION_LEVEL_LIMIT_EXCEEDED", "the recursion goes on past {} levels",
                    rounds_max)
            .Hint("write MAX RECURSION LEVEL n after the table's name to allow more");
      }
      if (args[1].Get<int64_t>(row) > kRowsPerRoundMax) {
        throw Error("RECURSION_ROW_LIMIT_EXCEEDED",
                    "a level of the recursion has more than {} rows", kRowsPerRoundMax);
      }
      out.Set(row, next);
    }
  };
  return kernel::MakeCall({"next_round", {std::to_string(rounds_max)}}, body, TypeId::kLong, false,
                          {round, rows});
}

/// Whether each row of `draft` is made from one row of `previous`; nullopt if it reads none.
std::optional<bool> ReadsRowByRow(const Draft& draft, const kernel::RelPtr& previous) {
  using Kind = kernel::Join::Kind;
  if (draft.finished == previous) return true;
  for (size_t side = 0; side < draft.inputs.size(); ++side) {
    const std::optional<bool> below = ReadsRowByRow(*draft.inputs[side], previous);
    if (!below) continue;
    if (const auto* join = std::get_if<kernel::Join>(&draft.node)) {
      return *below && join->kind != Kind::kFull &&
             (join->kind == Kind::kInner || (join->kind == Kind::kRight) == (side == 1));
    }
    return *below && !std::holds_alternative<kernel::Group>(draft.node) &&
           !std::holds_alternative<kernel::SetOperation>(draft.node);
  }
  return std::nullopt;
}

}  // namespace

Relation Recursion::Named(const Relation& query) const {
  Relation relation{query.draft, query.columns};
  if (!definition_.columns.empty()) Rename(relation, definition_.columns);
  return relation;
}

Relation Recursion::Define(bool may_recur, const Context& context) {
  const sql::Query& query = *definition_.query;
  const auto* operation = query.As<sql::SetOperation>();
  if (may_recur && operation && operation->kind == sql::SetOperation::Kind::kUnion) {
    const std::vector<sql::QueryPtr> firsts(query.inputs.begin(), query.inputs.end() - 1);
    first_ = Named(*Resolve(
        firsts.size() == 1 ? *firsts[0] : *MakeQuery(*operation, firsts, query.place), context));
    const RelationPtr step = Resolve(*query.inputs.back(), context);
    if (!reads_.empty() && !operation->all) {
      throw Error("UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "a recursive table needs UNION ALL");
    }
    if (!reads_.empty()) return Repeat(*step, context.settings);
  }
  return Named(*Resolve(query, context));
}

Relation Recursion::ReadPrevious() {
  if (!first_) {
    throw Error("INVALID_RECURSIVE_CTE", "`{}` may read itself only after its last UNION ALL",
                definition_.name);
  }
  Relation relation;
  std::vector<Column> output;
  for (const Attribute& attribute : first_->columns) {
    output.push_back(Column::New(AsNullable(attribute.column.type), true));
    relation.columns.push_back({attribute.name, output.back()});
  }
  output.push_back(Column::New(TypeId::kLong, false));
  reads_.push_back(kernel::MakeRel(kernel::PreviousRound{name_}, {}, std::move(output)));
  relation.draft = DraftOf(reads_.back());
  return relation;
}

Relation Recursion::Repeat(const Relation& step, const Settings& settings) const {
  if (!std::ranges::all_of(reads_, [&](const auto& read) {
        return ReadsRowByRow(*step.draft, read).value_or(false);
      })) {
    throw Error(
        "INVALID_RECURSIVE_REFERENCE.PLACE",
        "`{}` cannot read itself in a subquery, under an aggregate or a set operation, or on "
        "the side of a join that may be missing",
        definition_.name);
  }
  if (step.draft->is_stream || first_->draft->is_stream)
    throw Unsupported("recursion over a stream");
  if (step.columns.size() != first_->columns.size()) {
    throw Error("NUM_COLUMNS_MISMATCH",
                "the first query of `{}` has {} columns, but its step has {}", definition_.name,
                first_->columns.size(), step.columns.size());
  }
  std::vector<ExprPtr> firsts = ReferencesTo(first_->columns);
  std::vector<ExprPtr> nexts = ReferencesTo(step.columns);
  std::vector<Column> output;
  Relation relation;
  for (size_t i = 0; i < nexts.size(); ++i) {
    const DataType& type = reads_[0]->output[i].type;
    const auto common = functions::CommonType(std::array{type, nexts[i]->type}, settings);
    if (!common || !SameShape(*common, type)) {
      throw Error("CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE",
                  "column {} of `{}` starts as {}, but its step gives {}", i + 1, definition_.name,
                  type.ToSql(), nexts[i]->type.ToSql());
    }
    nexts[i] = Coerce(nexts[i], type, settings);
    output.push_back(Column::New(type, firsts[i]->nullable || nexts[i]->nullable));
    relation.columns.push_back({first_->columns[i].name, output.back()});
  }
  const kernel::Window all{.name = "count_star",
                           .frame = {.end = kernel::Frame::Bound::kUnboundedFollowing}};
  const DraftPtr counted = Extend(step.draft, {MakeExpr(all, TypeId::kLong, false)});
  firsts.push_back(kernel::MakeLiteral(1, TypeId::kLong));
  nexts.push_back(NextRound(reads_[0]->output.back().Ref(), counted->added[0].Ref(),
                            definition_.recursion_levels_max));
  output.push_back(Column::New(TypeId::kLong, false));
  const DraftPtr start = Extend(first_->draft, std::move(firsts));
  const DraftPtr next = Extend(counted, std::move(nexts));
  relation.draft = DraftOf(MakeRel(kernel::Recurse{name_},
                                   {Finish(*start, start->added), Finish(*next, next->added)},
                                   std::move(output)));
  return relation;
}

}  // namespace headrace::plan
