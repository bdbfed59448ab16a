#include "features/decoding.h"

#include <set>

#include "connectors/registry/records.h"
#include "features/columns.h"
#include "features/json_schema.h"
#include "formats/avro/codec.h"
#include "formats/protobuf/codec.h"
#include "formats/protobuf/layout.h"
#include "functions/registry.h"
#include "functions/semistructured/binary_records.h"

namespace headrace::features {
namespace {

using kernel::ExprPtr;
using kernel::Op;
namespace protobuf = formats::protobuf;

constexpr const char* kCorrupt = "_headrace_corrupt_record";

Options DecoderOptions() {
  return {{"enableStableIdentifiersForUnionType", "true"},
          {"stableIdentifierPrefixForUnionType", ""},
          {"unwrap.primitive.wrapper.types", "true"},
          {"upcast.unsigned.ints", "true"}};
}

class NullIfDamaged final : public formats::BytesDecoder {
 public:
  explicit NullIfDamaged(formats::BytesDecoderPtr decoder)
      : decoder_(std::move(decoder)), type_(AsNullable(decoder_->type())) {}

  const DataType& type() const override { return type_; }
  size_t Decode(std::string_view bytes, kernel::ColumnWriter& out, size_t row) const override {
    try {
      decoder_->Decode(bytes, out, row);
    } catch (const Error& error) {
      if (!error.Is(formats::kDamaged)) throw;
      out.SetNull(row);
    }
    return bytes.size();
  }

