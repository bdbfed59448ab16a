#include "formats/avro/schema.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "formats/bytes/text_blocks.h"
#include "formats/bytes/wire.h"
#include "formats/inferred_types.h"
#include "types/number_text.h"
#include "types/schema_json.h"
#include "types/utf8.h"

namespace headrace::formats::avro {
namespace {

using Json = nlohmann::json;

constexpr std::array<std::string_view, 14> kKindNames = {
    "null",   "boolean", "int", "long",  "float",  "double", "bytes",
    "string", "array",   "map", "union", "record", "enum",   "fixed"};

Error Invalid(std::string_view problem) {
  return Error(kInvalidSchema, "the Avro schema is not valid: {}", problem);
}

Json ParseJson(std::string_view text) {
  const auto within_depth = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 4 * kInferredDepthMax) throw Invalid("it is nested too deeply");
    return true;
  };
  return Json::parse(text, within_depth, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

/// Writes a default as a datum. False if it is no value of the type.
class DefaultWriter {
 public:
  bool Write(const Node& node, const Json& value, int depth = 0) {
    if (++steps_ > 1'000'000 || depth > kInferredDepthMax) throw Invalid("a default is too large");
    switch (node.kind) {
      case Kind::kNull:
        return value.is_null();
      case Kind::kBoolean:
        return value.is_boolean() && Number(value.get<bool>() ? -1 : 0);
      case Kind::kInt:
      case Kind::kLong:
        return value.is_number_integer() && Number(value.get<int64_t>());
      case Kind::kFloat:
      case Kind::kDouble:
        return Real(node, value);
      case Kind::kString:
        return value.is_string() && Sized(value.get<std::string>());
      case Kind::kBytes:
        return value.is_string() && Sized(Latin1(value));
      case Kind::kFixed:
        if (!value.is_string() || Latin1(value).size() != node.size) return false;
        out += Latin1(value);
        return true;
      case Kind::kEnum: {
        const auto found =
            std::ranges::find(node.symbols, value.is_string() ? value.get<std::string>() : "");
        return found != node.symbols.end() && Number(found - node.symbols.begin());
      }
      case Kind::kUnion:
        for (size_t i = 0, size = out.size(); i < node.members.size(); ++i, out.resize(size)) {
          if (Number(static_cast<int64_t>(i)) && Write(*node.members[i], value, depth)) return true;
        }
        return false;
      case Kind::kRecord:
        return value.is_object() && Record(node, value, depth + 1);
      default:
        return (node.kind == Kind::kMap ? value.is_object() : value.is_array()) &&
               Items(node, value, depth + 1);
    }
  }

  std::string out;

 private:
  static std::string Latin1(const Json& value) {
    const auto text = icu::UnicodeString::fromUTF8(value.get<std::string>());
    std::string bytes;
    for (int i = 0; i < text.length(); ++i) bytes += static_cast<char>(text[i]);
    return bytes;
  }
  bool Number(int64_t value) { return AppendVarint(ToZigzag(value), out), true; }
  bool Sized(const std::string& bytes) { return Number(std::ssize(bytes)), out += bytes, true; }

  bool Real(const Node& node, const Json& value) {
    std::optional<double> real;
    if (value.is_number()) real = value.get<double>();
    if (value.is_string()) real = ParseDouble(value.get<std::string>());
    if (!real) return false;
    node.kind == Kind::kFloat ? AppendFixed(static_cast<float>(*real), out)
                              : AppendFixed(*real, out);
    return true;
  }

  bool Record(const Node& node, const Json& value, int depth) {
    return std::ranges::all_of(node.fields, [&](const RecordField& field) {
      if (value.contains(field.name)) return Write(*field.type, value[field.name], depth);
      CheckRecordSize(out.append(field.fallback.value_or("")).size());
      return field.fallback.has_value();
    });
  }

  bool Items(const Node& node, const Json& value, int depth) {
    if (!value.empty()) Number(static_cast<int64_t>(value.size()));
    for (const auto& item : value.items()) {
      if (node.kind == Kind::kMap) Sized(item.key());
      if (!Write(*node.members[0], item.value(), depth)) return false;
    }
    return Number(0);
  }

  int steps_ = 0;
};

/// A logical type that does not go with its node is ignored, as the specification asks.
void SetLogicalType(const Json& json, Node& node) {
  const auto text = [&](const char* key) {
    return json.contains(key) && json[key].is_string() ? json[key].get<std::string>() : "";
  };
  const auto number = [&](const char* key) {
    return json.contains(key) && json[key].is_number_integer() ? json[key].get<int64_t>() : 0;
  };
  const std::string logical = text("logicalType");
  const std::string spark_type = text("spark.sql.catalyst.type");
  if (node.kind == Kind::kInt && logical == "date") node.type = TypeId::kDate;
  if (node.kind == Kind::kLong &&
      (logical.ends_with("timestamp-millis") || logical.ends_with("timestamp-micros"))) {
    node.type = logical.starts_with("local-") ? TypeId::kTimestampNtz : TypeId::kTimestamp;
    node.in_millis = logical.ends_with("millis");
  }
  if ((node.kind == Kind::kInt || node.kind == Kind::kLong) &&
      spark_type.starts_with("interval ")) {
    const DataType type = TypeFromJson(Json(spark_type).dump());
    if (type.Is(node.kind == Kind::kInt ? TypeId::kYearMonthInterval : TypeId::kDayTimeInterval))
      node.type = type;
  }
  const int64_t precision = number("precision");
  const int64_t scale = number("scale");
  const bool holds = node.kind == Kind::kBytes ||
                     (node.kind == Kind::kFixed &&
                      static_cast<double>(precision) <= (8.0 * node.size - 1) * std::log10(2.0));
  if (logical != "decimal" || !holds || precision < 1 || scale < 0 || scale > precision) return;
  if (precision > kDecimalPrecisionMax) {
    throw Error("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "an Avro decimal has {} digits, over {}",
                precision, kDecimalPrecisionMax);
  }
  node.type = DataType::Decimal(static_cast<int>(precision), static_cast<int>(scale));
}

class Parser {
 public:
  explicit Parser(std::deque<Node>& nodes) : nodes_(nodes) {}

  const Node& Parse(const Json& json, const std::string& space) {
    if (json.is_array()) return Union(json, space);
    const Json& type = json.is_object() ? json.at("type") : json;
    if (!type.is_string() && json.is_object()) return Parse(type, space);
    const auto name = type.get<std::string>();
    const auto kind = static_cast<Kind>(
        std::ranges::find(kKindNames, name == "error" ? "record" : name) - kKindNames.begin());
    if (kind > Kind::kFixed || kind == Kind::kUnion || (kind > Kind::kString && !json.is_object()))
      return Named(name, space);
    Node& node = Add(kind);
    if (node.IsNamed()) Define(json, space, node);
    if (kind == Kind::kArray) node.members = {&Parse(json.at("items"), space)};
    if (kind == Kind::kMap) node.members = {&Parse(json.at("values"), space)};
    if (kind == Kind::kRecord) Fields(json.at("fields"), node);
    if (kind == Kind::kEnum) {
      json.at("symbols").get_to(node.symbols);
      if (json.contains("default")) node.default_symbol = json["default"].get<std::string>();
    }
    if (kind == Kind::kFixed) {
      if (!json.at("size").is_number_unsigned()) throw Invalid(node.name + " has no size");
      node.size = json["size"];
      node.is_empty = node.size == 0;
    }
    if (json.is_object()) SetLogicalType(json, node);
    return node;
  }

 private:
  static std::string FullName(const std::string& name, const std::string& space) {
    return space.empty() || name.find('.') != name.npos ? name : space + "." + name;
  }
  static std::string SpaceOf(const Node& node) {
    const size_t dot = node.name.rfind('.');
    return dot == std::string::npos ? "" : node.name.substr(0, dot);
  }
  static std::vector<std::string> AliasesOf(const Json& json) {
    return json.value("aliases", std::vector<std::string>());
  }

  Node& Add(Kind kind) {
    using enum TypeId;
    constexpr std::array kTypes = {kVoid,   kBoolean, kInt, kLong,   kFloat,  kDouble, kBinary,
                                   kString, kArray,   kMap, kStruct, kStruct, kString, kBinary};
    return nodes_.emplace_back(Node{
        .kind = kind, .type = kTypes[static_cast<int>(kind)], .is_empty = kind == Kind::kNull});
  }

  const Node& Named(const std::string& name, const std::string& space) const {
    for (const std::string& full : {FullName(name, space), name}) {
      if (const auto found = named_.find(full); found != named_.end()) return *found->second;
    }
    throw Invalid(fmt::format("there is no type '{}'", Excerpt(name)));
  }

  void Define(const Json& json, const std::string& space, Node& node) {
    const bool has_space = json.contains("namespace") && json["namespace"].is_string();
    node.name = FullName(json.at("name"), has_space ? json["namespace"].get<std::string>() : space);
    for (const auto& alias : AliasesOf(json))
      node.aliases.push_back(FullName(alias, SpaceOf(node)));
    named_[node.name] = &node;
  }

  const Node& Union(const Json& json, const std::string& space) {
    Node& node = Add(Kind::kUnion);
    std::set<std::pair<Kind, std::string>> seen;
    for (const Json& branch : json) {
      const Node& member = *node.members.emplace_back(&Parse(branch, space));
      if (member.kind == Kind::kUnion) throw Invalid("a union holds a union");
      if (!seen.emplace(member.kind, member.name).second) {
        throw Invalid(fmt::format("a union holds {} twice", NameOf(member.kind)));
      }
    }
    return node;
  }

  void Fields(const Json& json, Node& record) {
    if (!json.is_array()) throw Invalid(record.name + " has no list of fields");
    std::set<std::string> names;
    std::vector<RecordField> fields;
    for (const Json& entry : json) {
      RecordField field{entry.at("name"), AliasesOf(entry),
                        &Parse(entry.at("type"), SpaceOf(record))};
      if (!names.insert(field.name).second) {
        throw Invalid(fmt::format("{} has the field `{}` twice", record.name, field.name));
      }
      defaults_.out.clear();
      if (entry.contains("default") && defaults_.Write(*field.type, entry["default"])) {
        field.fallback = defaults_.out;
        CheckRecordSize(default_bytes_ += defaults_.out.size());
      }
      fields.push_back(std::move(field));
    }
    record.is_empty = std::ranges::all_of(fields, [](auto& field) { return field.type->is_empty; });
    record.fields = std::move(fields);
  }

  std::deque<Node>& nodes_;
  std::map<std::string, const Node*> named_;
  DefaultWriter defaults_;
  size_t default_bytes_ = 0;
};

}  // namespace

std::string_view NameOf(Kind kind) { return kKindNames[static_cast<int>(kind)]; }

std::vector<const Node*> Node::Values() const {
  if (kind != Kind::kUnion) return {this};
  std::vector<const Node*> values = members;
  std::erase_if(values, [](const Node* member) { return member->kind == Kind::kNull; });
  return values;
}

SchemaPtr AvroSchema::Parse(std::string_view text, std::span<const std::string> references) {
  const auto schema = std::make_shared<AvroSchema>();
  Parser parser(schema->nodes_);
  try {
    for (const std::string& reference : references) parser.Parse(ParseJson(reference), "");
    schema->root_ = &parser.Parse(ParseJson(text), "");
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw Invalid(RepairUtf8(Excerpt(reason.substr(reason.find(' ') + 1), 200)));
  }
  return schema;
}

}  // namespace headrace::formats::avro
