#include "plan/binder.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "functions/cast.h"
#include "functions/coercion.h"
#include "functions/extraction.h"
#include "functions/literals.h"
#include "kernel/evaluator.h"
#include "kernel/operands.h"
#include "plan/structs.h"

namespace headrace::plan {
namespace {

using kernel::ExprPtr;

/// The function that `name` calls without parentheses, where no column has that name; or empty.
std::string BareFunction(const sql::Name& name) {
  const std::string word = name.size() == 1 ? Lower(name[0]) : "";
  if (word == "grouping__id") return "grouping_id";
  if (word == "user" || word == "session_user") return "current_user";
  constexpr std::array kWords = {"current_date", "current_timestamp", "current_time",
                                 "current_user"};
  return std::ranges::count(kWords, word) > 0 ? word : "";
}

}  // namespace

Binder::Binder(const Context& context, Scope scope, Clause clause)
    : context_(context), scope_(std::move(scope)), clause_(std::move(clause)) {
  scope_.outer = context.outer;
}

Term Binder::Bind(const sql::Expr& expr) {
  return At(expr.place, [&] {
    context_.budget->CountExpression();
    return std::visit([&](const auto& node) { return Bind(node, expr); }, expr.node);
  });
}

std::vector<Term> Binder::BindAll(std::span<const sql::ExprPtr> exprs) {
  std::vector<Term> terms;
  for (const sql::ExprPtr& expr : exprs) {
    if (const auto* star = expr->As<sql::Star>()) {
      std::ranges::move(At(expr->place, [&] { return scope_.Expand(*star, context_.settings); }),
                        std::back_inserter(terms));
    } else {
      terms.push_back(Bind(*expr));
    }
  }
  return terms;
}

Term Binder::BindCondition(const sql::Expr& expr, const char* error_class) {
  Term term = Bind(expr);
  const DataType type = term.expr->type;
  if (type.Is(TypeId::kBoolean)) return term;
  throw Error(error_class, "{} needs a BOOLEAN, but {} is {}", clause_.name, Excerpt(term.text),
              type.ToSql())
      .At(expr.place);
}

functions::SortKey Binder::BindSortKey(const sql::SortKey& key) {
  Term term = Bind(*key.expr);
  return {{std::move(term.expr), std::move(term.text)}, {key.descending, key.nulls_first}};
}

Term Binder::Constant(ExprPtr constant) const {
  const auto* literal = constant->As<kernel::Literal>();
  const Value value = literal ? literal->value : kernel::EvaluateConstant(constant);
  std::string text = functions::LiteralText(value, constant->type, context_.settings);
  return {std::move(constant), std::move(text)};
}

Term Binder::Bind(const sql::Literal& literal, const sql::Expr&) {
  return Constant(kernel::MakeLiteral(literal.value, literal.type));
}

Term Binder::Bind(const sql::TypedLiteral& literal, const sql::Expr&) {
  return Constant(functions::TypedLiteral(literal.keyword, literal.text, context_.settings));
}

Term Binder::Bind(const sql::IntervalLiteral& literal, const sql::Expr&) {
  return Constant(functions::IntervalLiteral(literal.text, literal.start, literal.end));
}

Term Binder::Bind(const sql::ColumnName& column, const sql::Expr&) {
  for (const Variable& variable : std::views::reverse(variables_)) {
    if (column.plan_id || !EqualsIgnoreCase(variable.name, column.name[0])) continue;
    Term term{variable.value, "namedlambdavariable()", column.name[0]};
    for (const std::string& field : std::span(column.name).subspan(1)) {
      term = FieldOf(term, field, context_.settings);
    }
    return term;
  }
  const std::string function = column.plan_id ? "" : BareFunction(column.name);
  if (function.empty()) {
    if (auto term = scope_.Find(column, context_.settings)) return *std::move(term);
    throw scope_.Missing(column);
  }
  // The function wins over an earlier item of the select list and over an enclosing query's column.
  Scope own = scope_;
  own.outer = nullptr;
  if (clause_.is_list) own.find_alias = nullptr;
  if (auto term = own.Find(column, context_.settings)) return *std::move(term);
  Term term = Bind(*sql::MakeCall(function, {}));
  if (function == "grouping_id") term.text = column.name[0];
  return term;
}

Term Binder::Bind(const sql::ColumnAt& column, const sql::Expr&) {
  const std::vector<Attribute>& columns = scope_.relations[0]->columns;
  if (column.position >= columns.size()) {
    throw Error("GROUP_BY_POS_OUT_OF_RANGE", "the input has only {} columns", columns.size());
  }
  return Term::For(columns[column.position]);
}

Term Binder::Bind(const sql::Star&, const sql::Expr&) {
  throw Error("INVALID_USAGE_OF_STAR_OR_REGEX", "`*` cannot stand here, in {}", clause_.name);
}

Term Binder::Bind(const sql::Parameter& parameter, const sql::Expr&) {
  const sql::WithParameters* given = context_.parameters;
  const sql::ExprPtr value = given && given->values.contains(parameter.name)
                                 ? given->values.at(parameter.name)
                                 : context_.environment->FindParameter(parameter.name);
  if (!value)
    throw Error("UNBOUND_SQL_PARAMETER", "the parameter :{} has no value", parameter.name);
  Context apart = context_;
  apart.parameters = nullptr;
  apart.outer = nullptr;
  Term term = Binder(apart, *OneRow(), {"a parameter"}).Bind(*value);
  return {std::move(term.expr), std::move(term.text)};
}

Term Binder::Bind(const sql::NamedArgument& argument, const sql::Expr&) {
  throw Error("NAMED_PARAMETERS_NOT_SUPPORTED", "this argument takes no name, but is called `{}`",
              argument.name);
}

Term Binder::Bind(const sql::TableArgument&, const sql::Expr&) {
  throw Error("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_TABLE_ARGUMENT",
              "this function takes no table");
}

Term Binder::Bind(const sql::Cast& cast, const sql::Expr& expr) {
  using functions::CastMode;
  const Term value = Bind(*expr.args[0]);
  Term term{functions::Cast(value.expr, cast.type,
                            cast.is_try ? CastMode::kTry : CastMode::kExplicit, context_.settings),
            fmt::format("{}({} AS {})", cast.is_try ? "TRY_CAST" : "CAST", value.text,
                        cast.type.ToSql())};
  if (cast.type.IsNested()) term.text = value.text;
  // Beside a decimal, a whole literal has only its own digits; a cast of one has all its type's.
  if (cast.type.IsIntegral() && term.expr->As<kernel::Literal>()) {
    term.expr = kernel::MakeExpr(kernel::Op::kConvert, cast.type, term.expr->nullable, {term.expr});
  }
  if (!value.name.empty() && !value.is_part) term.heading = value.name;
  return term;
}

Term Binder::Bind(const sql::Extract&, const sql::Expr& expr) {
  const Term value = Bind(*expr.args[0]);
  const Term key = Bind(*expr.args[1]);
  const auto* literal = key.expr->As<kernel::Literal>();
  const bool named = literal && !literal->value.is_null() && key.expr->type.Is(TypeId::kString);
  const DataType& type = value.expr->type;
  if (named && (type.Is(TypeId::kStruct) ||
                (type.Is(TypeId::kArray) && type.element().Is(TypeId::kStruct)))) {
    return FieldOf(value, literal->value.text(), context_.settings);
  }
  return {.expr = functions::ExtractItem(value.expr, key.expr, context_.settings),
          .text = fmt::format("{}[{}]", value.text, key.text),
          .name = named ? literal->value.text() : "",
          .is_part = true};
}

Term Binder::Bind(const sql::JsonPath& path, const sql::Expr& expr) {
  const Term value = Bind(*expr.args[0]);
  Term term{functions::ExtractPath(value.expr, path.path, context_.settings),
            fmt::format("{}:{}", value.text, path.path), path.last_field};
  if (path.last_field.empty()) return term;
  term.heading = path.last_field;
  if (value.expr->type.Is(TypeId::kVariant)) {
    term.text = fmt::format("variant_get({}, ${}{}) AS {}", value.text,
                            path.path.starts_with('[') ? "" : ".", path.path, path.last_field);
  }
  return term;
}

Term Binder::Bind(const sql::Alias& alias, const sql::Expr& expr) {
  if (alias.names.size() != 1) {
    throw Error("MULTI_ALIAS_WITHOUT_GENERATOR", "only a generator takes several names");
  }
  const Term value = Bind(*expr.args[0]);
  const std::string& name = alias.names[0];
  return {value.expr, fmt::format("{} AS {}", value.text, QuoteName(name)), name, name,
          alias.metadata ? MetadataOf(*alias.metadata) : value.metadata};
}

Term Binder::Bind(const sql::UpdateField& update, const sql::Expr& expr) {
  const Term whole = Bind(*expr.args[0]);
  const Term value = expr.args.size() > 1 ? Bind(*expr.args[1]) : Term();
  std::string change = value.expr ? fmt::format("WithField({})", value.text) : "dropfield()";
  for (size_t parts = update.path.size() - 1; parts > 0; --parts) {
    change = fmt::format("WithField(update_fields({}.{}, {}))", whole.text,
                         JoinText(std::span(update.path).first(parts), "."), change);
    change = Excerpt(change, 10'000);  // A chain of these doubles the text at each link.
  }
  const ExprPtr updated = WithField(whole.expr, update.path, value.expr);
  return {IsVolatile(*whole.expr) ? EvaluatingOnce({&whole.expr, 1}, updated) : updated,
          fmt::format("update_fields({}, {})", whole.text, change)};
}

Term Binder::Bind(const sql::Lambda&, const sql::Expr&) {
  throw Error("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
              "a lambda can only be the argument of a higher-order function");
}

sql::Literal EvaluateConstant(const sql::Expr& expr, const Context& context,
                              const std::string& clause, const char* error_class,
                              const Relation& input) {
  const Term term = Binder(context, input, {clause}).Bind(expr);
  if (!IsConstant(*term.expr)) {
    throw Error(error_class, "{} needs a constant, which {} is not", clause, Excerpt(term.text))
        .At(expr.place);
  }
  const auto* literal = term.expr->As<kernel::Literal>();
  return {literal ? literal->value
                  : At(expr.place, [&] { return kernel::EvaluateConstant(term.expr); }),
          term.expr->type};
}

ExprPtr Coerce(ExprPtr value, const DataType& type, const Settings& settings) {
  return functions::Cast(std::move(value), type, functions::CastMode::kExplicit, settings);
}

ExprPtr Sortable(const ExprPtr& value) {
  if (functions::IsOrderable(value->type)) return functions::OrderKey(value);
  throw Error("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", "{} has no order", value->type.ToSql());
}

ExprPtr Connected(kernel::Op op, std::vector<ExprPtr> tests) {
  if (tests.size() < 2) return tests.empty() ? nullptr : tests[0];
  return MakeTest(op, std::move(tests));
}

}  // namespace headrace::plan
