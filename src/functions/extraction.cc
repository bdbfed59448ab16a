#include "functions/extraction.h"

#include "functions/binding/call.h"
#include "kernel/evaluator.h"

namespace headrace::functions {
namespace {

using enum TypeId;

size_t FieldIndex(const Schema& fields, Text name) {
  const std::optional<size_t> index = FindField(fields, name);
  if (!index) {
    throw Error("FIELD_NOT_FOUND", "there is no field `{}` among {}", name,
                Excerpt(JoinText(FieldNames(fields), ", "), 400))
        .Hint(DidYouMean(name, FieldNames(fields)));
  }
  for (const Field& later : std::span(fields).subspan(*index + 1)) {
    if (EqualsIgnoreCase(later.name, name)) {
      throw Error("AMBIGUOUS_REFERENCE_TO_FIELDS", "more than one field is called `{}`", name);
    }
  }
  return *index;
}

bool HasFields(const DataType& type) {
  return type.Is(kStruct) || (type.Is(kArray) && type.element().Is(kStruct));
}

ExprPtr FieldOfEach(const ExprPtr& array, Text name, const Settings& settings) {
  const Schema& fields = array->type.element().fields();
  const size_t index = FieldIndex(fields, name);
  const RowFunction pick = [index](Row& row, List structs) {
    ListWriter out(row.out);
    for (const Cell each : structs) out.Add().Set(each.null() ? each : each.field(index));
  };
  const bool nulls = array->type.contains_null() || fields[index].nullable;
  return kernel::MakeCall({"fields", {std::to_string(index)}}, pick.Body(settings),
                          DataType::Array(fields[index].type, nulls), array->nullable, {array});
}

}  // namespace

ExprPtr ExtractField(ExprPtr value, Text name, const Settings& settings) {
  const DataType& type = value->type;
  if (type.Is(kStruct)) return kernel::MakeGetField(value, FieldIndex(type.fields(), name));
  if (HasFields(type)) return FieldOfEach(value, name, settings);
  return ExtractItem(value, StringLiteral(name), settings);
}

ExprPtr ExtractItem(ExprPtr value, ExprPtr key, const Settings& settings) {
  const DataType& type = value->type;
  if (type.Is(kVoid)) return value;
  if (HasFields(type) && key->type.Is(kString) && kernel::IsConstant(*key)) {
    const Value name = kernel::EvaluateConstant(key);
    if (!name.is_null()) return ExtractField(value, name.text(), settings);
  }
  if (type.Is(kStruct)) {
    throw Error("INVALID_EXTRACT_FIELD_TYPE", "a field's name must be a constant string");
  }
  if (!type.IsNested()) {
    throw Error("INVALID_EXTRACT_BASE_FIELD_TYPE",
                "cannot extract from {}: it is not a struct, an array or a map", type.ToSql());
  }
  return Apply("[]", {value, key}, settings);
}

ExprPtr ExtractPath(ExprPtr value, Text path, const Settings& settings) {
  return Apply("json_path", {std::move(value), StringLiteral(path)}, settings);
}

}  // namespace headrace::functions
