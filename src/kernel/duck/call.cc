#include "kernel/duck/call.h"

#include "base/stop_scope.h"
#include "duckdb/common/serializer/deserializer.hpp"
#include "duckdb/common/serializer/serializer.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "kernel/duck/errors.h"
#include "kernel/duck/types.h"

namespace headrace::kernel::duck {
namespace {

struct BoundCall final : duckdb::FunctionData {
  explicit BoundCall(const Expr* origin) : origin(origin), expr(*origin) {}

  const Call& call() const { return *expr.As<Call>(); }

  duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<BoundCall>(*this);
  }

  // DuckDB compares the arguments, but does not know their Spark types.
  bool Equals(const FunctionData& data) const override {
    const auto& other = data.Cast<BoundCall>();
    const auto same_type = [](const ExprPtr& a, const ExprPtr& b) { return a->type == b->type; };
    return call().key == other.call().key && expr.type == other.expr.type &&
           std::ranges::equal(expr.args, other.expr.args, same_type);
  }

  const Expr* origin;  // Only for DuckDB's copies of a plan, made by serializing it.
  Expr expr;
  /// That of the query, if it was bound for one.
  std::stop_token stop = StopScope::Current();
};

duckdb::unique_ptr<duckdb::FunctionData> Specialize(duckdb::ScalarFunction& function,
                                                    const Expr* expr) {
  function.SetReturnType(LayoutOf(expr->type));
  function.varargs = duckdb::LogicalType::INVALID;
  function.arguments.clear();
  for (const ExprPtr& arg : expr->args) function.arguments.push_back(LayoutOf(arg->type));
  if (!expr->As<Call>()->deterministic) function.SetVolatile();
  if (expr->As<Call>()->never_fails) function.SetErrorMode(duckdb::FunctionErrors::CANNOT_ERROR);
  return duckdb::make_uniq<BoundCall>(expr);
}

duckdb::unique_ptr<duckdb::FunctionData> Bind(
    duckdb::ClientContext& context, duckdb::ScalarFunction& function,
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
  const duckdb::Value address = duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[0]);
  arguments.erase(arguments.begin());
  const auto* expr = reinterpret_cast<const Expr*>(address.GetPointer());
  const auto is_constant = [](const auto& argument) { return argument->IsFoldable(); };
  if (expr->As<Call>()->per_row && std::ranges::all_of(arguments, is_constant))
    function.SetVolatile();
  return Specialize(function, expr);
}

void Execute(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const auto& bound =
      state.expr.Cast<duckdb::BoundFunctionExpression>().bind_info->Cast<BoundCall>();
  if (arguments.size() == 0) return;
  const bool constant =
      bound.call().deterministic && !bound.call().per_row && arguments.AllConstant();
  const size_t rows = constant ? 1 : arguments.size();
  std::vector<ColumnView> views;
  views.reserve(arguments.ColumnCount());
  for (const ExprPtr& arg : bound.expr.args) {
    views.emplace_back(arguments.data[views.size()], arg->type, rows);
  }
  // DuckDB may hand over a vector that still holds an earlier result.
  if (result.GetVectorType() != duckdb::VectorType::FLAT_VECTOR) {
    result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  }
  duckdb::FlatVector::Validity(result).Reset();
  ColumnWriter out(result, bound.expr.type);
  const StopScope scope(bound.stop);
  FromDuckCall([&] { (*bound.call().body)(views, rows, out); });
  if (constant) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

}  // namespace

duckdb::ScalarFunction CallFunction() {
  duckdb::ScalarFunction function(kCallFunction, {duckdb::LogicalType::POINTER},
                                  duckdb::LogicalType::ANY, Execute, Bind);
  function.varargs = duckdb::LogicalType::ANY;
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetFallible();
  function.SetSerializeCallback([](duckdb::Serializer& serializer,
                                   duckdb::optional_ptr<duckdb::FunctionData> data,
                                   const duckdb::ScalarFunction&) {
    serializer.WriteProperty(100, "expr",
                             reinterpret_cast<uint64_t>(data->Cast<BoundCall>().origin));
  });
  function.SetDeserializeCallback([](duckdb::Deserializer& source, duckdb::ScalarFunction& bound) {
    const auto* expr = reinterpret_cast<const Expr*>(source.ReadProperty<uint64_t>(100, "expr"));
    if (expr->As<Call>()->per_row) bound.SetVolatile();
    return Specialize(bound, expr);
  });
  return function;
}

}  // namespace headrace::kernel::duck
