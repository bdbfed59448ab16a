#include <algorithm>
#include <array>

#include "functions/coercion.h"
#include "plan/binder.h"
#include "plan/structs.h"

namespace headrace::plan {
namespace {

using kernel::ExprPtr;
using Kind = kernel::Subquery::Kind;

ExprPtr Scalar(const Relation& relation) {
  if (relation.columns.size() != 1) {
    throw Error("INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN",
                "a subquery that stands for a value has one column, not {}",
                relation.columns.size());
  }
  return MakeExpr(kernel::Subquery{Kind::kScalar, Finish(relation).rel},
                  relation.columns[0].column.type, true);
}

ExprPtr Exists(const Draft& draft) {
  return MakeExpr(kernel::Subquery{Kind::kExists, Finish(draft, {})}, TypeId::kBoolean, false);
}

/// IN over rows of several values: true if a row equals them, else NULL if one might.
ExprPtr RowIn(const std::vector<ExprPtr>& values, const DraftPtr& rows) {
  using kernel::Op;
  std::vector<ExprPtr> tests;
  for (size_t i = 0; i < values.size(); ++i) {
    if (DependsOnChance(*values[i])) {
      throw Unsupported("a random value in a row that IN looks for in a subquery")
          .Hint("select it in a subquery first");
    }
    tests.push_back(MakeTest(Op::kEqual, {values[i], rows->added[i].Ref()}));
  }
  const ExprPtr equal = Connected(Op::kAnd, tests);
  const ExprPtr found = Exists(*MakeDraft(kernel::Filter{equal}, {rows}));
  if (!equal->nullable) return found;
  const ExprPtr doubt = Exists(*MakeDraft(kernel::Filter{MakeTest(Op::kIsNull, {equal})}, {rows}));
  return MakeTest(Op::kOr, {found, OnlyIf(MakeTest(Op::kNot, {doubt}),
                                          kernel::MakeLiteral(false, TypeId::kBoolean))});
}

ExprPtr In(std::vector<ExprPtr> values, const Relation& relation, const Settings& settings) {
  std::vector<ExprPtr> columns = ReferencesTo(relation.columns);
  if (values.size() != columns.size()) {
    throw Error("DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH",
                "IN has {} values on its left, but its subquery has {} columns", values.size(),
                columns.size());
  }
  bool nullable = false;
  for (size_t i = 0; i < values.size(); ++i) {
    const auto type =
        functions::CommonType(std::array{values[i]->type, columns[i]->type}, settings);
    if (!type || !functions::IsOrderable(*type)) {
      throw Error("DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH", "cannot look for {} among {}",
                  values[i]->type.ToSql(), columns[i]->type.ToSql());
    }
    values[i] = Coerce(values[i], *type, settings);
    columns[i] = Coerce(columns[i], *type, settings);
    nullable |= values[i]->nullable || columns[i]->nullable;
  }
  const DraftPtr rows = Extend(relation.draft, std::move(columns));
  if (values.size() > 1) return RowIn(values, rows);
  return MakeExpr(kernel::Subquery{Kind::kIn, Finish(*rows, rows->added)}, TypeId::kBoolean,
                  nullable, std::move(values));
}

}  // namespace

Term Binder::Bind(const sql::Subquery& subquery, const sql::Expr& expr) {
  return BindSubquery(subquery, expr, false);
}

Term Binder::BindSubquery(const sql::Subquery& subquery, const sql::Expr& expr, bool negated) {
  using enum sql::Subquery::Kind;
  if (!clause_.allows_subqueries || !variables_.empty()) {
    throw Error("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "a subquery cannot stand in {}",
                variables_.empty() ? clause_.name : "a lambda");
  }
  std::vector<std::string> mentions;
  Scope around = scope_;
  around.mentions = &mentions;
  if (clause_.grouping && !clause_.is_list) {
    around.bind_aggregate = [this](const sql::Expr& call) { return Bind(call); };
  }
  Context inside = context_;
  inside.outer = &around;
  inside.streamed_view = nullptr;
  const RelationPtr rows = Resolve(*subquery.query, inside);
  if (rows->draft->is_stream) throw Unsupported("a stream inside a subquery expression");
  const std::string outer = JoinText(mentions, ", ");
  Term term =
      subquery.kind == kScalar   ? Term{Scalar(*rows), fmt::format("scalarsubquery({})", outer)}
      : subquery.kind == kExists ? Term{Exists(*rows->draft), fmt::format("exists({})", outer)}
                                 : BindIn(expr, *rows, outer);
  if (negated)
    term = {functions::Apply("not", {term.expr}, context_.settings),
            fmt::format("(NOT {})", term.text)};
  if (subquery.kind == kIn && clause_.is_list && term.expr->nullable) {
    term.expr = MakeExpr(kernel::Op::kCoalesce, TypeId::kBoolean, true,
                         {term.expr, kernel::MakeLiteral(false, TypeId::kBoolean)});
  }
  return term;
}

Term Binder::BindIn(const sql::Expr& expr, const Relation& rows, const std::string& mentions) {
  const std::vector<Term> terms = BindAll(expr.args);
  std::vector<ExprPtr> values;
  std::vector<std::string> fields;
  for (const Term& term : terms) {
    fields.push_back(fmt::format(
        "'{}', {}", term.name.empty() ? fmt::format("_{}", values.size()) : term.name, term.text));
    values.push_back(term.expr);
  }
  const std::string left =
      terms.size() == 1 ? terms[0].text : "named_struct(" + JoinText(fields, ", ") + ")";
  return {In(std::move(values), rows, context_.settings),
          fmt::format("({} IN (listquery({})))", left, mentions)};
}

}  // namespace headrace::plan
