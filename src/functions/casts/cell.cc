#include "functions/casts/cell.h"

#include <cmath>

#include "functions/implicit_casts.h"

#include "functions/casts/variant.h"
#include "types/interval_text.h"

namespace headrace::functions {
namespace {

using enum TypeId;

void CastChild(Cell value, Slot out, const Field& field, const CastRules& rules) {
  if (!field.nullable && value.null()) {
    throw Error("NOT_NULL_ASSERT_VIOLATION", "`{}` may not be NULL", field.name);
  }
  CastCell(value, out, rules);
}

void CastNested(Cell value, Slot out, const CastRules& rules) {
  const Schema& fields = out.type().fields();
  if (out.type().Is(kStruct)) {
    for (size_t i = 0; i < fields.size(); ++i) {
      CastChild(value.field(i), out.field(i), fields[i], rules);
    }
    return;
  }
  const List list = value.list();
  ListWriter writer(out);
  for (size_t i = 0; i < list.size(); ++i) {
    CastChild(list[i], writer.Add(), fields[0], rules);
    if (out.type().Is(kMap)) CastChild(list.value(i), writer.value(i), fields[1], rules);
  }
}

bool FailureThrows(const Scalar& value, const DataType& from, const DataType& to,
                   const CastRules& rules) {
  if (to.Is(kCalendarInterval) || (to.Is(kDecimal) && !std::isfinite(value.real))) return false;
  return rules.throws || (!rules.checked && (IsAnsiInterval(from) || IsAnsiInterval(to) ||
                                             (from.Is(kDate) && IsDatetime(to))));
}

}  // namespace

void CastCell(Cell value, Slot out, const CastRules& rules) {
  const DataType& from = value.type();
  const DataType& to = out.type();
  if (value.null()) return out.SetNull();
  if (from.id() >= kCalendarInterval || to.Is(kVariant)) {
    if (from.id() == to.id())
      return from.IsNested() ? CastNested(value, out, rules) : out.Set(value);
    if (from.Is(kVariant)) return CastFromVariant(VariantView(value.text()), out, rules);
    if (to.Is(kVariant)) return out.Set(ToVariant(value));
    std::string text;
    AppendCellText(value, rules, text);
    return out.Set(text);
  }
  const Scalar scalar = Scalar::Of(value);
  if (CastScalar(scalar, from, out, rules)) return;
  if (FailureThrows(scalar, from, to, rules)) throw CastFailure(scalar, from, to, rules);
  out.SetNull();
}

void AppendCellText(Cell value, const CastRules& rules, std::string& out) {
  const DataType& type = value.type();
  if (value.null()) {
    out += "null";
  } else if (type.Is(kCalendarInterval)) {
    out += FormatIntervalUnits(value.interval());
  } else if (type.Is(kVariant)) {
    AppendVariantJson(VariantView(value.text()), rules.zone, out);
  } else if (!type.IsNested()) {
    out += ScalarText(Scalar::Of(value), type, rules);
  } else {
    out += type.Is(kArray) ? '[' : '{';
    const size_t count = type.Is(kStruct) ? type.fields().size() : value.list().size();
    for (size_t i = 0; i < count; ++i) {
      if (i > 0) out += ", ";
      AppendCellText(type.Is(kStruct) ? value.field(i) : value.list()[i], rules, out);
      if (type.Is(kMap)) AppendCellText(value.list().value(i), rules, out += " -> ");
    }
    out += type.Is(kArray) ? ']' : '}';
  }
}

}  // namespace headrace::functions
