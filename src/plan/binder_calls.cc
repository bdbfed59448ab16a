#include <algorithm>
#include <cctype>
#include <set>

#include "kernel/operands.h"
#include "plan/binder.h"
#include "plan/char_padding.h"
#include "plan/structs.h"
#include "plan/time_windows.h"

namespace headrace::plan {
namespace {

using functions::FunctionKind;
using kernel::ExprPtr;

void RefuseClause(bool present, const char* clause, const sql::Call& call) {
  if (!present) return;
  throw Error("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", "{} takes no {}", call.name,
              clause);
}

/// `function`, an Aggregate, over only the rows that meet `test`.
ExprPtr Filtered(const kernel::Expr& function, const ExprPtr& test) {
  kernel::Aggregate aggregate = *function.As<kernel::Aggregate>();
  std::vector<ExprPtr> args = function.args;
  if (std::exchange(aggregate.has_filter, true)) {
    args.back() = MakeTest(kernel::Op::kAnd, {test, args.back()});
  } else {
    args.push_back(test);
  }
  return MakeExpr(std::move(aggregate), function.type, function.nullable, std::move(args));
}

void AddColumnNames(const sql::Expr& expr, std::vector<const sql::ColumnName*>& names) {
  if (const auto* name = expr.As<sql::ColumnName>()) names.push_back(name);
  for (const sql::ExprPtr& child : ChildrenOf(expr)) AddColumnNames(*child, names);
}

/// Whether the aggregate `call` has columns, and all are of the queries around `scope`.
bool BelongsOutside(const sql::Expr& call, Scope scope, const Settings& settings) {
  const Scope* outer = std::exchange(scope.outer, nullptr);
  if (!outer) return false;
  std::vector<const sql::ColumnName*> names;
  AddColumnNames(call, names);
  return std::ranges::none_of(
             names, [&](const auto* name) { return scope.Find(*name, settings).has_value(); }) &&
         std::ranges::any_of(
             names, [&](const auto* name) { return outer->Find(*name, settings).has_value(); });
}

}  // namespace

Term Binder::Bind(const sql::Call& call, const sql::Expr& expr) {
  if (auto term = call.over ? std::nullopt : BindSpecial(Lower(call.name), expr))
    return *std::move(term);
  const FunctionBinder external = context_.environment->FindFunction(call.name);
  const auto kind = external ? FunctionKind::kScalar : functions::FindFunction(call.name);
  if (kind && call.over) return BindWindow(call, expr, *kind);
  if (kind == FunctionKind::kAggregate) return BindAggregate(call, expr);
  if (kind == FunctionKind::kWindow) {
    throw Error("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", "{} needs an OVER clause", call.name);
  }
  if (kind == FunctionKind::kGenerator) {
    throw Error(clause_.stage ? "UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS"
                              : "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT",
                "{} makes rows, so it must be a whole item of a select list", call.name);
  }
  RefuseClause(kind && call.filter, "FILTER", call);
  const functions::FunctionCall bound =
      kind ? BindArguments(call, expr) : functions::FunctionCall{call.name};
  functions::BoundCall result = external ? external(bound) : BindCall(bound, context_.settings);
  return {std::move(result.expr), std::move(result.text)};
}

Term Binder::Bind(const sql::Row&, const sql::Expr& expr) {
  const functions::FunctionCall call = BindArguments({"struct"}, expr);
  ExprPtr row = BindCall(call, context_.settings).expr;
  std::vector<std::string> texts;
  for (const Field& field : row->type.fields()) {
    texts.push_back(field.name + ", " + call.args[texts.size()].text);
  }
  return {std::move(row), fmt::format("named_struct({})", JoinText(texts, ", "))};
}

Term Binder::Bind(const sql::LikeSeveral& like, const sql::Expr& expr) {
  const Term value = Bind(*expr.args[0]);
  std::vector<ExprPtr> tests;
  for (const Term& pattern : BindAll(std::span(expr.args).subspan(1))) {
    const ExprPtr test = functions::Apply("like", {value.expr, pattern.expr}, context_.settings);
    tests.push_back(like.negated ? MakeTest(kernel::Op::kNot, {test}) : test);
  }
  return {
      EvaluatingOnce({&value.expr, 1},
                     Connected(like.all ? kernel::Op::kAnd : kernel::Op::kOr, std::move(tests))),
      fmt::format("{}like{}({})", like.negated ? "not" : "", like.all ? "all" : "any", value.text)};
}

/// The functions whose meaning depends on the query or the session.
std::optional<Term> Binder::BindSpecial(const std::string& name, const sql::Expr& expr) {
  const auto expect_arguments = [&](size_t count) {
    if (expr.args.size() == count) return;
    throw Error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "{} takes {} arguments, not {}", name, count,
                expr.args.size());
  };
  if (name == "grouping" || name == "grouping_id") {
    if (!clause_.grouping) {
      throw Error("UNSUPPORTED_GROUPING_EXPRESSION", "{} cannot stand in {}", name, clause_.name);
    }
    if (name == "grouping") expect_arguments(1);
    std::vector<ExprPtr> keys;
    std::vector<std::string> texts;
    for (const Term& key : OverUngroupedRows().BindAll(expr.args)) {
      keys.push_back(key.expr);
      texts.push_back(key.text);
    }
    return Term{name == "grouping" ? clause_.grouping->AskIfOmitted(keys.at(0))
                                   : clause_.grouping->AskSetNumber(keys),
                fmt::format("{}({})", name, JoinText(texts, ", "))};
  }
  if (const auto* in =
          name == "not" && expr.args.size() == 1 ? expr.args[0]->As<sql::Subquery>() : nullptr) {
    return BindSubquery(*in, *expr.args[0], true);
  }
  if (name == "window" || name == "session_window") {
    if (auto window = FindHidden(name)) return window;
    throw Unsupported(fmt::format("{}(...) in {}", name, clause_.name));
  }
  if (name == "window_time") {
    expect_arguments(1);
    const Term window = Bind(*expr.args[0]);
    return Term{LastInstantOf(window.expr), fmt::format("window_time({})", window.text)};
  }
  if (name == "input_file_name") {
    expect_arguments(0);
    const auto file = FindHidden("_metadata");
    if (!file) throw Unsupported("input_file_name() anywhere but over the files themselves");
    const auto text = [](const char* value) { return kernel::MakeLiteral(value, TypeId::kString); };
    const ExprPtr path = FieldOf(*file, "file_path", context_.settings).expr;
    return Term{
        functions::Apply("regexp_replace", {path, text("^/"), text("file:///")}, context_.settings),
        "input_file_name()"};
  }
  const bool catalog = name == "current_catalog";
  if (!catalog && name != "current_schema" && name != "current_database") return std::nullopt;
  expect_arguments(0);
  const Environment& environment = *context_.environment;
  return Term{
      kernel::MakeLiteral(catalog ? environment.current_catalog() : environment.current_schema(),
                          TypeId::kString),
      catalog ? "current_catalog()" : "current_schema()"};
}

