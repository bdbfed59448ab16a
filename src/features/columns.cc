#include "features/columns.h"

#include <algorithm>

#include "base/text.h"
#include "features/fields.h"
#include "functions/cast.h"
#include "functions/registry.h"

namespace headrace::features {
namespace {

/// The type of an array's items, at any depth; any other type as it is.
DataType Innermost(const DataType& type) {
  return type.Is(TypeId::kArray) ? Innermost(type.element()) : type;
}

/// An array with its items as `type`, or a map with its values so.
kernel::ExprPtr EachConformed(const kernel::ExprPtr& whole, const DataType& type) {
  const bool is_map = whole->type.Is(TypeId::kMap);
  const auto bind = [&](std::span<const kernel::ExprPtr> parameters) {
    return functions::Named{Conformed(parameters[is_map ? 1 : 0], type)};
  };
  return functions::BindCall({is_map ? "transform_values" : "transform",
                              {{whole}, {.lambda = functions::Lambda{is_map ? 2U : 1U, bind}}}},
                             {})
      .expr;
}

}  // namespace

std::optional<DataType> TypeAt(DataType type, std::span<const std::string> path) {
  for (const std::string& name : path) {
    const auto at = type.Is(TypeId::kStruct) ? FindField(type.fields(), name) : std::nullopt;
    if (!at) return std::nullopt;
    type = DataType(type.fields()[*at].type);
  }
  return type;
}

bool IsWithin(const sql::Name& path, const std::vector<sql::Name>& others) {
  return std::ranges::any_of(others, [&](const sql::Name& other) {
    return other.size() <= path.size() &&
           std::equal(other.begin(), other.end(), path.begin(), EqualsIgnoreCase);
  });
}

bool HasField(DataType type, const sql::Name& path) {
  for (const std::string& name : path) {
    type = Innermost(type);
    if (!type.Is(TypeId::kStruct)) {
      throw Error(kInvalid, "{} leads into a {}, which has no fields", sql::FormatName(path),
                  Excerpt(type.ToSql()))
          .Hint("name the whole column");
    }
    const auto at = FindField(type.fields(), name);
    if (!at) return false;
    type = DataType(type.fields()[*at].type);
  }
  return true;
}

bool HasAllFields(const DataType& type, const DataType& wanted) {
  const DataType has = Innermost(type), wants = Innermost(wanted);
  if (!has.Is(TypeId::kStruct) || !wants.Is(TypeId::kStruct)) return true;
  return std::ranges::all_of(wants.fields(), [&](const Field& field) {
    const auto at = FindField(has.fields(), field.name);
    return at && HasAllFields(has.fields()[*at].type, field.type);
  });
}

bool IsHollow(const DataType& type) {
  const DataType inner = Innermost(type);
  return inner.Is(TypeId::kStruct) && inner.fields().empty();
}

DataType Without(const DataType& type, const sql::Name& path,
                 const std::vector<sql::Name>& excluded) {
  if (!Innermost(type).Is(TypeId::kStruct)) return type;
  if (type.Is(TypeId::kArray)) return DataType::Array(Without(type.element(), path, excluded));
  Schema kept;
  for (Field field : type.fields()) {
    sql::Name inner = path;
    inner.push_back(field.name);
    field.type = Without(field.type, inner, excluded);
    if (!IsHollow(field.type) && !IsWithin(inner, excluded)) kept.push_back(std::move(field));
  }
  return DataType::Struct(std::move(kept));
}

kernel::ExprPtr NullIf(const kernel::ExprPtr& condition, const kernel::ExprPtr& value) {
  return MakeExpr(kernel::Op::kCase, value->type, true,
                  {condition, kernel::MakeLiteral({}, value->type), value});
}

kernel::ExprPtr Conformed(const kernel::ExprPtr& given, const DataType& type) {
  kernel::ExprPtr value = given;
  if (value->type != type && (type.Is(TypeId::kArray) || type.Is(TypeId::kMap)) &&
      value->type.Is(type.id())) {
    const DataType& inner = type.Is(TypeId::kMap) ? type.value() : type.element();
    if (inner.IsNested()) value = EachConformed(value, inner);
  }
  if (value->type == type) return value;
  if (!type.Is(TypeId::kStruct) || !value->type.Is(TypeId::kStruct))
    return functions::Cast(value, type, functions::CastMode::kStoreAssignment, {});
  std::vector<kernel::ExprPtr> fields;
  for (const Field& field : type.fields()) {
    const auto at = FindField(value->type.fields(), field.name);
    fields.push_back(at ? Conformed(MakeGetField(value, *at), field.type)
                        : kernel::MakeLiteral({}, field.type));
  }
  return NullIf(MakeTest(kernel::Op::kIsNull, {value}),
                MakeExpr(kernel::Op::kMakeStruct, type, false, std::move(fields)));
}

}  // namespace headrace::features
