#include "base/error.h"
#include "base/overloaded.h"
#include "duckdb/parser/expression/list.hpp"
#include "kernel/duck/call.h"
#include "kernel/duck/lowering.h"
#include "kernel/duck/types.h"
#include "kernel/nested_evaluation.h"
#include "kernel/operands.h"

namespace headrace::kernel::duck {
namespace {

using duckdb::ExpressionType;
using duckdb::make_uniq;
using duckdb::WindowBoundary;

/// The one aggregate that DuckDB has no name for: `last`, skipping NULLs.
constexpr std::string_view kLastNotNull = "last_not_null";

ExpressionType TypeOf(Op op) {
  static const std::map<Op, ExpressionType> types = {
      {Op::kAnd, ExpressionType::CONJUNCTION_AND},
      {Op::kOr, ExpressionType::CONJUNCTION_OR},
      {Op::kNot, ExpressionType::OPERATOR_NOT},
      {Op::kIsNull, ExpressionType::OPERATOR_IS_NULL},
      {Op::kIsNotNull, ExpressionType::OPERATOR_IS_NOT_NULL},
      {Op::kEqual, ExpressionType::COMPARE_EQUAL},
      {Op::kNotEqual, ExpressionType::COMPARE_NOTEQUAL},
      {Op::kLess, ExpressionType::COMPARE_LESSTHAN},
      {Op::kLessOrEqual, ExpressionType::COMPARE_LESSTHANOREQUALTO},
      {Op::kGreater, ExpressionType::COMPARE_GREATERTHAN},
      {Op::kGreaterOrEqual, ExpressionType::COMPARE_GREATERTHANOREQUALTO},
      {Op::kNullSafeEqual, ExpressionType::COMPARE_NOT_DISTINCT_FROM},
      {Op::kIn, ExpressionType::COMPARE_IN},
      {Op::kCoalesce, ExpressionType::OPERATOR_COALESCE}};
  return types.at(op);
}

WindowBoundary BoundaryOf(Frame::Bound bound, bool range) {
  switch (bound) {
    case Frame::Bound::kUnboundedPreceding:
      return WindowBoundary::UNBOUNDED_PRECEDING;
    case Frame::Bound::kPreceding:
      return range ? WindowBoundary::EXPR_PRECEDING_RANGE : WindowBoundary::EXPR_PRECEDING_ROWS;
    case Frame::Bound::kCurrentRow:
      return range ? WindowBoundary::CURRENT_ROW_RANGE : WindowBoundary::CURRENT_ROW_ROWS;
    case Frame::Bound::kFollowing:
      return range ? WindowBoundary::EXPR_FOLLOWING_RANGE : WindowBoundary::EXPR_FOLLOWING_ROWS;
    default:
      return WindowBoundary::UNBOUNDED_FOLLOWING;
  }
}

bool HasOffset(Frame::Bound bound) {
  return bound == Frame::Bound::kPreceding || bound == Frame::Bound::kFollowing;
}

/// Removes the last `count` of `args`, and returns them.
std::span<const ExprPtr> TakeLast(std::span<const ExprPtr>& args, size_t count) {
  Check(count <= args.size(), "an expression has the arguments that its node counts");
  const auto taken = args.last(count);
  args = args.first(args.size() - count);
  return taken;
}

void SetNulls(std::span<const ColumnView>, size_t rows, ColumnWriter& out) {
  for (size_t row = 0; row < rows; ++row) out.SetNull(row);
}

void CopyColumn(std::span<const ColumnView> args, size_t rows, ColumnWriter& out) {
  for (size_t row = 0; row < rows; ++row) out.Copy(row, args[0], row);
}

/// DuckDB's `first` and `last` ignore a filter when they are windows. So the rows that it leaves
/// out become NULLs to skip, and the others structs, which hide their own NULLs. Null for any
/// other.
ExprPtr WithoutFilter(Window window, const Expr& expr) {
  const bool skips_nulls = window.name == kLastNotNull || window.name == "any_value";
  if (!window.has_filter || (!skips_nulls && window.name != "first" && window.name != "last"))
    return nullptr;
  std::vector<ExprPtr> args(expr.args.begin(), expr.args.end() - 1);
  ExprPtr kept = expr.args.back();
  if (skips_nulls) kept = MakeTest(Op::kAnd, {kept, MakeTest(Op::kIsNotNull, {args[0]})});
  const DataType box = DataType::Struct({{"value", expr.type}});
  args[0] =
      MakeExpr(Op::kCase, box, true,
               {kept, MakeExpr(Op::kMakeStruct, box, false, {args[0]}), MakeLiteral({}, box)});
  window.name = window.name.starts_with("last") ? "last_value" : "first_value";
  window.has_filter = false;
  window.ignore_nulls = true;
  return MakeGetField(MakeExpr(std::move(window), box, true, std::move(args)), 0);
}

}  // namespace

std::string Lowering::NameOf(ColumnId id) { return fmt::format("c{}", fmt::underlying(id)); }

ParsedPtr Lowering::Reference(ColumnId id) {
  return make_uniq<duckdb::ColumnRefExpression>(NameOf(id));
}

ParsedPtr Lowering::Constant(duckdb::Value value) {
  return make_uniq<duckdb::ConstantExpression>(std::move(value));
}

ParsedPtr Lowering::Address(const void* object) {
  return Constant(duckdb::Value::POINTER(reinterpret_cast<uintptr_t>(object)));
}

ParsedPtr Lowering::CastTo(const DataType& type, ParsedPtr value) {
  return make_uniq<duckdb::CastExpression>(LayoutOf(type), std::move(value));
}

ParsedPtr Lowering::Function(const std::string& name, duckdb::vector<ParsedPtr> args) {
  return make_uniq<duckdb::FunctionExpression>(name, std::move(args));
}

duckdb::OrderByNode Lowering::OrderBy(SortOrder order, ParsedPtr key) {
  return {order.descending ? duckdb::OrderType::DESCENDING : duckdb::OrderType::ASCENDING,
          order.nulls_first ? duckdb::OrderByNullType::NULLS_FIRST
                            : duckdb::OrderByNullType::NULLS_LAST,
          std::move(key)};
}

duckdb::vector<ParsedPtr> Lowering::LowerAll(std::span<const ExprPtr> exprs) {
  duckdb::vector<ParsedPtr> lowered;
  for (const ExprPtr& expr : exprs) lowered.push_back(Lower(*expr));
  return lowered;
}

ParsedPtr Lowering::Keep(ExprPtr expr) {
  kept_.push_back(expr);
  return Lower(*expr);
}

ParsedPtr Lowering::Lower(const Expr& expr) {
  return std::visit(
      Overloaded{
          [&](const ColumnRef& column) { return Reference(column.id); },
          [&](const Literal& literal) { return Constant(ToDuck(literal.value, expr.type)); },
          [&](const Call&) {
            auto args = LowerAll(expr.args);
            args.insert(args.begin(), Address(&expr));
            return Function(kCallFunction, std::move(args));
          },
          [&](const Native& native) {
            return CastTo(expr.type, Function(native.name, LowerAll(expr.args)));
          },
          [&](Op op) { return LowerOp(op, expr); },
          [&](const GetField& field) {
            auto args = List(Lower(*expr.args[0]), Constant(FieldName(field.index)));
            return CastTo(expr.type, Function("struct_extract", std::move(args)));
          },
          [&](const Aggregate& node) { return CastTo(expr.type, LowerAggregate(node, expr)); },
          [&](const Window& node) {
            const ExprPtr unfiltered = WithoutFilter(node, expr);
            return unfiltered ? Keep(unfiltered) : CastTo(expr.type, LowerWindow(node, expr));
          },
          [&](const Let&) { return Keep(LetAsCall(expr, context_.query_time_micros)); },
          [](const Operand&) -> ParsedPtr {
            throw Error("INTERNAL_ERROR", "an operand is mentioned outside its expression");
          },
          [&](const Subquery& node) { return LowerSubquery(node, expr); }},
      expr.node);
}

ParsedPtr Lowering::LowerOp(Op op, const Expr& expr) {
  if (op == Op::kTry) return Keep(TryAsCall(expr.args[0], context_.query_time_micros));
  // DuckDB turns a short IN into a comparison for each item.
  if (op == Op::kIn && !MayRepeat(*expr.args[0]))
    return Keep(MakeLet(expr.args[0], WithArgs(expr, expr.args)));
  if (op == Op::kConvert) return LowerConvert(expr);
  auto args = LowerAll(expr.args);
  switch (op) {
    case Op::kQueryTime:
      return Constant(duckdb::Value::BIGINT(context_.query_time_micros));
    case Op::kAnd:
    case Op::kOr:
      return make_uniq<duckdb::ConjunctionExpression>(TypeOf(op), std::move(args));
    case Op::kNot:
    case Op::kIsNull:
    case Op::kIsNotNull:
    case Op::kIn:
    case Op::kCoalesce:
      return make_uniq<duckdb::OperatorExpression>(TypeOf(op), std::move(args));
    case Op::kCase: {
      auto choice = make_uniq<duckdb::CaseExpression>();
      for (size_t i = 0; i + 1 < args.size(); i += 2) {
        choice->case_checks.push_back({std::move(args[i]), std::move(args[i + 1])});
      }
      choice->else_expr = std::move(args.back());
      return choice;
    }
    case Op::kMakeStruct:
      if (args.empty()) return Constant(ToDuck(Value::Items{}, expr.type));
      for (size_t i = 0; i < args.size(); ++i) args[i]->SetAlias(FieldName(i));
      return Function("struct_pack", std::move(args));
    default:
      return make_uniq<duckdb::ComparisonExpression>(TypeOf(op), std::move(args[0]),
                                                     std::move(args[1]));
  }
}

ParsedPtr Lowering::LowerConvert(const Expr& expr) {
  const ExprPtr& value = expr.args[0];
  if (value->type.Is(TypeId::kVoid)) {
    if (value->As<Literal>() || value->As<ColumnRef>()) return Constant(ToDuck({}, expr.type));
    // It has no value, but may fail, as raise_error does.
    return Keep(MakeCall({"null"}, SetNulls, expr.type, true, {value}));
  }
  if (LayoutOf(value->type) == LayoutOf(expr.type)) return Lower(*value);
  // DuckDB's casts between text and bytes read and write escapes.
  if (LayoutOf(expr.type).InternalType() == duckdb::PhysicalType::VARCHAR &&
      LayoutOf(value->type).InternalType() == duckdb::PhysicalType::VARCHAR) {
    return Keep(MakeCall({"copy"}, CopyColumn, expr.type, expr.nullable, {value}));
  }
  return CastTo(expr.type, Lower(*value));
}

ParsedPtr Lowering::LowerAggregate(const Aggregate& aggregate, const Expr& expr) {
  std::span<const ExprPtr> args = expr.args;
  ParsedPtr filter = aggregate.has_filter ? Lower(*TakeLast(args, 1)[0]) : nullptr;
  const auto keys = TakeLast(args, aggregate.order.size());
  auto order = make_uniq<duckdb::OrderModifier>();
  for (size_t i = 0; i < keys.size(); ++i) {
    if (IsConstant(*keys[i])) continue;
    order->orders.push_back(OrderBy(aggregate.order[i], Lower(*keys[i])));
  }
  if (aggregate.name == kLastNotNull) {
    ParsedPtr present = Keep(MakeTest(Op::kIsNotNull, {args[0]}));
    filter = filter ? make_uniq<duckdb::ConjunctionExpression>(TypeOf(Op::kAnd), std::move(filter),
                                                               std::move(present))
                    : std::move(present);
  }
  const std::string name = aggregate.name == kLastNotNull ? "last" : aggregate.name;
  return make_uniq<duckdb::FunctionExpression>(name, LowerAll(args), std::move(filter),
                                               std::move(order), aggregate.distinct);
}

ParsedPtr Lowering::LowerWindow(const Window& window, const Expr& expr) {
  std::string name = window.name == kLastNotNull ? "last_value" : window.name;
  const ExpressionType type = duckdb::WindowExpression::WindowToExpressionType(name);
  auto node = make_uniq<duckdb::WindowExpression>(type, "", "", name);
  std::span<const ExprPtr> args = expr.args;
  const auto take_if = [&](bool present) {
    return present ? Lower(*TakeLast(args, 1)[0]) : nullptr;
  };
  node->filter_expr = take_if(window.has_filter);
  node->end_expr = take_if(HasOffset(window.frame.end));
  node->start_expr = take_if(HasOffset(window.frame.start));
  const auto keys = TakeLast(args, window.order.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    node->orders.push_back(OrderBy(window.order[i], Lower(*keys[i])));
  }
  node->partitions = LowerAll(TakeLast(args, window.partition_count));
  if (type == ExpressionType::WINDOW_LEAD || type == ExpressionType::WINDOW_LAG) {
    node->default_expr = take_if(args.size() > 2);
    node->offset_expr = take_if(args.size() > 1);
  }
  node->children = LowerAll(args);
  node->start = BoundaryOf(window.frame.start, window.frame.range);
  node->end = BoundaryOf(window.frame.end, window.frame.range);
  node->ignore_nulls = window.ignore_nulls || window.name == kLastNotNull;
  node->distinct = window.distinct;
  return node;
}

ParsedPtr Lowering::LowerSubquery(const Subquery& subquery, const Expr& expr) {
  auto node = make_uniq<duckdb::SubqueryExpression>();
  node->subquery = Statement(*subquery.query);
  node->subquery_type = subquery.kind == Subquery::Kind::kScalar ? duckdb::SubqueryType::SCALAR
                                                                 : duckdb::SubqueryType::EXISTS;
  if (subquery.kind == Subquery::Kind::kIn) {
    node->subquery_type = duckdb::SubqueryType::ANY;
    node->comparison_type = ExpressionType::COMPARE_EQUAL;
    node->child =
        expr.args.size() == 1 ? Lower(*expr.args[0]) : Function("row", LowerAll(expr.args));
  }
  return node;
}

}  // namespace headrace::kernel::duck
