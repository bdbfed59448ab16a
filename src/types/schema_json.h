#pragma once

#include <string>
#include <string_view>

#include "types/data_type.h"

// Types in the JSON form that Spark and Delta use.
namespace headrace {

std::string TypeToJson(const DataType& type);
/// Throws INVALID_JSON_DATA_TYPE.
DataType TypeFromJson(std::string_view text);

inline std::string SchemaToJson(const Schema& schema) {
  return TypeToJson(DataType::Struct(schema));
}
inline Schema SchemaFromJson(std::string_view text) { return TypeFromJson(text).fields(); }

}  // namespace headrace