std::optional<Term> Binder::FindHidden(const std::string& name) const {
  for (const Relation* relation : scope_.relations) {
    const auto found = std::ranges::find(relation->hidden, name, &Attribute::name);
    if (found != relation->hidden.end()) return Term::For(*found);
  }
  return std::nullopt;
}

functions::FunctionCall Binder::BindArguments(const sql::Call& call, const sql::Expr& expr) {
  functions::FunctionCall bound{call.name, {}, call.distinct, call.ignore_nulls.value_or(false)};
  bound.respect_nulls = call.ignore_nulls == false;
  const sql::Star* star = expr.args.size() == 1 ? expr.args[0]->As<sql::Star>() : nullptr;
  if (star && EqualsIgnoreCase(call.name, "count") && !call.distinct && star->except.empty()) {
    if (!star->qualifier.empty()) {
      throw Error("INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT",
                  "count({}.*) could mean two things", sql::FormatName(star->qualifier))
          .Hint("write count(*), or list the columns");
    }
    bound.args.push_back({kernel::MakeLiteral(1, TypeId::kInt), "1"});
    return bound;
  }
  std::vector<Metadata> metadata;
  for (const sql::ExprPtr& given : expr.args) {
    const auto* named = given->As<sql::NamedArgument>();
    const sql::ExprPtr& value = named ? given->args[0] : given;
    const std::string keyword = named ? named->name : "";
    if (value->As<sql::Lambda>()) {
      bound.args.push_back({.keyword = keyword, .lambda = BindLambda(*value)});
      continue;
    }
    const bool is_operator = call.name.size() == 1 && std::ispunct(call.name[0]) != 0;
    for (Term& term : is_operator ? std::vector{Bind(*value)} : BindAll({&value, 1})) {
      bound.args.push_back(
          {std::move(term.expr), std::move(term.text), std::move(term.name), keyword});
      metadata.push_back(std::move(term.metadata));
    }
  }
  PadComparedChars(bound, metadata, context_.settings);
  for (const sql::SortKey& key : call.within_group) bound.within_group.push_back(BindSortKey(key));
  return bound;
}

functions::Lambda Binder::BindLambda(const sql::Expr& expr) {
  const std::vector<std::string>& names = expr.As<sql::Lambda>()->parameters;
  if (std::set<std::string, LessIgnoreCase>(names.begin(), names.end()).size() != names.size()) {
    throw Error("INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES",
                "two parameters of this lambda have one name")
        .At(expr.place);
  }
  return {names.size(), [this, &names, &expr](std::span<const ExprPtr> parameters) {
            Binder inside = *this;
            for (size_t i = 0; i < names.size(); ++i) {
              inside.variables_.push_back({names[i], parameters[i]});
            }
            Term body = inside.Bind(*expr.args[0]);
            return functions::Named{std::move(body.expr), std::move(body.text)};
          }};
}

