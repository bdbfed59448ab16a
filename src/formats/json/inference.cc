#include "formats/json/inference.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "formats/inferred_types.h"
#include "formats/json/short_tokens.h"
#include "formats/name_index.h"
#include "formats/scalar_cells.h"

namespace headrace::formats {

using Kind = JsonScalar::Kind;

struct JsonInference::Node {
  DataType Type() const {
    if (type.Is(TypeId::kArray)) {
      return DataType::Array(children.empty() ? DataType() : children[0]->Type());
    }
    if (!type.Is(TypeId::kStruct)) return type;
    Schema fields;
    for (const auto& child : children) fields.push_back({child->name, child->Type()});
    return DataType::Struct(std::move(fields));
  }

  std::string name;
  QuotedName quoted{name};
  /// For an array or a struct only its id: the rest is in `children`.
  DataType type;
  std::vector<std::unique_ptr<Node>> children;
  NameIndex names;
  /// The member that followed this one last time.
  Node* next = nullptr;
};

JsonInference::JsonInference(const JsonOptions& options, int depth_typed)
    : options_(options), depth_typed_(depth_typed), root_(std::make_unique<Node>()) {}

JsonInference::~JsonInference() = default;

void JsonInference::Add(JsonCursor cursor) { Add(*root_, cursor, 0); }

DataType JsonInference::type() const { return root_->Type(); }

bool JsonInference::Covers(const Node& node, JsonCursor& cursor) const {
  if (cursor.AtEnd()) return false;
  const std::string_view token = cursor.SpacedToken();
  const TypeId id = node.type.id();
  int64_t whole = 0;
  double real = 0;
  if ((id == TypeId::kString && cursor.IsPlainString(token)) ||
      (id == TypeId::kLong && ShortWhole(token, whole)) ||
      (id == TypeId::kDouble && ShortFraction(token, real))) {
    cursor.Advance();
    return true;
  }
  if (id == TypeId::kString) return cursor.Skip(kJsonDepthMax - kInferredDepthMax);
  if (!cursor.AtContainer()) {
    const JsonScalar scalar = cursor.TakeScalar();
    if (scalar.kind == Kind::kInvalid) return false;
    const TypeId found = TypeOf(scalar).id();
    return found == TypeId::kVoid || (found == id && id != TypeId::kDecimal) ||
           (found == TypeId::kLong && id == TypeId::kDouble);
  }
  if (id != (token[0] == '{' ? TypeId::kStruct : TypeId::kArray)) return false;
  const Node* expected = node.children.empty() ? nullptr : node.children[0].get();
  return cursor.ForEach([&] {
    if (!expected) return false;
    if (id == TypeId::kArray) return Covers(*expected, cursor);
    const Node& member = *std::exchange(expected, expected->next);
    return member.quoted.Take(cursor) && Covers(member, cursor);
  });
}

void JsonInference::Add(Node& node, JsonCursor& cursor, int depth) {
  if (depth >= depth_typed_) node.type = TypeId::kString;
  if (node.type.Is(TypeId::kString)) return static_cast<void>(cursor.Skip());
  if (!cursor.AtContainer()) {
    const DataType type = TypeOf(cursor.TakeScalar());
    if (type.id() != node.type.id() || type.Is(TypeId::kDecimal)) {
      node.type = CommonType(node.type, type);
    }
    return;
  }
  const TypeId id = cursor.Peek() == '{' ? TypeId::kStruct : TypeId::kArray;
  if (!node.type.Is(id)) {
    node.type = node.type.Is(TypeId::kVoid) ? id : TypeId::kString;
    return Add(node, cursor, depth);
  }
  if (depth == kInferredDepthMax) {
    throw Error("UNABLE_TO_INFER_SCHEMA", "the JSON is nested more than {} deep", depth)
        .Hint("give a `schema` that reads the deep part as STRING");
  }
  Node* child = nullptr;
  cursor.ForEach([&] {
    child = &Member(node, child, id == TypeId::kStruct ? cursor.TakeName().text : "");
    Add(*child, cursor, depth + 1);
    return true;
  });
}

JsonInference::Node& JsonInference::Member(Node& object, Node* previous, std::string_view name) {
  Node* expected = previous ? previous->next : nullptr;
  if (!expected && !object.children.empty()) expected = object.children[0].get();
  if (expected && expected->name == name) return *expected;
  auto match = object.names.Find(name);
  if (!match || !match->same_case) {
    CheckInferredFields(++fields_);
    match = {object.children.size(), true};
    object.names.Add(name);
    object.children.push_back(std::make_unique<Node>(Node{std::string(name)}));
  }
  Node& member = *object.children[match->position];
  if (previous) previous->next = &member;
  return member;
}

DataType JsonInference::TypeOf(const JsonScalar& scalar) const {
  if (scalar.kind == Kind::kNull) return TypeId::kVoid;
  if (options_.only_numbers && scalar.kind != Kind::kWhole && scalar.kind != Kind::kFraction) {
    return TypeId::kVoid;
  }
  if (scalar.kind == Kind::kString) {
    if (scalar.text.empty()) return TypeId::kVoid;
    if (!options_.infer_timestamp) return TypeId::kString;
    return options_.times.TimestampTypeOf(scalar.text).value_or(TypeId::kString);
  }
  if (options_.primitives_as_string) return TypeId::kString;
  if (scalar.kind == Kind::kBoolean) return TypeId::kBoolean;
  if (scalar.kind == Kind::kWhole) {
    return ParseDigits(scalar.text) ? TypeId::kLong : DecimalTypeOf(scalar.text);
  }
  if (options_.keeps_digits && (ExceedsDouble(scalar.text) || IsRoundedByDouble(scalar.text)))
    return TypeId::kString;
  const bool exact = scalar.kind == Kind::kFraction && options_.prefers_decimal;
  return exact ? DecimalTypeOf(scalar.text) : TypeId::kDouble;
}

std::optional<DataType> SettleJsonType(const DataType& type, const JsonOptions& options,
                                       bool keep_empty_objects) {
  if (type.Is(TypeId::kVoid) && options.drop_null_fields) return std::nullopt;
  if (!type.IsNested()) return type.Is(TypeId::kVoid) ? TypeId::kString : type;
  Schema fields;
  for (const Field& field : type.fields()) {
    const auto settled = SettleJsonType(field.type, options, keep_empty_objects);
    if (settled && !field.name.empty()) fields.push_back({field.name, *settled});
  }
  if (fields.empty()) {
    if (keep_empty_objects && !options.drop_null_fields) return TypeId::kString;
    return std::nullopt;
  }
  std::ranges::sort(fields, {}, &Field::name);
  return type.WithFields(std::move(fields));
}

}  // namespace headrace::formats
