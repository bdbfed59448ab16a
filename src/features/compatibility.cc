#include <algorithm>

#include "features/decoding.h"
#include "formats/avro/schema.h"
#include "types/schema_change.h"

namespace headrace::features {
namespace {

namespace avro = formats::avro;
namespace protobuf = formats::protobuf;

Error Incompatible(const std::string& path, std::string_view change) {
  return Error(kInvalid, "{} {}, and records that were written before could not be read",
               path.empty() ? "the schema" : "`" + path.substr(1) + "`", change);
}

/// Avro's bytes name no field, so only what lies at the very end of a record can go.
void CheckAvro(const avro::Node& before, const avro::Node& after, const std::string& path,
               bool is_last) {
  const bool widens = before.kind == avro::Kind::kInt && after.kind == avro::Kind::kLong &&
                      before.type.Is(TypeId::kInt) && after.type.Is(TypeId::kLong);
  if (!widens &&
      (before.kind != after.kind || before.type != after.type || before.size != after.size ||
       before.in_millis != after.in_millis || before.symbols != after.symbols ||
       before.members.size() != after.members.size())) {
    throw Incompatible(path, "changes its type");
  }
  for (size_t i = 0; i < after.members.size(); ++i)
    CheckAvro(*before.members[i], *after.members[i], path,
              is_last && after.kind == avro::Kind::kUnion);
  for (size_t i = 0; i < after.fields.size(); ++i) {
    const std::string inner = path + "." + after.fields[i].name;
    if (i == before.fields.size() || before.fields[i].name != after.fields[i].name)
      throw Incompatible(inner, "is new, or in another place");
    CheckAvro(*before.fields[i].type, *after.fields[i].type, inner,
              is_last && i + 1 == after.fields.size());
  }
  if (after.fields.size() < before.fields.size() && !is_last)
    throw Incompatible(path + "." + before.fields.back().name, "is removed before other fields");
}

void CheckProtobuf(const protobuf::Message& before, const protobuf::Message& after,
                   const std::string& path) {
  using protobuf::Kind;
  using protobuf::MessageField;
  for (const MessageField& field : after.fields) {
    const std::string inner = path + "." + field.name;
    const auto old = std::ranges::find(before.fields, field.name, &MessageField::name);
    if (old != std::ranges::find(before.fields, field.number, &MessageField::number))
      throw Incompatible(inner, "changes its number or its name");
    const bool is_new = old == before.fields.end();
    if (field.required && (is_new || !old->required)) throw Incompatible(inner, "becomes required");
    if (is_new) continue;
    constexpr std::pair<Kind, Kind> kWidenings[] = {{Kind::kInt32, Kind::kInt64},
                                                    {Kind::kUint32, Kind::kUint64},
                                                    {Kind::kSint32, Kind::kSint64}};
    if (old->kind != field.kind &&
        std::ranges::count(kWidenings, std::pair{old->kind, field.kind}) == 0)
      throw Incompatible(inner, "changes its type");
    if (field.message) CheckProtobuf(*old->message, *field.message, inner);
  }
}

/// The paths of the properties that a JSON Schema requires.
void FindRequired(const Json& node, const std::string& path, std::vector<std::string>& found) {
  for (const auto& [key, value] : node.items()) {
    if (key == "required" && value.is_array()) {
      for (const Json& name : value)
        found.push_back(path + "." + (name.is_string() ? name.get<std::string>() : ""));
    } else if (value.is_structured()) {
      FindRequired(value, key == "properties" ? path : path + "." + key, found);
    }
  }
}

void CheckJson(const std::string& before, const std::string& after) {
  std::vector<std::string> was, is;
  FindRequired(Json::parse(before), "", was);
  FindRequired(Json::parse(after), "", is);
  for (const std::string& path : is) {
    if (std::ranges::count(was, path) == 0) throw Incompatible(path, "becomes required");
  }
}

void CheckTypes(const DataType& before, const DataType& after) {
  using Kind = SchemaChange::Kind;
  for (const SchemaChange& change : CompareSchemas({{"record", before}}, {{"record", after}})) {
    if (change.kind == Kind::kRetyped)
      throw Error(kInvalid, "the table cannot follow: {}", change.ToString());
  }
}

}  // namespace

void CheckCompatible(const Fields& before, const Fields& after) {
  const Side next(after);
  if (!before) throw after.Invalid("cannot be given to a side that was read as text");
  const std::string kind = before.json().begin().key();
  if (!after[kind]) throw after.Invalid("must keep its " + kind);
  after[kind].Checked([&] {
    if (kind == "json_schema") {
      CheckJson(before[kind].Text(), after[kind].Text());
    } else if (kind == "avro_schema") {
      CheckAvro(avro::AvroSchema::Parse(before[kind].Text())->root(),
                avro::AvroSchema::Parse(after[kind].Text())->root(), "", /*is_last=*/true);
    } else {
      CheckProtobuf(*MessageOf(before[kind]).second, *MessageOf(after[kind]).second, "");
    }
    CheckTypes(Side(before).type(), next.type());
  });
}

}  // namespace headrace::features
