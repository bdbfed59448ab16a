#include "connect/plans/translator.h"
#include "connect/plans/trees.h"
#include "connect/protocol/types.h"
#include "connect/python/functions.h"
#include "sql/parser.h"

namespace headrace::connect {
namespace {

using Bound = sql::FrameBound::Kind;

sql::ExprPtr Constant(const Message& literal) {
  if (literal.Which("literal_type") != "array") return sql::MakeExpr(ReadLiteral(literal));
  const DataType element = ReadType(literal["array"]["element_type"]);
  std::vector<sql::ExprPtr> elements;
  for (const Message& item : literal["array"].List("elements")) elements.push_back(Constant(item));
  const bool empty = elements.empty();
  sql::ExprPtr array = sql::MakeCall("array", std::move(elements));
  return empty ? CastTo(DataType::Array(element), array) : array;
}

sql::ExprPtr Star(const Message& star) {
  sql::Star node{.plan_id = star.IntIfAny("plan_id")};
  if (const auto target = star.TextIfAny("unparsed_target")) {
    node.qualifier = ParseColumnName(*target);
    node.qualifier.pop_back();
  }
  return sql::MakeExpr(std::move(node));
}

sql::ExprPtr Cast(Translator& translator, const Message& cast) {
  const DataType type =
      cast.Has("type") ? ReadType(cast["type"])
                       : sql::ParseDataType(cast.Text("type_str"), translator.context().dialect());
  const std::string_view mode = cast.Enum("eval_mode");
  if (mode != "EVAL_MODE_TRY" && mode != "EVAL_MODE_UNSPECIFIED") {
    throw Unsupported(fmt::format("a cast in {}", mode));
  }
  return sql::MakeExpr(sql::Cast{type, mode == "EVAL_MODE_TRY"}, {translator.Expr(cast["expr"])});
}

sql::ExprPtr Lambda(Translator& translator, const Message& lambda) {
  sql::Lambda node;
  for (const Message& parameter : lambda.List("arguments")) {
    node.parameters.push_back(JoinText(parameter.Texts("name_parts"), "."));
  }
  return sql::MakeExpr(std::move(node), {translator.Expr(lambda["function"])});
}

sql::ExprPtr UpdateField(Translator& translator, const Message& update) {
  std::vector args{translator.Expr(update["struct_expression"])};
  if (update.Has("value_expression")) args.push_back(translator.Expr(update["value_expression"]));
  return sql::MakeExpr(sql::UpdateField{ParseColumnName(update.Text("field_name"))}, args);
}

sql::FrameBound FrameBound(Translator& translator, const Message& bound, Bound unbounded) {
  if (bound.Has("value")) return {Bound::kFollowing, translator.Expr(bound["value"])};
  return {bound.Has("unbounded") ? unbounded : Bound::kCurrentRow};
}

}  // namespace

sql::ExprPtr Translator::Expr(const Message& expression) {
  const std::string_view kind = expression.Which("expr_type");
  if (kind.empty()) throw expression.Refusal("expr_type", "expression");
  const Message m = expression[kind];
  if (kind == "literal") return Constant(m);
  if (kind == "unresolved_attribute") {
    return sql::MakeExpr(
        sql::ColumnName{ParseColumnName(m.Text("unparsed_identifier")), m.IntIfAny("plan_id")});
  }
  if (kind == "unresolved_function") return Function(m);
  if (kind == "call_function") return sql::MakeCall(m.Text("function_name"), Exprs(m, "arguments"));
  if (kind == "expression_string")
    return sql::ParseExpression(m.Text("expression"), context_.dialect());
  if (kind == "unresolved_star") return Star(m);
  if (kind == "alias") return Alias(m);
  if (kind == "cast") return Cast(*this, m);
  if (kind == "window") return Window(m);
  if (kind == "lambda_function") return Lambda(*this, m);
  if (kind == "update_fields") return UpdateField(*this, m);
  if (kind == "subquery_expression") return Subquery(m);
  if (kind == "unresolved_extract_value") {
    return sql::MakeExpr(sql::Extract{}, {Expr(m["child"]), Expr(m["extraction"])});
  }
  if (kind == "unresolved_named_lambda_variable") {
    return sql::MakeExpr(sql::ColumnName{m.Texts("name_parts")});
  }
  if (kind == "named_argument_expression") {
    return sql::MakeExpr(sql::NamedArgument{m.Text("key")}, {Expr(m["value"])});
  }
  if (kind == "common_inline_user_defined_function") {
    std::vector<sql::ExprPtr> args = Exprs(m, "arguments");
    if (IsAggregate(m)) args = {sql::MakeCall("collect_list", {sql::MakeCall("struct", args)})};
    return sql::MakeCall(context_.NameFunction(m), std::move(args));
  }
  throw expression.Refusal("expr_type", "expression");
}

std::vector<sql::ExprPtr> Translator::Exprs(const Message& owner, std::string_view field) {
  std::vector<sql::ExprPtr> exprs;
  for (const Message& expression : owner.List(field)) exprs.push_back(Expr(expression));
  return exprs;
}

sql::ExprPtr Translator::Alias(const Message& alias) {
  sql::Alias node{alias.Texts("name")};
  if (node.names.empty()) throw Error("CONNECT_INVALID_PLAN", "an alias has no name");
  if (alias.Has("metadata")) node.metadata = ParseMetadata(alias.Text("metadata"));
  return sql::MakeExpr(std::move(node), {Expr(alias["expr"])});
}

std::vector<sql::SortKey> Translator::SortKeys(const Message& owner, std::string_view field) {
  std::vector<sql::SortKey> keys;
  for (const Message& order : owner.List(field)) {
    keys.push_back({Expr(order["child"]), order.Enum("direction") != "SORT_DIRECTION_ASCENDING",
                    order.Enum("null_ordering") == "SORT_NULLS_FIRST"});
  }
  return keys;
}

sql::ExprPtr Translator::Function(const Message& function) {
  if (function.Text("function_name") == "distributed_sequence_id") return RowIndex();
  return sql::MakeExpr(sql::Call{function.Text("function_name"), function.Bool("is_distinct")},
                       Exprs(function, "arguments"));
}

sql::ExprPtr Translator::Window(const Message& window) {
  const sql::ExprPtr function = Expr(window["window_function"]);
  if (!function->As<sql::Call>() || function->As<sql::Call>()->over) {
    throw Error("UNSUPPORTED_EXPR_FOR_WINDOW",
                "`over` must follow an aggregate or window function");
  }
  sql::Call call = *function->As<sql::Call>();
  call.over = {.partition = Exprs(window, "partition_spec"),
               .order = SortKeys(window, "order_spec")};
  if (window.Has("frame_spec")) {
    const Message frame = window["frame_spec"];
    call.over->frame = {frame.Enum("frame_type") == "FRAME_TYPE_RANGE",
                        FrameBound(*this, frame["lower"], Bound::kUnboundedPreceding),
                        FrameBound(*this, frame["upper"], Bound::kUnboundedFollowing)};
  }
  return sql::MakeExpr(std::move(call), function->args);
}

sql::QueryPtr Translator::QueryIn(const Message& subquery) {
  const auto found = references_.find(subquery.Int("plan_id"));
  if (found == references_.end()) throw Error("CONNECT_INVALID_PLAN", "a subquery has no plan");
  // Taken out while it is translated, so that it cannot refer to itself.
  auto reference = references_.extract(found);
  sql::QueryPtr query = Query(reference.mapped());
  references_.insert(std::move(reference));
  return query;
}

sql::ExprPtr Translator::Subquery(const Message& subquery) {
  using Kind = sql::Subquery::Kind;
  const sql::QueryPtr query = QueryIn(subquery);
  const std::string_view type = subquery.Enum("subquery_type");
  if (type == "SUBQUERY_TYPE_SCALAR") return sql::MakeExpr(sql::Subquery{Kind::kScalar, query});
  if (type == "SUBQUERY_TYPE_EXISTS") return sql::MakeExpr(sql::Subquery{Kind::kExists, query});
  if (type != "SUBQUERY_TYPE_IN")
    throw Unsupported("a table argument outside a Python table function");
  return sql::MakeExpr(sql::Subquery{Kind::kIn, query}, Exprs(subquery, "in_subquery_values"));
}

}  // namespace headrace::connect
