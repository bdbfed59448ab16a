#include <algorithm>
#include <set>

#include "connectors/registry/frames.h"
#include "formats/bytes/wire.h"
#include "formats/protobuf/codec.h"
#include "types/base64.h"

namespace headrace::connectors {
namespace {

namespace protobuf = formats::protobuf;
using protobuf::Message;
/// The positions that lead to a message, through those at the top and then those nested in them.
using Indexes = std::vector<int64_t>;

protobuf::SchemaPtr Parse(SchemaRegistry& registry, const RegisteredSchema& schema) {
  const std::string root = fmt::format("schema {}", schema.id);
  SchemaRegistry::Dependencies files = registry.DependenciesOf(schema);
  files.emplace_back(root, schema);
  const auto find = [&](const std::string& name) -> std::optional<protobuf::ProtoFile> {
    const auto file = std::ranges::find(files, name, [](const auto& each) { return each.first; });
    if (file == files.end()) return std::nullopt;
    // Some registries give back the descriptor that a producer sent, and not text.
    const auto descriptor = DecodeBase64(file->second.text);
    return protobuf::ProtoFile{descriptor.value_or(file->second.text), descriptor.has_value()};
  };
  return protobuf::ProtoSchema::Load(protobuf::CompileProto(root, find));
}

const Message& Chosen(const protobuf::ProtoSchema& schema, const Subject& subject) {
  if (subject.message) return schema.Find(*subject.message);
  // A subject may be a message's full name, alone or after the topic and a dash.
  const std::string name = subject.name.substr(ContextOf(subject.name).size());
  for (const Message& message : schema.messages) {
    if (message.full_name == name.substr(name.rfind('-') + 1)) return message;
  }
  if (!schema.top_level.empty()) return *schema.top_level[0];
  throw Error("PROTOBUF_MESSAGE_NOT_FOUND", "the schema of '{}' has no message", subject.name);
}

/// Clients differ in whether they count the entry types of maps.
const Message* Locate(std::span<const Message* const> among, const std::string& full_name,
                      bool counts_maps, Indexes& path) {
  path.push_back(0);
  for (const Message* message : among) {
    if (message->full_name == full_name) return message;
    if (const Message* found = Locate(message->nested, full_name, counts_maps, path)) return found;
    path.back() += counts_maps || !message->is_map_entry;
  }
  path.pop_back();
  return nullptr;
}

std::string Spelled(const Indexes& path) {
  std::string bytes;
  formats::AppendVarint(formats::ToZigzag(std::ssize(path)), bytes);
  for (const int64_t index : path) formats::AppendVarint(formats::ToZigzag(index), bytes);
  return bytes;
}

/// The ways to write the indexes of a message, the usual one first; none if the file lacks it.
std::vector<std::string> Spellings(const protobuf::ProtoSchema& schema,
                                   const std::string& full_name) {
  std::vector<std::string> spellings;
  for (const bool counts_maps : {false, true}) {
    Indexes path;
    if (!Locate(schema.top_level, full_name, counts_maps, path)) break;
    if (path == Indexes{0}) spellings.push_back(Spelled({}));
    spellings.push_back(Spelled(path));
  }
  return spellings;
}

void FindUnread(const Message& written, const Message& read, std::set<const Message*>& visited,
                std::vector<std::string>& unread) {
  if (!visited.insert(&written).second) return;
  for (const protobuf::MessageField& field : written.fields) {
    const auto same = std::ranges::find(read.fields, field.number, &protobuf::MessageField::number);
    if (same == read.fields.end()) {
      unread.push_back(written.name + "." + field.name);
    } else if (field.message && same->message) {
      FindUnread(*field.message, *same->message, visited, unread);
    }
  }
}

/// Takes the message indexes off a record, and checks that they name the message that is read.
class IndexReader final : public formats::BytesDecoder {
 public:
  IndexReader(std::vector<std::string> spellings, std::string name, formats::BytesDecoderPtr body)
      : spellings_(std::move(spellings)), name_(std::move(name)), body_(std::move(body)) {}

  const DataType& type() const override { return body_->type(); }
  size_t Decode(std::string_view bytes, kernel::ColumnWriter& out, size_t row) const override {
    for (const std::string& start : spellings_) {
      if (bytes.starts_with(start))
        return start.size() + body_->Decode(bytes.substr(start.size()), out, row);
    }
    throw Error(formats::kDamaged, "it is another message than {}", name_)
        .Hint("the option `schema.registry.protobuf.name` chooses the message");
  }

 private:
  std::vector<std::string> spellings_;
  std::string name_;
  formats::BytesDecoderPtr body_;
};

/// Protobuf's fields go by number, so the reader's decoder serves for every writer.
class ProtobufFrames final : public FrameReader {
 public:
  explicit ProtobufFrames(const Subject& subject)
      : FrameReader(subject, "PROTOBUF"),
        schema_(Parse(*subject.registry, reader())),
        message_(Chosen(*schema_, subject)),
        body_(protobuf::MakeDecoder(schema_, message_, subject.options)),
        type_(AsNullable(body_->type())) {}

  const DataType& type() const override { return type_; }

 private:
  formats::BytesDecoderPtr DecoderFor(const RegisteredSchema& writer,
                                      std::vector<std::string>& unread) const override {
    const auto written = writer.id == reader().id ? schema_ : Parse(*subject().registry, writer);
    std::vector<std::string> spellings = Spellings(*written, message_.full_name);
    std::set<const Message*> visited;
    if (!spellings.empty())
      FindUnread(written->Find(message_.full_name), message_, visited, unread);
    return std::make_shared<IndexReader>(std::move(spellings), message_.full_name, body_);
  }

  protobuf::SchemaPtr schema_;
  const Message& message_;
  formats::BytesDecoderPtr body_;
  DataType type_;
};

}  // namespace

formats::BytesDecoderPtr RegistryProtobufDecoder(const Subject& subject) {
  return std::make_shared<ProtobufFrames>(subject);
}

formats::BytesEncoderPtr RegistryProtobufEncoder(const Subject& subject, const DataType& type) {
  const RegisteredSchema latest =
      OfType(subject.registry->Latest(subject.name), "PROTOBUF", subject);
  const protobuf::SchemaPtr schema = Parse(*subject.registry, latest);
  const Message& message = Chosen(*schema, subject);
  const std::vector<std::string> spellings = Spellings(*schema, message.full_name);
  if (spellings.empty()) {
    throw Error("PROTOBUF_MESSAGE_NOT_FOUND", "{} is only imported by the schema of '{}'",
                message.full_name, subject.name);
  }
  return Framing(latest.id, spellings[0], protobuf::MakeEncoder(type, schema, message));
}

}  // namespace headrace::connectors
