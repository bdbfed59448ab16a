#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "formats/avro/schema.h"
#include "formats/inferred_types.h"
#include "formats/json_writer.h"

namespace headrace::formats::avro {
namespace {

constexpr int kRecursionLimit = 15;

class Converter {
 public:
  explicit Converter(const TypeRules& rules) : rules_(rules) {}

  /// nullopt for what the limit on recursion cuts off.
  std::optional<Field> Convert(const Node& node, int depth) {
    CheckSchemaSize(++count_ / 2, depth);
    if (node.kind == Kind::kUnion) return Union(node, depth);
    if (node.kind == Kind::kRecord) return Record(node, depth + 1);
    if (node.members.empty()) return Field{"", node.type, node.kind == Kind::kNull};
    const auto item = Convert(*node.members[0], depth + 1);
    if (!item) return std::nullopt;
    return Field{"",
                 node.kind == Kind::kArray
                     ? DataType::Array(item->type, item->nullable)
                     : DataType::Map(TypeId::kString, item->type, item->nullable),
                 false};
  }

 private:
  std::optional<Field> Record(const Node& node, int depth) {
    const int64_t around = std::ranges::count(open_, &node);
    if (around > 0 && rules_.recursion_max <= 0) {
      throw Error("AVRO_RECURSIVE_SCHEMA", "the Avro record {} holds itself", node.name)
          .Hint("set `recursiveFieldMaxDepth` to the number of levels to read");
    }
    if (around > 0 && around >= rules_.recursion_max) return std::nullopt;
    open_.push_back(&node);
    Schema fields;
    for (const RecordField& field : node.fields) {
      if (const auto found = Convert(*field.type, depth))
        fields.push_back({field.name, found->type, found->nullable});
    }
    open_.pop_back();
    return Field{"", DataType::Struct(std::move(fields)), false};
  }

  std::optional<Field> Union(const Node& node, int depth) {
    const std::vector<const Node*> values = node.Values();
    std::optional<Field> field = Field{};
    if (values.size() == 1) {
      field = Convert(*values[0], depth);
    } else if (IsComplex(values)) {
      field->type = Members(values, depth + 1);
    } else if (!values.empty()) {
      field->type = values[0]->kind >= Kind::kFloat ? TypeId::kDouble : TypeId::kLong;
    }
    if (field) field->nullable = values.size() < node.members.size() || values.empty();
    return field;
  }

  DataType Members(std::span<const Node* const> values, int depth) {
    Schema fields;
    std::set<std::string, LessIgnoreCase> names;
    for (size_t i = 0; i < values.size(); ++i) {
      const std::string name = rules_.MemberName(*values[i], i);
      if (!names.insert(name).second) {
        throw Error(kInvalidSchema, "two branches of an Avro union would be called `{}`", name);
      }
      if (const auto found = Convert(*values[i], depth)) fields.push_back({name, found->type});
    }
    return DataType::Struct(std::move(fields));
  }

  const TypeRules& rules_;
  std::vector<const Node*> open_;
  size_t count_ = 0;
};

std::string Quoted(std::string_view text) {
  std::string json;
  AppendJsonString(text, json);
  return json;
}

/// `name` is for a record or a fixed.
std::string TextFor(const DataType& type, bool nullable, const std::string& name) {
  using enum TypeId;
  if (nullable && !type.Is(kVoid)) return fmt::format(R"([{},"null"])", TextFor(type, false, name));
  const auto marked = [](const char* base, const char* key, std::string_view value) {
    return fmt::format(R"({{"type":"{}","{}":"{}"}})", base, key, value);
  };
  switch (type.id()) {
    case kVoid:
      return Quoted("null");
    case kByte:
    case kShort:
      return Quoted("int");
    case kLong:
      return Quoted("long");
    case kBinary:
      return Quoted("bytes");
    case kBoolean:
    case kInt:
    case kFloat:
    case kDouble:
    case kString:
      return Quoted(type.ToString());
    case kDate:
      return marked("int", "logicalType", "date");
    case kTimestamp:
      return marked("long", "logicalType", "timestamp-micros");
    case kTimestampNtz:
      return marked("long", "logicalType", "local-timestamp-micros");
    case kYearMonthInterval:
    case kDayTimeInterval:
      return marked(type.Is(kDayTimeInterval) ? "long" : "int", "spark.sql.catalyst.type",
                    type.ToString());
    case kDecimal:
      return fmt::format(
          R"({{"type":"fixed","name":{},"size":{},"logicalType":"decimal","precision":{},"scale":{}}})",
          Quoted(name + ".fixed"), static_cast<int>(type.precision() * std::log2(10.0) + 1) / 8 + 1,
          type.precision(), type.scale());
    case kArray:
      return fmt::format(R"({{"type":"array","items":{}}})",
                         TextFor(type.element(), type.contains_null(), name));
    case kMap:
      if (!type.key().Is(kString)) break;
      return fmt::format(R"({{"type":"map","values":{}}})",
                         TextFor(type.value(), type.contains_null(), name));
    case kStruct: {
      std::vector<std::string> fields;
      for (const Field& field : type.fields()) {
        fields.push_back(fmt::format(R"({{"name":{},"type":{}}})", Quoted(field.name),
                                     TextFor(field.type, field.nullable, name + "." + field.name)));
      }
      return fmt::format(R"({{"type":"record","name":{},"fields":[{}]}})", Quoted(name),
                         JoinText(fields, ","));
    }
    default:
      break;
  }
  throw Error("UNSUPPORTED_DATATYPE", "Avro cannot hold {}", type.ToSql());
}

}  // namespace

TypeRules::TypeRules(const Options& options)
    : stable_names(options.Bool("enableStableIdentifiersForUnionType", false)),
      stable_prefix(options.Text("stableIdentifierPrefixForUnionType", "member_")),
      recursion_max(options.Int("recursiveFieldMaxDepth", -1)) {
  if (recursion_max > kRecursionLimit) {
    throw Error("INVALID_OPTION_VALUE", "`recursiveFieldMaxDepth` may be {} at most",
                kRecursionLimit);
  }
}

Field TypeRules::FieldOf(const Node& node) const {
  return Converter(*this).Convert(node, 0).value_or(Field());
}

std::string TypeRules::MemberName(const Node& branch, size_t position) const {
  if (!stable_names) return fmt::format("member{}", position);
  return stable_prefix + std::string(branch.IsNamed() ? branch.ShortName() : NameOf(branch.kind));
}

bool IsComplex(std::span<const Node* const> values) {
  if (values.size() != 2) return values.size() > 2;
  const auto [low, high] = std::minmax(values[0]->kind, values[1]->kind);
  return !(low == Kind::kInt && high == Kind::kLong) &&
         !(low == Kind::kFloat && high == Kind::kDouble);
}

std::string SchemaTextFor(const DataType& type, bool nullable) {
  return TextFor(type, nullable, "topLevelRecord");
}

}  // namespace headrace::formats::avro
