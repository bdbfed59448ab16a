#include "formats/protobuf/schema.h"

#include <stdexcept>

#include "base/error.h"
#include "base/library.h"
#include "base/text.h"
#include "types/utf8.h"

namespace headrace::formats::protobuf {
namespace {

/// The files that a schema registry knows without a reference, beside google/protobuf.
constexpr std::pair<std::string_view, std::string_view> kBuiltIn[] = {
    {"confluent/meta.proto", R"(package confluent; import "google/protobuf/descriptor.proto";
       message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
       extend google.protobuf.FileOptions { Meta file_meta = 1088; }
       extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
       extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
       extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
       extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; })"},
    {"confluent/type/decimal.proto", R"(package confluent.type;
       message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; })"},
    {"google/type/date.proto",
     "package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"},
    {"google/type/dayofweek.proto", R"(package google.type;
       enum DayOfWeek { DAY_OF_WEEK_UNSPECIFIED = 0; MONDAY = 1; TUESDAY = 2; WEDNESDAY = 3;
                        THURSDAY = 4; FRIDAY = 5; SATURDAY = 6; SUNDAY = 7; })"},
    {"google/type/decimal.proto", "package google.type; message Decimal { string value = 1; }"},
    {"google/type/latlng.proto",
     "package google.type; message LatLng { double latitude = 1; double longitude = 2; }"},
    {"google/type/money.proto", R"(package google.type;
       message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; })"},
    {"google/type/timeofday.proto", R"(package google.type;
       message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; })"},
};

template <class Action>
auto WithModule(Action action) {
  static const Module& module =
      *Library("libheadrace-protobuf.so").Find<const Module>("headrace_protobuf");
  try {
    return action(module);
  } catch (const std::runtime_error& error) {
    throw Error("CANNOT_PARSE_PROTOBUF_DESCRIPTOR", "{}", RepairUtf8(error.what()));
  }
}

}  // namespace

SchemaPtr ProtoSchema::Load(std::string_view descriptor_set) {
  return WithModule([&](const Module& module) { return module.load(descriptor_set); });
}

const Message& ProtoSchema::Find(std::string_view name) const {
  std::vector<const Message*> namesakes;
  std::vector<std::string> known;
  for (const Message& message : messages) {
    if (message.full_name == name) return message;
    if (message.name == name) namesakes.push_back(&message);
    known.push_back(message.full_name);
  }
  if (namesakes.size() == 1) return *namesakes[0];
  throw Error("PROTOBUF_MESSAGE_NOT_FOUND", "the schema has {} message `{}`",
              namesakes.empty() ? "no" : "more than one", Excerpt(name))
      .Hint(namesakes.empty() ? DidYouMean(name, known) : "give its name with its package");
}

std::string CompileProto(const std::string& name, const FindProto& find) {
  const auto or_built_in = [&](const std::string& file) -> std::optional<ProtoFile> {
    if (auto found = find(file)) return found;
    for (const auto& [known, text] : kBuiltIn) {
      if (known == file) return ProtoFile{fmt::format("syntax = \"proto3\"; {}", text)};
    }
    return std::nullopt;
  };
  return WithModule([&](const Module& module) { return module.compile(name, or_built_in); });
}

}  // namespace headrace::formats::protobuf
