#include <algorithm>

#include "functions/binding/aggregate_nodes.h"
#include "functions/binding/function.h"
#include "functions/coercion.h"
#include "types/decimal.h"
#include "types/variant.h"

namespace headrace::functions {
namespace {

using enum TypeId;

/// The fields of an object are sorted by name.
DataType Merge(const DataType& a, const DataType& b) {
  if (a.Is(kArray) && b.Is(kArray)) return DataType::Array(Merge(a.element(), b.element()));
  if (!a.Is(kStruct) || !b.Is(kStruct)) {
    const DataType both[] = {a, b};
    return CommonTypeWithoutStrings(both, {}).value_or(kVariant);
  }
  Schema fields = a.fields();
  for (const Field& field : b.fields()) {
    const auto at = std::ranges::lower_bound(fields, field.name, {}, &Field::name);
    if (at != fields.end() && at->name == field.name) {
      at->type = Merge(at->type, field.type);
    } else {
      fields.insert(at, field);
    }
  }
  return DataType::Struct(std::move(fields));
}

DataType NarrowestDecimal(Int128 digits, int scale) {
  for (; scale > 0 && digits % 10 == 0; --scale) digits /= 10;
  int precision = std::max(scale, 1);
  while (precision < kDecimalPrecisionMax && !FitsPrecision(digits, precision)) ++precision;
  return DataType::Decimal(precision, scale);
}

DataType TypeOf(const VariantView& value) {
  if (value.kind() == kDecimal)
    return NarrowestDecimal(value.scalar().unscaled(), value.scalar_type().scale());
  if (value.kind() == kArray) {
    DataType element;
    for (size_t i = 0; i < value.size(); ++i) element = Merge(element, TypeOf(value.at(i)));
    return DataType::Array(element);
  }
  if (value.kind() != kStruct) return value.kind();
  Schema fields;
  for (size_t i = 0; i < value.size(); ++i)
    fields.push_back({std::string(value.name(i)), TypeOf(value.at(i))});
  return DataType::Struct(std::move(fields));
}

std::string Print(const DataType& type) {
  if (type.Is(kArray)) return "ARRAY<" + Print(type.element()) + ">";
  if (!type.Is(kStruct)) return type.ToSql();
  std::vector<std::string> members;
  for (const Field& field : type.fields())
    members.push_back(QuoteName(field.name) + ": " + Print(field.type));
  return "OBJECT<" + JoinText(members, ", ") + ">";
}

ExprPtr OfGroup(Call& call) {
  return call.Map(kString, {AllOf(call, call.args[0])}, [](std::optional<List> values) {
    DataType merged;
    for (size_t i = 0; values && i < values->size(); ++i) {
      if (const Cell value = (*values)[i]; !value.null())
        merged = Merge(merged, TypeOf(VariantView(value.text())));
    }
    return Print(merged);
  });
}

constexpr Function kOfOne[] = {
    {"schema_of_variant(v VARIANT) -> STRING?", "The variant's schema.",
     [](Text variant) { return Print(TypeOf(VariantView(variant))); }},
};

constexpr Function kOfMany[] = {
    {"schema_of_variant_agg(v VARIANT)", "The schema that covers all the variants.", OfGroup},
};

}  // namespace

extern constexpr FunctionGroup kVariantSchema = {"Variants", kOfOne};
extern constexpr FunctionGroup kVariantSchemas = {"Aggregates", kOfMany, FunctionKind::kAggregate};

}  // namespace headrace::functions
