#include "connectors/parsers/parsers.h"

#include <algorithm>

#include "base/key_table.h"
#include "connectors/registry/records.h"
#include "formats/protobuf/schema.h"
#include "functions/cast.h"
#include "functions/semistructured/binary_records.h"
#include "kernel/evaluator.h"
#include "types/legacy_calendar.h"

namespace headrace::connectors {
namespace {

using enum TypeId;
using functions::FunctionCall;
using kernel::ExprPtr;

constexpr const char* kAddress = "schema.registry.address";
constexpr const char* kSubject = "schema.registry.subject";

/// NULL unless there is such an argument, of this type and constant.
Value ConstantAt(const FunctionCall& call, size_t index, TypeId type) {
  const ExprPtr arg = index < call.args.size() ? call.args[index].expr : nullptr;
  return arg && arg->type.Is(type) && IsConstant(*arg) ? EvaluateConstant(arg) : Value();
}

std::optional<std::string> TextAt(const FunctionCall& call, size_t index) {
  const Value text = ConstantAt(call, index, kString);
  return text.is_null() || text.text().empty() ? std::nullopt : std::optional(text.text());
}

/// The last argument, if it is a map of strings.
Options OptionsOf(const FunctionCall& call) {
  Options options;
  const Value map = call.args.size() > 1 ? ConstantAt(call, call.args.size() - 1, kMap) : Value();
  if (map.is_null()) return options;
  const DataType& type = call.args.back().expr->type;
  if (!type.key().Is(kString) || !type.value().Is(kString)) return options;
  for (const Value& entry : map.items()) {
    if (!entry.items()[1].is_null()) options.Set(entry.items()[0].text(), entry.items()[1].text());
  }
  return options;
}

ExprPtr Input(const FunctionCall& call, TypeId type, const Settings& settings) {
  const ExprPtr& input = call.args[0].expr;
  if (input->type.Is(type) || input->type.Is(kVoid)) {
    return functions::Cast(input, type, functions::CastMode::kExplicit, settings);
  }
  throw Error("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "argument 1 of `{}` must be {}, not {}",
              call.name, DataType(type).ToSql(), Excerpt(input->type.ToSql()));
}

bool Restarts(const Options& options, const char* key, const char* fallback) {
  const std::string mode = Lower(options.Text(key, fallback));
  if (mode == "restart" || mode == "none") return mode == "restart";
  throw Error("INVALID_OPTION_VALUE", "`{}` must be restart or none, not '{}'", key, mode);
}

/// Tells calls apart in a plan, so it holds no credential. It stays as the schema evolves.
kernel::CallKey KeyOf(const std::string& name, const Subject& subject) {
  kernel::CallKey key{name,
                      {subject.name, subject.message.value_or(""), subject.schema.value_or("")}};
  for (const auto& [option, value] : subject.options) {
    if (Lower(option).find("registry") == std::string::npos)
      key.parameters.push_back(fmt::format("{}={}", option, value));
  }
  key.parameters.push_back(subject.registry->name());
  return key;
}

ExprPtr WithRegistry(const FunctionCall& call, const Options& options,
                     const ParserContext& context) {
  const std::string name = Lower(call.name);
  if (context.before_reaching_out) context.before_reaching_out();
  const bool is_avro = name.ends_with("avro");
  const bool reads = name.starts_with("from");
  Subject subject{.name = options.Text(kSubject, ""), .options = options};
  (is_avro ? subject.schema : subject.message) = TextAt(call, 1);
  if (is_avro && reads && !subject.schema) subject.schema = options.Get("avroSchema");
  if (!is_avro && !subject.message) subject.message = options.Get("schema.registry.protobuf.name");
  if (!options.Has(kAddress) || (subject.name.empty() && !(reads && subject.schema))) {
    throw Error("INVALID_OPTION_VALUE", "`{}` needs both `{}` and `{}`", name, kAddress, kSubject);
  }
  subject.restarts = is_avro
                         ? Restarts(options, "avroSchemaEvolutionMode", "none")
                         : Restarts(options, "schema.registry.schema.evolution.mode", "restart");
  subject.registry = std::make_shared<SchemaRegistry>(
      *options.Get(kAddress), options,
      [&](const std::string& path) { return context.files.ReadAll(context.locate(path)); });
  if (!reads) {
    const ExprPtr& value = call.args[0].expr;
    const auto make = is_avro ? RegistryAvroEncoder : RegistryProtobufEncoder;
    kernel::CallKey key = KeyOf(name, subject);
    key.digest = value->type.ToString();
    return functions::EncodeEach(key, value, make(subject, value->type));
  }
  const ExprPtr bytes = Input(call, kBinary, context.settings);
  const auto decoder = is_avro ? RegistryAvroDecoder(subject) : RegistryProtobufDecoder(subject);
  const auto format = is_avro ? formats::RecordFormat::kAvro : formats::RecordFormat::kProtobuf;
  return functions::DecodeEach(KeyOf(name, subject), bytes,
                               FollowingMode(decoder, format, options));
}

/// Of a descriptor set, or of a .proto file whose imports lie in its folder or one above that.
std::string DescriptorsAt(const std::string& path, storage::FileSystem& files) {
  if (!path.ends_with(".proto")) return files.ReadAll(path);
  const std::string root(storage::BaseName(path));
  const auto find = [&](const std::string& name) -> std::optional<formats::protobuf::ProtoFile> {
    if (name == root) return {{files.ReadAll(path)}};
    for (size_t end = path.size(); end != std::string::npos && end > 0;) {
      end = path.rfind('/', end - 1);
      const std::string candidate = path.substr(0, end + 1) + name;
      if (files.Stat(candidate)) return {{files.ReadAll(candidate)}};
    }
    return std::nullopt;
  };
  return formats::protobuf::CompileProto(root, find);
}

}  // namespace

bool IsParser(std::string_view name) {
  constexpr std::string_view kNames[] = {"from_avro", "from_json", "from_protobuf", "to_avro",
                                         "to_protobuf"};
  return std::ranges::count(kNames, Lower(name)) > 0;
}

functions::BoundCall BindParser(const FunctionCall& call, const ParserContext& context) {
  const std::string name = Lower(call.name);
  const Options options = OptionsOf(call);
  if (call.args.empty() || !call.args[0].expr) return BindCall(call, context.settings);
  // Options stay out of the column's name, as they may hold credentials.
  const std::string text = fmt::format("{}({})", name, call.args[0].text);
  const bool names_registry = options.Has(kAddress) || options.Has(kSubject);
  if (name == "from_json") {
    if (names_registry) throw Unsupported("from_json with a schema registry");
    if (!options.Has("schemaLocationKey")) return BindCall(call, context.settings);
    if (TextAt(call, 1)) {
      throw Error("INVALID_OPTION_VALUE",
                  "from_json takes a schema or a `schemaLocationKey`, not both")
          .Hint("give NULL for the schema, and its columns as `schemaHints`");
    }
    return {GrowingJson(Input(call, kString, context.settings), options, context), text};
  }
  // A lone datum does not say which calendar it is in.
  constexpr KeyRule kRefused[] = {Refused(Rebase::kOption, "CORRECTED"),
                                  Refused("positionalFieldMatching", "false")};
  KeyTable("option", {kRefused}, UnknownKey::kPass).Check(options);
  if (names_registry) return {WithRegistry(call, options, context), text};
  FunctionCall plain = call;
  if (const auto path = name.ends_with("protobuf") ? TextAt(call, 2) : std::nullopt) {
    if (context.before_reaching_out) context.before_reaching_out();
    plain.args[2].expr =
        kernel::MakeLiteral(DescriptorsAt(context.locate(*path), context.files), kBinary);
  }
  return BindCall(plain, context.settings);
}

}  // namespace headrace::connectors