Term Binder::BindFiltered(const sql::Call& call, const sql::Expr& expr, ExprPtr rows) {
  functions::BoundCall bound = BindCall(BindArguments(call, expr), context_.settings);
  if (call.filter) {
    const Term filter = BindCondition(*call.filter, "INVALID_AGGREGATE_FILTER.NOT_BOOLEAN");
    rows = rows ? MakeTest(kernel::Op::kAnd, {rows, filter.expr}) : filter.expr;
    bound.text += fmt::format(" FILTER (WHERE {})", filter.text);
  }
  if (!rows) return {std::move(bound.expr), std::move(bound.text)};
  const auto filter = [&](const ExprPtr& part) {
    RefuseClause(part->As<kernel::Window>(), "FILTER", call);
    if (!part->As<kernel::Aggregate>()) return ExprPtr();
    // An argument that could fail is not computed for the rows that the filter leaves out.
    std::vector<ExprPtr> args = part->args;
    for (ExprPtr& arg : args) {
      if (!arg->As<kernel::ColumnRef>() && !IsConstant(*arg)) arg = OnlyIf(rows, arg);
    }
    return Filtered(*WithArgs(*part, std::move(args)), rows);
  };
  return {Rewrite(bound.expr, filter), std::move(bound.text)};
}

Scope::FindAlias Binder::RefusingAliases(const char* function) const {
  return [this, function](const std::string& name) -> std::optional<Term> {
    if (!scope_.find_alias || !scope_.find_alias(name)) return std::nullopt;
    throw Error("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS",
                "{} cannot use `{}`, an alias of the same select list", function, name);
  };
}

Binder Binder::OverUngroupedRows() const {
  Scope scope{.relations = {&clause_.grouping->input()},
              .find_alias = RefusingAliases("an aggregate")};
  return {context_,
          std::move(scope),
          {.name = "the argument of an aggregate",
           .aggregate_error = "NESTED_AGGREGATE_FUNCTION",
           .window_error = "WINDOW_FUNCTION_INSIDE_AGGREGATE"}};
}

Term Binder::BindAggregate(const sql::Call& call, const sql::Expr& expr) {
  if (BelongsOutside(expr, scope_, context_.settings)) {
    if (scope_.outer->bind_aggregate) return scope_.outer->bind_aggregate(expr);
    throw Error("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE",
                "{} is over only the columns of the query around it, which only HAVING allows",
                call.name);
  }
  if (!clause_.grouping) {
    throw Error(clause_.aggregate_error, "{} is an aggregate, and cannot stand in {}", call.name,
                clause_.name);
  }
  if (call.distinct && clause_.grouping->draft()->is_stream) {
    throw Error("UNSUPPORTED_STREAMING_OPERATION", "a distinct aggregate cannot run on a stream")
        .Hint("use approx_count_distinct or collect_set, or a materialized view");
  }
  Term term = OverUngroupedRows().BindFiltered(call, expr, clause_.aggregated_rows);
  if (DependsOnChance(*term.expr)) {
    throw Error("AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION",
                "the argument of {} depends on chance", call.name)
        .Hint("select it in a subquery first");
  }
  term.expr = Rewrite(term.expr, [&](const ExprPtr& part) {
    return part->As<kernel::Aggregate>() ? clause_.grouping->AddAggregate(part) : nullptr;
  });
  return term;
}

bool Binder::IsGenerator(const sql::Expr& expr) {
  const auto* call = expr.As<sql::Call>();
  return call && !call->over && functions::FindFunction(call->name) == FunctionKind::kGenerator;
}

std::vector<Attribute> Binder::BindGenerator(const sql::Expr& expr,
                                             std::span<const std::string> names, bool outer,
                                             Stage& stage) {
  const sql::Call& call = *expr.As<sql::Call>();
  const functions::BoundCall bound =
      At(expr.place, [&] { return BindCall(BindArguments(call, expr), context_.settings); });
  if (!IsGenerator(expr)) {
    throw Error("UNSUPPORTED_GENERATOR.NOT_GENERATOR", "{} makes no rows", call.name)
        .At(expr.place);
  }
  const Schema& fields = bound.generated.columns;
  if (!names.empty() && names.size() != fields.size()) {
    throw Error("UDTF_ALIAS_NUMBER_MISMATCH", "{} makes {} columns, but is given {} names",
                call.name, fields.size(), names.size())
        .At(expr.place);
  }
  outer |= bound.generated.outer;
  const kernel::Column element = stage.AddElements(bound.expr, outer);
  std::vector<Attribute> columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    const bool nullable = outer || fields[i].nullable;
    const kernel::Column column =
        bound.generated.spread
            ? stage.Add(MakeExpr(kernel::GetField{i}, fields[i].type, nullable, {element.Ref()}))
            : element;
    columns.push_back({names.empty() ? fields[i].name : names[i], column});
  }
  return columns;
}

}  // namespace headrace::plan
