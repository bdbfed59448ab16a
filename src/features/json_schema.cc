#include "features/json_schema.h"

#include "base/text.h"

namespace headrace::features {
namespace {

constexpr int kDepthMax = 100;
constexpr int kFieldsMax = 20'480;

class Reader {
 public:
  explicit Reader(const Json& root) : root_(root) {}

  DataType TypeOf(const Fields& node, int depth) {
    if (depth > kDepthMax) throw node.Invalid("refers to itself, or is nested more than 100 deep");
    if (++count_ > kFieldsMax) throw node.Invalid("makes the schema larger than 20,480 fields");
    if (node["$ref"]) return TypeOf(Target(node["$ref"]), depth + 1);
    for (const char* choice : {"anyOf", "oneOf", "allOf"}) {
      std::vector<Fields> branches = node[choice].Items();
      std::erase_if(branches, [](const Fields& branch) { return branch["type"].json() == "null"; });
      if (branches.size() > 1 && !node["type"]) throw node[choice].Invalid("has several types");
      if (branches.size() == 1 && !node["type"]) return TypeOf(branches[0], depth + 1);
    }
    const std::string kind = KindOf(node);
    if (kind == "object") return ObjectOf(node, depth);
    if (kind == "array") return DataType::Array(TypeOf(node["items"], depth + 1));
    if (kind == "number") return TypeId::kDouble;
    if (kind == "integer") return TypeId::kLong;
    if (kind == "boolean") return TypeId::kBoolean;
    if (kind != "string")
      throw node["type"].Invalid(fmt::format("is '{}', which is no type", kind));
    const Json format = node["format"].json();
    return format == "date-time" ? TypeId::kTimestamp
           : format == "date"    ? TypeId::kDate
                                 : TypeId::kString;
  }

 private:
  static std::string KindOf(const Fields& node) {
    const Fields type = node["type"];
    if (!type && node["properties"]) return "object";
    if (!type && node["enum"] && node["enum"].Items().at(0).json().is_string()) return "string";
    if (!type.json().is_array()) return type.Text();
    std::vector<std::string> kinds = type.Texts();
    std::erase(kinds, "null");
    if (kinds.size() != 1) throw type.Invalid("must name one type beside null");
    return kinds[0];
  }

  DataType ObjectOf(const Fields& node, int depth) {
    const Fields properties = node["properties"], others = node["additionalProperties"];
    if (properties.json().empty()) {
      const bool is_typed = others.json().is_object() && !others.json().empty();
      return DataType::Map(TypeId::kString, is_typed ? TypeOf(others, depth + 1) : TypeId::kString);
    }
    Schema fields;
    for (const std::string& name : node["propertyOrder"].Texts())
      fields.push_back({name, TypeOf(properties[name], depth + 1)});
    return DataType::Struct(std::move(fields));
  }

  Fields Target(const Fields& reference) const {
    const std::string text = reference.Text();
    try {
      if (text.starts_with('#')) return Fields(root_.at(Json::json_pointer(text.substr(1))), text);
    } catch (const Json::exception&) {
      throw reference.Invalid(fmt::format("is '{}', which the schema does not define", text));
    }
    throw reference.Invalid("must point into the same schema");
  }

  const Json& root_;
  int count_ = 0;
};

/// `json` with its objects sorted, as Json keeps them, and the order of properties noted beside.
Json WithOrder(const nlohmann::ordered_json& json) {
  if (!json.is_structured()) return Json::parse(json.dump());
  Json copy = json.is_array() ? Json::array() : Json::object();
  for (const auto& [key, value] : json.items()) {
    json.is_array() ? copy.push_back(WithOrder(value)) : void(copy[key] = WithOrder(value));
    if (key != "properties" || !value.is_object()) continue;
    for (const auto& [name, property] : value.items()) copy["propertyOrder"].push_back(name);
  }
  return copy;
}

}  // namespace

DataType TypeOfJsonSchema(const std::string& text) {
  ParseJson(text, "the schema");
  const Json root = WithOrder(nlohmann::ordered_json::parse(text));
  return Reader(root).TypeOf(Fields(root, "#"), 0);
}

}  // namespace headrace::features
