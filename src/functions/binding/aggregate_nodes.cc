#include "functions/binding/aggregate_nodes.h"

namespace headrace::functions {

ExprPtr Aggregate(const Call& call, Text name, const DataType& type, const Exprs& args) {
  return kernel::MakeExpr(kernel::Aggregate{std::string(name), call.distinct()}, type,
                          !name.starts_with("count"), args);
}

ExprPtr CountOf(const Call& call, const ExprPtr& value) {
  return Aggregate(call, "count", TypeId::kLong, {value});
}

ExprPtr AllOf(const Call& call, const ExprPtr& value) {
  return Aggregate(call, "list", DataType::Array(value->type), {value});
}

}  // namespace headrace::functions
