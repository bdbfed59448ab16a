#include "functions/operators/operands.h"

#include "functions/coercion.h"
#include "functions/implicit_casts.h"

namespace headrace::functions {
namespace {

using enum TypeId;

ExprPtr AsDecimal(const Call& call, const ExprPtr& whole) {
  const auto* literal = whole->As<kernel::Literal>();
  if (!literal || literal->value.is_null() || whole->type.Is(kByte)) {
    return call.Cast(whole, DecimalFor(whole->type));
  }
  const int64_t value = literal->value.integer();
  const int digits = static_cast<int>(fmt::format_int(value).size()) - (value < 0);
  return kernel::MakeLiteral(Int128{value}, DataType::Decimal(digits, 0));
}

DataType TypeForString(const DataType& other, bool comparing, const Settings& settings) {
  if (!settings.ansi && !comparing) return kDouble;
  if (!IsAtomic(other)) return kString;
  if (!settings.ansi) return other.Is(kDecimal) ? kDouble : other;
  const DataType both[] = {kString, other};
  return CommonType(both, settings).value_or(kString);
}

}  // namespace

void PrintInfix(Call& call, Text symbol) {
  call.text = fmt::format("({} {} {})", call.given[0].text, symbol, call.given[1].text);
}

void PromoteOperands(Call& call, bool comparing) {
  for (const size_t side : {0, 1}) {
    if (!call.type(side).Is(kString)) continue;
    const DataType type = TypeForString(call.type(1 - side), comparing, call.settings);
    call.args[side] = call.Cast(call.args[side], type);
  }
  for (const size_t side : {0, 1}) {
    ExprPtr& value = call.args[side];
    const DataType other = call.type(1 - side);
    if (value->type.Is(kVoid)) value = call.Cast(value, other);
    if (value->type.IsIntegral() && other.Is(kDecimal)) value = AsDecimal(call, value);
    if (value->type.Is(kDecimal) && other.IsFloating()) value = call.Cast(value, kDouble);
  }
}

void UnifyOperands(Call& call) {
  if (SameShape(call.type(0), call.type(1))) return;
  const DataType both[] = {call.type(0), call.type(1)};
  const auto common = both[0].IsNumeric() ? CommonTypeWithoutStrings(both, call.settings)
                                          : TightestType(both[0], both[1], call.settings);
  if (!common) throw WrongOperands(call);
  for (ExprPtr& arg : call.args) arg = call.Cast(arg, *common);
}

Error WrongOperands(const Call& call) {
  return call.Mismatch(
      call.type(0) == call.type(1) ? "BINARY_OP_WRONG_TYPE" : "BINARY_OP_DIFF_TYPES",
      fmt::format("the operator does not take {} and {}", call.given[0].expr->type.ToSql(),
                  call.given[1].expr->type.ToSql()));
}

}  // namespace headrace::functions
