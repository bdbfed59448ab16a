#include "connectors/registry/frames.h"
#include "formats/avro/codec.h"

namespace headrace::connectors {
namespace {

namespace avro = formats::avro;

avro::SchemaPtr Parse(SchemaRegistry& registry, const RegisteredSchema& schema) {
  std::vector<std::string> references;
  for (const auto& [name, other] : registry.DependenciesOf(schema))
    references.push_back(other.text);
  return avro::AvroSchema::Parse(schema.text, references);
}

// Confluent's serializers write a schema that is just `bytes` without the length.

class BareBytesReader final : public formats::BytesDecoder {
 public:
  explicit BareBytesReader(formats::BytesDecoderPtr inner) : inner_(std::move(inner)) {}

  const DataType& type() const override { return inner_->type(); }
  size_t Decode(std::string_view bytes, kernel::ColumnWriter& out, size_t row) const override {
    std::string datum;
    formats::AppendVarint(formats::ToZigzag(std::ssize(bytes)), datum);
    inner_->Decode(datum.append(bytes), out, row);
    return bytes.size();
  }

 private:
  formats::BytesDecoderPtr inner_;
};

class BareBytesWriter final : public formats::BytesEncoder {
 public:
  explicit BareBytesWriter(formats::BytesEncoderPtr inner) : inner_(std::move(inner)) {}

  void Encode(const kernel::ColumnView& column, size_t row, std::string& out) const override {
    std::string datum;
    inner_->Encode(column, row, datum);
    formats::WireReader in(datum);
    out += in.Bytes(in.Zigzag());
  }

 private:
  formats::BytesEncoderPtr inner_;
};

class AvroFrames final : public FrameReader {
 public:
  explicit AvroFrames(const Subject& subject)
      : FrameReader(subject, "AVRO"),
        schema_(Parse(*subject.registry, reader())),
        rules_(subject.options),
        type_(AsNullable(rules_.FieldOf(schema_->root()).type)) {}

  const DataType& type() const override { return type_; }

 private:
  formats::BytesDecoderPtr DecoderFor(const RegisteredSchema& writer,
                                      std::vector<std::string>& unread) const override {
    const avro::SchemaPtr written = Parse(*subject().registry, writer);
    if (subject().refuses_others && schema_->root().IsNamed() &&
        written->root().name != schema_->root().name &&
        !subject().registry->Holds(subject().name, writer)) {
      throw Error(formats::kDamaged, "its schema is not of the subject '{}'", subject().name);
    }
    auto decoder =
        avro::MakeDecoder({written, schema_, rules_, type_, /*absent_is_null=*/true}, &unread);
    if (written->root().kind != avro::Kind::kBytes) return decoder;
    return std::make_shared<BareBytesReader>(std::move(decoder));
  }

  avro::SchemaPtr schema_;
  avro::TypeRules rules_;
  DataType type_;
};

}  // namespace

formats::BytesDecoderPtr RegistryAvroDecoder(const Subject& subject) {
  return std::make_shared<AvroFrames>(subject);
}

formats::BytesEncoderPtr RegistryAvroEncoder(const Subject& subject, const DataType& type) {
  SchemaRegistry& registry = *subject.registry;
  const RegisteredSchema registered =
      OfType(subject.schema ? registry.WithText(subject.name, *subject.schema)
                            : registry.Latest(subject.name),
             "AVRO", subject);
  const avro::SchemaPtr schema = Parse(registry, registered);
  formats::BytesEncoderPtr body = avro::MakeEncoder(type, schema);
  if (schema->root().kind == avro::Kind::kBytes) body = std::make_shared<BareBytesWriter>(body);
  return Framing(registered.id, "", body);
}

}  // namespace headrace::connectors
