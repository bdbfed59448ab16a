#include "functions/binding/constant_arguments.h"

#include "sql/parser.h"
#include "types/schema_json.h"

namespace headrace::functions {

DataType SchemaArgument(Call& call, size_t index) {
  const bool usable = call.type(index).Is(TypeId::kString) && kernel::IsConstant(*call.args[index]);
  const Value schema = usable ? call.Constant(index) : Value();
  if (schema.is_null()) {
    throw Error("INVALID_SCHEMA.NON_STRING_LITERAL", "the schema of `{}` must be a constant string",
                call.name);
  }
  const Text text = Trim(schema.text());
  const bool json = text.starts_with('{') || text.starts_with('"');
  return AsNullable(json ? TypeFromJson(text)
                         : sql::ParseTypeOrSchema(text, call.settings.dialect));
}

Options OptionsArgument(Call& call, size_t index) {
  Options options;
  if (index >= call.args.size()) return options;
  const DataType& type = call.type(index);
  if (!type.Is(TypeId::kMap) || !kernel::IsConstant(*call.args[index])) {
    throw Error("INVALID_OPTIONS.NON_MAP_FUNCTION", "options must be given with map()");
  }
  const Value map = call.Constant(index);
  if (map.is_null() || map.items().empty()) return options;
  if (!type.key().Is(TypeId::kString) || !type.value().Is(TypeId::kString)) {
    throw Error("INVALID_OPTIONS.NON_STRING_TYPE", "options must be strings, not {}", type.ToSql());
  }
  for (const Value& entry : map.items()) {
    const Value::Items& pair = entry.items();
    if (!pair[1].is_null()) options.Set(pair[0].text(), pair[1].text());
  }
  return options;
}

std::string TextArgument(Call& call, size_t index) {
  const Value text = call.Constant(index);
  if (text.is_null())
    throw call.Mismatch("UNEXPECTED_NULL", fmt::format("argument {} is NULL", index + 1));
  return text.text();
}

}  // namespace headrace::functions
