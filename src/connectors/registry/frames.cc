#include "connectors/registry/frames.h"

#include <fmt/ranges.h>

#include "base/log.h"
#include "connectors/files/file_source.h"
#include "formats/bytes/wire.h"

namespace headrace::connectors {
namespace {

// A frame is the byte 0 and an id, or the byte 1 and a GUID.
constexpr size_t kIdFrameBytes = 5;
constexpr size_t kGuidFrameBytes = 17;
constexpr std::chrono::seconds kRefusalLife{10};

std::string GuidText(std::string_view bytes) {
  std::string text = fmt::format(
      "{:02x}",
      fmt::join(std::span(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()), ""));
  for (const size_t at : {20, 16, 12, 8}) text.insert(at, "-");
  return text;
}

class FrameWriter final : public formats::BytesEncoder {
 public:
  FrameWriter(std::string frame, formats::BytesEncoderPtr body)
      : frame_(std::move(frame)), body_(std::move(body)) {}

  void Encode(const kernel::ColumnView& column, size_t row, std::string& out) const override {
    body_->Encode(column, row, out += frame_);
  }

 private:
  std::string frame_;
  formats::BytesEncoderPtr body_;
};

class Refusal final : public formats::BytesDecoder {
 public:
  Refusal(DataType type, std::string reason) : type_(std::move(type)), reason_(std::move(reason)) {}

  const DataType& type() const override { return type_; }
  size_t Decode(std::string_view, kernel::ColumnWriter&, size_t) const override {
    throw Error(formats::kDamaged, "{}", reason_);
  }

 private:
  DataType type_;
  std::string reason_;
};

}  // namespace

RegisteredSchema OfType(RegisteredSchema schema, std::string_view type, const Subject& subject) {
  if (schema.type == type) return schema;
  throw Error("SCHEMA_REGISTRY_WRONG_TYPE", "the subject '{}' holds {} schemas, not {}",
              subject.name, Excerpt(schema.type), type);
}

formats::BytesEncoderPtr Framing(int64_t id, std::string_view more, formats::BytesEncoderPtr body) {
  std::string frame(1, '\0');
  formats::AppendFixed(__builtin_bswap32(static_cast<uint32_t>(id)), frame);
  return std::make_shared<FrameWriter>(frame.append(more), std::move(body));
}

FrameReader::FrameReader(Subject subject, std::string_view type)
    : subject_(std::move(subject)),
      reader_(subject_.schema ? RegisteredSchema{0, std::string(type), *subject_.schema}
                              : OfType(subject_.registry->Latest(subject_.name), type, subject_)) {}

size_t FrameReader::Decode(std::string_view bytes, kernel::ColumnWriter& out, size_t row) const {
  const size_t size = bytes.starts_with('\1') ? kGuidFrameBytes : kIdFrameBytes;
  if (bytes.size() < size || static_cast<uint8_t>(bytes[0]) > 1) [[unlikely]] {
    formats::ThrowDamaged(
        "it does not start with a schema's id, as Confluent's serializers write it");
  }
  const Known* known = Find(bytes.substr(0, size));
  if (!known) known = &Learn(bytes.substr(0, size));
  return size + known->decoder->Decode(bytes.substr(size), out, row);
}

const FrameReader::Known* FrameReader::Find(std::string_view frame) const {
  const Known* known = first_.load(std::memory_order_acquire);
  while (known && known->frame != frame) known = known->next;
  return known;
}

RegisteredSchema FrameReader::WriterOf(std::string_view frame) const {
  const auto now = std::chrono::steady_clock::now();
  if (now - refused_since_ > kRefusalLife) {
    refused_.clear();
    refused_since_ = now;
  }
  if (const auto found = refused_.find(frame); found != refused_.end()) throw found->second;
  const uint32_t id = __builtin_bswap32(formats::WireReader(frame.substr(1)).Fixed<uint32_t>());
  const bool by_id = frame.size() == kIdFrameBytes;
  const std::string name = by_id ? std::to_string(id) : GuidText(frame.substr(1));
  auto writer = by_id ? subject_.registry->ById(id, subject_.name)
                      : subject_.registry->ByGuid(name, subject_.name);
  if (writer && writer->type == reader_.type) return *std::move(writer);
  const Error error(formats::kDamaged, "the registry has no {} schema {}", reader_.type, name);
  throw refused_.emplace(frame, error).first->second;
}

void FrameReader::StopIfEvolved(const RegisteredSchema& writer) const {
  if (!subject_.restarts || subject_.schema || writer.id == reader_.id) return;
  const RegisteredSchema latest = subject_.registry->Latest(subject_.name);
  const bool is_older = writer.id != 0 && writer.id < reader_.id && writer.id != latest.id;
  if (latest.id == reader_.id || is_older) return;
  throw Error(kSchemaEvolved, "the subject '{}' has a new schema, with the id {}", subject_.name,
              latest.id);
}

const FrameReader::Known& FrameReader::Learn(std::string_view frame) const {
  const std::lock_guard lock(mutex_);
  if (const Known* known = Find(frame)) return *known;
  const RegisteredSchema writer = WriterOf(frame);
  StopIfEvolved(writer);
  std::vector<std::string> unread;
  formats::BytesDecoderPtr decoder;
  try {
    decoder = DecoderFor(writer, unread);
  } catch (const Error& error) {
    if (!subject_.refuses_others || error.Is(kRegistryUnavailable) ||
        error.Is("SCHEMA_REGISTRY_ACCESS_DENIED") || error.Is("SCHEMA_REGISTRY_BAD_ANSWER"))
      throw;
    decoder = std::make_shared<Refusal>(type(), error.message());
  }
  const Known& known = known_.emplace_back(std::string(frame), std::move(decoder), first_.load());
  first_.store(&known, std::memory_order_release);
  if (!unread.empty()) {
    Warn(fmt::format(
        "records of the schema {} have fields that are not read, as {} lacks them: {}", writer.id,
        subject_.schema ? "the given schema"
                        : fmt::format("the schema {} of '{}'", reader_.id, subject_.name),
        Excerpt(JoinText(unread, ", "), 400)));
  }
  return known;
}

}  // namespace headrace::connectors
