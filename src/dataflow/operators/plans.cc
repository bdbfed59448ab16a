#include "dataflow/operators/plans.h"

#include <algorithm>
#include <cmath>

#include "plan/draft.h"

namespace headrace::dataflow {
namespace {

using kernel::Expr;
using kernel::ExprPtr;

bool HoldsFloats(const DataType& type) {
  return type.IsFloating() ||
         std::ranges::any_of(type.fields(), [](const Field& f) { return HoldsFloats(f.type); });
}

Value Canonical(const Value& value, const DataType& type) {
  if (value.is_null() || !HoldsFloats(type)) return value;
  if (type.IsFloating()) return std::isnan(value.real()) ? double{NAN} : value.real() + 0.0;
  Value::Items items;
  for (const Value& item : value.items()) {
    items.push_back(Canonical(item, type.Is(TypeId::kStruct)  ? type.fields()[items.size()].type
                                    : type.Is(TypeId::kArray) ? type.element()
                                                              : DataType::Struct(type.fields())));
  }
  return items;
}

}  // namespace

void AddRefs(const Expr& expr, ColumnIds& ids) {
  plan::ForEachReference(expr, [&](kernel::ColumnId id) { ids.insert(id); });
}

std::vector<kernel::Column> Among(std::span<const kernel::Column> columns, const ColumnIds& ids) {
  std::vector<kernel::Column> kept;
  std::ranges::copy_if(columns, std::back_inserter(kept),
                       [&](const kernel::Column& column) { return ids.contains(column.id); });
  return kept;
}

ExprPtr Conjunction(std::vector<ExprPtr> conditions) {
  return conditions.empty() ? kernel::MakeLiteral(true, TypeId::kBoolean)
                            : AllOf(std::move(conditions));
}

bool IsRandom(const ExprPtr& expr) { return plan::DependsOnChance(*expr); }

bool IsRowWise(const ExprPtr& expr) {
  return !Contains(
      *expr, [](const Expr& e) { return e.As<kernel::Subquery>() || e.As<kernel::Window>(); });
}

ExprPtr AsKey(ExprPtr value) {
  if (!HoldsFloats(value->type)) return value;
  const auto body = [](std::span<const kernel::ColumnView> args, size_t rows,
                       kernel::ColumnWriter& out) {
    for (size_t row = 0; row < rows; ++row)
      out.SetValue(row, Canonical(args[0].GetValue(row), out.type()));
  };
  return kernel::MakeCall({"canonical"}, body, value->type, value->nullable, {value});
}

}  // namespace headrace::dataflow
