#include "formats/from_text.h"
#include "formats/json_writer.h"
#include "functions/binding/constant_arguments.h"
#include "functions/binding/function.h"
#include "functions/binding/reuse.h"

namespace headrace::functions {
namespace {

using enum TypeId;

template <auto make_decoder>
ExprPtr Decode(Call& call) {
  const DataType type = SchemaArgument(call, 1);
  call.text = type.Is(kMap) ? "entries" : call.Print(call.name, 1);
  if (type.Is(kVariant) && call.name == "from_json") {
    const bool fails = EqualsIgnoreCase(OptionsArgument(call, 2).Text("mode", ""), "FAILFAST");
    return call.Apply(fails ? "parse_json" : "try_parse_json", {call.args[0]});
  }
  if (call.settings.time_parser == Settings::TimeParser::kLegacy) call.DependOn("legacy_patterns");
  Pooled<formats::TextDecoder> decoder(
      [type, options = OptionsArgument(call, 2), settings = call.settings] {
        return make_decoder(type, options, settings);
      });
  *decoder;  // Refuses a bad type or option now.
  call.always_nullable = true;
  return call.Map(type, {call.args[0]}, [decoder](Row& row, Text text) mutable {
    decoder->Decode(text, *row.out.column, row.out.row);
  });
}

template <auto infer>
ExprPtr InferSchema(Call& call) {
  call.text = call.Print(call.name, 1);
  return StringLiteral(
      infer(TextArgument(call, 0), OptionsArgument(call, 1), call.settings).ToSql());
}

ExprPtr ToJson(Call& call) {
  if (!call.type(0).IsNested() && !call.type(0).Is(kVariant)) {
    throw call.Mismatch("INVALID_JSON_SCHEMA", "the value must be a struct, array, map or variant");
  }
  call.text = call.Print(call.name, 1);
  Options options = OptionsArgument(call, 1);
  if (!call.settings.ignore_null_fields && !options.Has("ignoreNullFields")) {
    options.Set("ignoreNullFields", "false");
    call.DependOn("with_nulls");
  }
  if (options.Bool("sortKeys", false)) throw Unsupported("the option `sortKeys`");
  const auto writer = std::make_shared<const formats::JsonWriter>(options, call.settings.zone);
  return call.Map(kString, {call.args[0]}, [writer](Row& row, Cell value) -> Text {
    writer->Append(*value.column, value.row, row.Buffer());
    return row.buffer;
  });
}

constexpr Function kFunctions[] = {
    {"from_json(json STRING, schema ANY, [options ANY])", "JSON text as a value of the schema.",
     Decode<formats::MakeJsonDecoder>},
    {"to_json(value ANY, [options ANY]) -> STRING?", "A nested value as JSON text.", ToJson},
    {"schema_of_json(json STRING!, [options ANY])", "The schema of a constant JSON text.",
     InferSchema<formats::InferJsonType>},
    {"from_csv(csv STRING, schema ANY, [options ANY])", "A line of CSV as a struct.",
     Decode<formats::MakeCsvDecoder>},
    {"schema_of_csv(csv STRING!, [options ANY])", "The schema of a constant line of CSV.",
     InferSchema<formats::InferCsvType>},
};

constexpr Function kXmlFunctions[] = {
    {"from_xml(xml STRING, schema ANY, [options ANY])", "An XML element as a struct.",
     Decode<formats::MakeXmlDecoder>},
    {"schema_of_xml(xml STRING!, [options ANY])", "The schema of a constant XML text.",
     InferSchema<formats::InferXmlType>},
};

}  // namespace

extern constexpr FunctionGroup kRecords = {"JSON and CSV", kFunctions};
extern constexpr FunctionGroup kXmlReading = {"XML", kXmlFunctions};

}  // namespace headrace::functions