 private:
  formats::BytesDecoderPtr decoder_;
  DataType type_;
};

void CheckFields(const protobuf::Message& message, std::set<const protobuf::Message*>& seen) {
  if (!seen.insert(&message).second) return;
  for (const protobuf::MessageField& field : message.fields) {
    const auto refusal = [&](std::string_view what) {
      return Error(kInvalid, "{}.{} is {}, which a Stream does not take", message.full_name,
                   field.name, what);
    };
    if (field.kind == protobuf::Kind::kFixed32) throw refusal("a fixed32");
    if (field.kind == protobuf::Kind::kFixed64) throw refusal("a fixed64");
    if (!field.message) continue;
    const protobuf::Message& inner = *field.message;
    if (inner.is_map_entry && inner.fields.at(0).kind != protobuf::Kind::kString)
      throw refusal("a map whose keys are not strings");
    if (!inner.full_name.starts_with("google.protobuf.")) {
      CheckFields(inner, seen);
    } else if (inner.name != "Timestamp" && !IsWrapper(inner)) {
      throw refusal("a " + inner.full_name);
    }
  }
}

ExprPtr Text(std::string text) { return kernel::MakeLiteral(std::move(text), TypeId::kString); }

ExprPtr Call(std::string_view name, std::vector<ExprPtr> args) {
  return functions::Apply(name, std::move(args), {});
}

ExprPtr FromJson(const ExprPtr& text, const DataType& type) {
  return Call("from_json", {text, Text(type.ToSql()),
                            Call("map", {Text("columnNameOfCorruptRecord"), Text(kCorrupt)})});
}

/// from_json takes no bare scalar. A string may also come without its quotes, as keys mostly do.
ExprPtr ScalarFromJson(const ExprPtr& text, const DataType& type) {
  const ExprPtr listed =
      FromJson(Call("concat", {Text("["), text, Text("]")}), DataType::Array(type));
  const ExprPtr value = Call("get", {listed, kernel::MakeLiteral(0, TypeId::kInt)});
  if (!type.Is(TypeId::kString)) return value;
  return Call("if", {Call("startswith", {text, Text("\"")}), value, text});
}

}  // namespace

std::pair<protobuf::SchemaPtr, const protobuf::Message*> MessageOf(const Fields& spec) {
  spec.Allow({"schema_text", "message_name"});
  const std::string text = spec["schema_text"].Text(), name = spec["message_name"].Text();
  const protobuf::SchemaPtr schema = spec["schema_text"].Checked([&] {
    return protobuf::ProtoSchema::Load(
        protobuf::CompileProto("schema.proto", [&](const auto& file) {
          return file == "schema.proto" ? std::optional(protobuf::ProtoFile{text}) : std::nullopt;
        }));
  });
  const protobuf::Message* message =
      spec["message_name"].Checked([&] { return &schema->Find(name); });
  if (message->full_name != name)
    throw spec["message_name"].Invalid("must include the package: " + message->full_name);
  return {schema, message};
}

Side::Side(const Fields& schema) {
  if (!schema) return;
  const std::string kind = schema.OneOf({"json_schema", "avro_schema", "proto_schema"});
  const Fields given = schema[kind];
  if (kind == "proto_schema") {
    const auto [descriptors, message] = MessageOf(given);
    given.Checked([&] {
      std::set<const protobuf::Message*> seen;
      CheckFields(*message, seen);
      Use(MakeDecoder(descriptors, *message, DecoderOptions()), given);
    });
    return;
  }
  const std::string text = given.Text();
  is_json_ = kind == "json_schema";
  given.Checked([&] {
    is_json_ ? void(type_ = TypeOfJsonSchema(text))
             : Use(formats::avro::MakeDecoder(text, DecoderOptions()), given);
  });
}

Side::Side(const Fields& locator, const std::shared_ptr<connectors::SchemaRegistry>& registry) {
  if (!locator) return;
  locator.Allow({"confluent_schema", "format"});
  const std::string format = locator["format"].Text();
  if (format != "FORMAT_AVRO" && format != "FORMAT_PROTOBUF")
    throw locator["format"]
        .Invalid("must be FORMAT_AVRO or FORMAT_PROTOBUF")
        .Hint("JSON takes a direct schema");
  const connectors::Subject subject{
      .registry = registry,
      .name = locator["confluent_schema"].Allow({"subject"})["subject"].Text(),
      .options = DecoderOptions(),
      .refuses_others = true};
  locator.Checked([&] {
    Use(format == "FORMAT_AVRO" ? RegistryAvroDecoder(subject) : RegistryProtobufDecoder(subject),
        locator);
  });
}

void Side::Use(formats::BytesDecoderPtr decoder, const Fields& definition) {
  decoder_ = std::make_shared<NullIfDamaged>(std::move(decoder));
  type_ = decoder_->type();
  key_ = fmt::format("decode[{:x}]", std::hash<std::string>()(JsonText(definition.json())));
}

ExprPtr Side::Parse(const ExprPtr& bytes) const {
  if (decoder_) return functions::DecodeEach({key_}, bytes, decoder_);
  const ExprPtr text = Conformed(bytes, TypeId::kString);
  if (!is_json_) return text;
  if (!IsJsonObject())
    return type_.IsNested() ? FromJson(text, type_) : ScalarFromJson(text, type_);
  Schema fields = type_.fields();
  fields.push_back({kCorrupt, TypeId::kString});
  return FromJson(text, DataType::Struct(std::move(fields)));
}

ExprPtr Side::Value(const ExprPtr& parsed) const {
  if (!IsJsonObject()) return parsed;
  const size_t count = type_.fields().size();
  std::vector<ExprPtr> all_lost = {MakeTest(Op::kIsNotNull, {MakeGetField(parsed, count)})};
  for (size_t i = 0; i < count; ++i)
    all_lost.push_back(MakeTest(Op::kIsNull, {MakeGetField(parsed, i)}));
  return NullIf(MakeTest(Op::kAnd, std::move(all_lost)), Conformed(parsed, type_));
}

ExprPtr Side::Fits(const ExprPtr& bytes, const ExprPtr& parsed) const {
  if (IsJsonObject()) return MakeTest(Op::kIsNull, {MakeGetField(parsed, type_.fields().size())});
  return MakeTest(Op::kOr, {MakeTest(Op::kIsNull, {bytes}), MakeTest(Op::kIsNotNull, {parsed})});
}

}  // namespace headrace::features
