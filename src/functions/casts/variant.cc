#include "functions/casts/variant.h"

#include "functions/cast.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/variant_builder.h"

namespace headrace::functions {
namespace {

using enum TypeId;

void Add(Cell value, VariantBuilder& out) {
  const DataType& type = value.type();
  if (!value.null() && type.Is(kVariant)) return out.AddCopy(VariantView(value.text()));
  if (value.null() || !type.IsNested())
    return out.AddScalar(value.column->GetValue(value.row), type);
  std::vector<VariantBuilder::Item> items;
  const auto add = [&](std::string_view name, Cell item) {
    items.push_back({std::string(name), out.position()});
    Add(item, out);
  };
  if (type.Is(kStruct)) {
    for (const Field& field : type.fields()) add(field.name, value.field(items.size()));
  } else {
    for (const Cell item : value.list()) {
      type.Is(kMap) ? add(item.text(), value.list().value(items.size())) : add("", item);
    }
  }
  if (type.Is(kArray)) return out.CloseArray(items);
  if (!out.CloseObject(items)) throw Error("VARIANT_DUPLICATE_KEY", "an object has a name twice");
}

bool FromScalar(const VariantView& view, Slot out, const CastRules& rules) {
  const DataType from = view.scalar_type();
  if (!CanCast(from, out.type(), CastMode::kTry, {})) return false;
  const Value value = view.scalar();
  Scalar scalar;
  if (from.Is(kString) || from.Is(kBinary)) {
    scalar.text = value.text();
  } else if (from.IsFloating()) {
    scalar.real = value.real();
  } else {
    scalar.whole = from.Is(kDecimal)   ? value.unscaled()
                   : from.Is(kBoolean) ? value.boolean()
                                       : value.integer();
  }
  const bool too_late =
      out.type().Is(kTimestamp) && (from.Is(kLong) || from.Is(kDecimal)) &&
      std::abs(DecimalToDouble(scalar.whole, from.scale())) * kMicrosPerSecond >= 0x1p63;
  return !too_late && CastScalar(scalar, from, out, {.zone = rules.zone});
}

void FromContainer(const VariantView& value, Slot out, const CastRules& rules) {
  if (out.type().Is(kStruct)) {
    for (size_t i = 0; i < out.type().fields().size(); ++i) {
      const auto member = value.Find(out.type().fields()[i].name);
      member ? CastFromVariant(*member, out.field(i), rules) : out.field(i).SetNull();
    }
    return;
  }
  ListWriter writer(out);
  for (size_t i = 0; i < value.size(); ++i) {
    const Slot added = writer.Add();
    if (out.type().Is(kMap)) added.Set(value.name(i));
    CastFromVariant(value.at(i), out.type().Is(kMap) ? writer.value(i) : added, rules);
  }
}

}  // namespace

void CastFromVariant(const VariantView& value, Slot out, const CastRules& rules) {
  const DataType& to = out.type();
  const TypeId kind = value.kind();
  if (to.Is(kVariant)) {
    VariantBuilder copy;
    copy.AddCopy(value);
    return out.Set(copy.Finish());
  }
  if (kind == kVoid) return out.SetNull();
  if (kind == (to.Is(kMap) ? kStruct : to.id()) && to.IsNested())
    return FromContainer(value, out, rules);
  const bool as_json = to.Is(kString) && (kind == kDecimal || kind >= kArray);
  if (!as_json && kind < kArray && FromScalar(value, out, rules)) return;
  if (!as_json && !rules.throws) return out.SetNull();
  std::string json;
  AppendVariantJson(value, rules.zone, json);
  if (as_json) return out.Set(json);
  throw Error("INVALID_VARIANT_CAST", "the variant {} cannot be cast to {}", Excerpt(json),
              to.ToSql())
      .Hint("use try_variant_get to get NULL instead");
}

std::string ToVariant(Cell value) {
  VariantBuilder builder;
  Add(value, builder);
  return builder.Finish();
}

}  // namespace headrace::functions
