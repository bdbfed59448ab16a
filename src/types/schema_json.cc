#include "types/schema_json.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "types/user_defined.h"

namespace headrace {
namespace {

using Json = nlohmann::ordered_json;
constexpr int kDepthMax = 200;

std::string LeafName(const DataType& type) {
  switch (type.id()) {
    case TypeId::kByte:
      return "byte";
    case TypeId::kShort:
      return "short";
    case TypeId::kInt:
      return "integer";
    case TypeId::kLong:
      return "long";
    default:
      return type.ToString();
  }
}

DataType Read(const Json& json, int depth);

/// Whether a type is user-defined, or is a collection of such.
bool IsUserDefined(const Json& type) {
  if (!type.is_object()) return false;
  return type.at("type") == "udt" ||
         std::ranges::any_of(
             std::array{"elementType", "keyType", "valueType"},
             [&](const char* key) { return type.contains(key) && IsUserDefined(type.at(key)); });
}

Json Write(const DataType& type) {
  switch (type.id()) {
    case TypeId::kArray:
      return {{"type", "array"},
              {"elementType", Write(type.element())},
              {"containsNull", type.contains_null()}};
    case TypeId::kMap:
      return {{"type", "map"},
              {"keyType", Write(type.key())},
              {"valueType", Write(type.value())},
              {"valueContainsNull", type.contains_null()}};
    case TypeId::kStruct: {
      Json fields = Json::array();
      for (const Field& field : type.fields()) {
        Json metadata = Json::object();
        for (const auto& [key, value] : field.metadata) metadata[key] = Json::parse(value);
        Json written = Write(field.type);
        if (metadata.contains(kUserDefinedTypeKey) &&
            Read(metadata[kUserDefinedTypeKey], 0).ToString() == field.type.ToString())
          written = metadata[kUserDefinedTypeKey];
        metadata.erase(kUserDefinedTypeKey);
        fields.push_back({{"name", field.name},
                          {"type", std::move(written)},
                          {"nullable", field.nullable},
                          {"metadata", std::move(metadata)}});
      }
      return {{"type", "struct"}, {"fields", std::move(fields)}};
    }
    default:
      return LeafName(type);
  }
}

std::map<std::string, DataType> NamedTypes() {
  std::map<std::string, DataType> types;
  const auto add = [&](const DataType& type) { types.emplace(LeafName(type), type); };
  for (int id = 0; id <= static_cast<int>(TypeId::kTimestampNtz); ++id) {
    if (static_cast<TypeId>(id) != TypeId::kDecimal) add(static_cast<TypeId>(id));
  }
  add(TypeId::kCalendarInterval);
  add(TypeId::kVariant);
  for (int start = 0; start < 6; ++start) {
    for (int end = start; end < (start < 2 ? 2 : 6); ++end) {
      add(DataType::Interval(static_cast<IntervalField>(start), static_cast<IntervalField>(end)));
    }
  }
  return types;
}

DataType ReadLeaf(const std::string& name) {
  static const std::map<std::string, DataType> types = NamedTypes();
  if (const auto found = types.find(name); found != types.end()) return found->second;
  int precision = 0, scale = 0;
  if (std::sscanf(name.c_str(), "decimal(%2d ,%2d)", &precision, &scale) == 2 && precision >= 1 &&
      precision <= kDecimalPrecisionMax && scale >= 0 && scale <= precision) {
    return DataType::Decimal(precision, scale);
  }
  throw Error("INVALID_JSON_DATA_TYPE", "unknown type '{}'", name);
}

DataType Read(const Json& json, int depth) {
  if (depth > kDepthMax) {
    throw Error("INVALID_JSON_DATA_TYPE", "a type is nested more than {} deep", kDepthMax);
  }
  if (json.is_string()) return ReadLeaf(json);
  const auto child = [&](const Json& parent, const char* key) {
    return Read(parent.at(key), depth + 1);
  };
  const std::string kind = json.at("type");
  if (kind == "array") {
    return DataType::Array(child(json, "elementType"), json.value("containsNull", true));
  }
  if (kind == "map") {
    return DataType::Map(child(json, "keyType"), child(json, "valueType"),
                         json.value("valueContainsNull", true));
  }
  if (kind == "udt") return child(json, "sqlType");
  if (kind != "struct") throw Error("INVALID_JSON_DATA_TYPE", "unknown type '{}'", kind);
  Schema fields;
  for (const Json& entry : json.at("fields")) {
    Field field{entry.at("name"), child(entry, "type"), entry.value("nullable", true)};
    const Json metadata = entry.value("metadata", Json::object());
    for (const auto& [key, value] : metadata.items()) field.metadata[key] = value.dump();
    for (const Json& collation : metadata.value("__COLLATIONS", Json::object())) {
      const std::string name = collation;
      if (!Upper(name).ends_with(".UTF8_BINARY"))
        throw Unsupported(fmt::format("the collation {} of `{}`", name, field.name));
    }
    if (IsUserDefined(entry.at("type")))
      field.metadata[kUserDefinedTypeKey] = entry.at("type").dump();
    fields.push_back(std::move(field));
  }
  return DataType::Struct(std::move(fields));
}

}  // namespace

std::string TypeToJson(const DataType& type) { return Write(type).dump(); }

DataType TypeFromJson(std::string_view text) {
  try {
    return Read(Json::parse(text), 0);
  } catch (const Json::exception& error) {
    throw Error("INVALID_JSON_DATA_TYPE", "{}", error.what());
  }
}

}  // namespace headrace
