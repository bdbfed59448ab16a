#include "functions/semistructured/binary_records.h"

#include "formats/avro/codec.h"
#include "formats/protobuf/codec.h"
#include "functions/binding/constant_arguments.h"
#include "functions/binding/function.h"

namespace headrace::functions {
namespace {

using enum TypeId;
using formats::RecordFormat;
using Views = std::span<const kernel::ColumnView>;
namespace avro = formats::avro;
namespace protobuf = formats::protobuf;

/// Spark's name for the column has the arguments that were left out, too.
kernel::CallKey KeyOf(Call& call, std::initializer_list<Text> defaults) {
  kernel::CallKey key{call.name};
  for (size_t i = 1; i < call.args.size(); ++i) {
    key.parameters.push_back(
        fmt::format("{:x}", std::hash<std::string>()(call.Constant(i).Fingerprint())));
  }
  key.parameters.push_back(call.type(0).ToString());
  call.text.pop_back();
  for (size_t i = call.args.size(); i <= defaults.size(); ++i)
    call.text.append(", ").append(defaults.begin()[i - 1]);
  call.text += ')';
  return key;
}

Options OptionsIfAny(Call& call, size_t index) {
  return index < call.args.size() && call.type(index).Is(kVoid) ? Options()
                                                                : OptionsArgument(call, index);
}

ExprPtr FromAvro(Call& call) {
  const Options options = OptionsIfAny(call, 2);
  const auto decoder = avro::MakeDecoder(TextArgument(call, 1), options);
  return DecodeEach(KeyOf(call, {"", "NULL"}), call.args[0],
                    FollowingMode(decoder, RecordFormat::kAvro, options));
}

ExprPtr ToAvro(Call& call) {
  const Value given = call.args.size() > 1 ? call.Constant(1) : Value();
  const std::string text =
      given.is_null() ? avro::SchemaTextFor(call.type(0), call.args[0]->nullable) : given.text();
  kernel::CallKey key = KeyOf(call, {"NULL"});
  if (call.args[0]->nullable) key.digest = "?";
  return EncodeEach(key, call.args[0],
                    avro::MakeEncoder(call.type(0), avro::AvroSchema::Parse(text)));
}

ExprPtr SchemaOfAvro(Call& call) {
  const Options options = OptionsIfAny(call, 1);
  const auto decoder = avro::MakeDecoder(TextArgument(call, 0), options);
  return StringLiteral(
      FollowingMode(decoder, RecordFormat::kAvro, options)->type().ToSql(/*not_null=*/true));
}

protobuf::SchemaPtr DescriptorsOf(Call& call) {
  if (call.args.size() < 3 || !call.type(2).Is(kBinary)) {
    throw Unsupported(fmt::format("`{}` with the name of a Java class", call.name))
        .Hint("give a descriptor set or a .proto file, or name a schema registry and a subject");
  }
  return protobuf::ProtoSchema::Load(TextArgument(call, 2));
}

ExprPtr FromProtobuf(Call& call) {
  const protobuf::SchemaPtr schema = DescriptorsOf(call);
  const Options options = OptionsIfAny(call, 3);
  const auto decoder = protobuf::MakeDecoder(schema, schema->Find(TextArgument(call, 1)), options);
  return DecodeEach(KeyOf(call, {"", "", "NULL"}), call.args[0],
                    FollowingMode(decoder, RecordFormat::kProtobuf, options));
}

ExprPtr ToProtobuf(Call& call) {
  const protobuf::SchemaPtr schema = DescriptorsOf(call);
  const auto encoder =
      protobuf::MakeEncoder(call.type(0), schema, schema->Find(TextArgument(call, 1)));
  return EncodeEach(KeyOf(call, {"", "", "NULL"}), call.args[0], encoder);
}

constexpr Function kFunctions[] = {
    {"from_avro(data BINARY, jsonFormatSchema STRING!, [options ANY])",
     "An Avro record as a value.", FromAvro},
    {"to_avro(value ANY, [jsonFormatSchema STRING!])", "A value as an Avro record.", ToAvro},
    {"schema_of_avro(jsonFormatSchema STRING!, [options ANY])",
     "The type that an Avro schema is read as.", SchemaOfAvro},
    {"from_protobuf(data BINARY, messageName STRING!, [descriptors ANY], [options ANY])",
     "A Protobuf message as a struct.", FromProtobuf},
    {"to_protobuf(value STRUCT, messageName STRING!, [descriptors ANY], [options ANY])",
     "A struct as a Protobuf message.", ToProtobuf},
};

}  // namespace

extern constexpr FunctionGroup kBinaryRecords = {"Avro and Protobuf", kFunctions};

ExprPtr DecodeEach(const kernel::CallKey& key, const ExprPtr& bytes,
                   formats::BytesDecoderPtr decoder) {
  const DataType type = decoder->type();
  const auto body = [decoder = std::move(decoder)](Views args, size_t rows,
                                                   kernel::ColumnWriter& out) {
    for (size_t row = 0; row < rows; ++row) {
      if (args[0].IsNull(row)) {
        out.SetNull(row);
      } else {
        decoder->Decode(args[0].Get<Text>(row), out, row);
      }
    }
  };
  return kernel::MakeCall(key, body, type, true, {bytes});
}

ExprPtr EncodeEach(const kernel::CallKey& key, const ExprPtr& value,
                   formats::BytesEncoderPtr encoder) {
  const auto body = [encoder = std::move(encoder)](Views args, size_t rows,
                                                   kernel::ColumnWriter& out) {
    std::string bytes;
    for (size_t row = 0; row < rows; ++row, bytes.clear()) {
      if (args[0].IsNull(row)) {
        out.SetNull(row);
      } else {
        encoder->Encode(args[0], row, bytes);
        out.SetString(row, bytes);
      }
    }
  };
  return kernel::MakeCall(key, body, kBinary, value->nullable, {value});
}

}  // namespace headrace::functions
