#include "formats/json/decoder.h"
#include "formats/json/reader.h"
#include "formats/json/records.h"

namespace headrace::formats {
namespace {

class JsonFormat final : public FileFormat {
 public:
  JsonFormat(const kernel::Engine& engine, const FormatSpec& spec)
      : files_(engine.files()), encoding_(spec.options), rules_(spec) {}

  void CheckSchema(const Schema& schema) const override {
    rules_.options.FindCorruptColumn(schema);
    JsonDecoder(DataType::Struct(schema), rules_.options);
  }

  int64_t PartBytes(const storage::FileInfo& file) const override {
    return rules_.options.multi_line ? kWholeFile : encoding_.PartBytes(file);
  }

  std::string WhyIncomplete(const storage::FileInfo& file) const override {
    if (PartBytes(file) == kWholeFile) return "";
    if (!IsCutShort(UnendedLine(files_, file), rules_.options.dialect)) return "";
    return kLastLineCutShort;
  }

  bool ResumesAt(const storage::FileInfo& file, int64_t offset) const override {
    return !rules_.options.multi_line && IsBetweenLines(files_, file, encoding_, offset);
  }

  Schema Infer(const FilePart& part) const override {
    TextPart text = Open(part);
    JsonRecords records(text, rules_.options);
    JsonInference inference(rules_.options, rules_.depth_typed);
    bool malformed = false;
    while (records.Next()) {
      std::optional<JsonCursor> cursor = records.Unchecked();
      if (cursor->Peek() == '{' && inference.Covers(*cursor)) continue;
      if (!JsonCursor(*cursor).Skip()) cursor = records.Checked();
      const bool object = cursor && cursor->Peek() == '{';
      if (object) inference.Add(*cursor);
      malformed |= !object;
    }
    Schema draft = inference.type().fields();
    if (malformed) draft.push_back(kMalformedMark);
    return draft;
  }

  Schema Settle(std::span<const Schema> drafts) const override {
    DataType type;
    bool malformed = false;
    for (Schema draft : drafts) {
      malformed |= std::erase(draft, kMalformedMark) > 0;
      type = CommonType(type, DataType::Struct(std::move(draft)));
    }
    if (malformed && type.fields().empty()) {
      throw Error("UNABLE_TO_INFER_SCHEMA", "the files hold no JSON object")
          .Hint(rules_.options.multi_line ? "check `format`" : std::string(kMultiLineHint));
    }
    if (malformed && rules_.options.mode == ParseMode::kPermissive) {
      type = CommonType(type, DataType::Struct({{rules_.options.corrupt_column, TypeId::kString}}));
    }
    return rules_.Settle(type);
  }

  std::unique_ptr<kernel::BatchReader> Read(const FilePart& part,
                                            ReadRequest request) const override {
    return ReadJson(Open(part), rules_, std::move(request));
  }

 private:
  /// In the draft of a part with malformed records. No JSON value is inferred as BINARY.
  inline static const Field kMalformedMark{"", TypeId::kBinary};

  TextPart Open(const FilePart& part) const {
    return {files_, part, encoding_, /*whole_lines=*/!rules_.options.multi_line};
  }

  storage::FileSystem& files_;
  TextEncoding encoding_;
  JsonRules rules_;
};

}  // namespace

FormatKind JsonKind() {
  return {
      .name = "json",
      .extensions = {"json", "jsonl", "ndjson"},
      .options = ReadOptions::RulesWith(
          {Honoured("allowBackslashEscapingAnyCharacter"), Honoured("allowComments"),
           Honoured("allowNonNumericNumbers"), Honoured("allowNumericLeadingZeros"),
           Honoured("allowSingleQuotes"), Honoured("allowUnquotedControlChars"),
           Honoured("allowUnquotedFieldNames"), Honoured("dropFieldIfAllNull"),
           Honoured("inferTimestamp"), Honoured("prefersDecimal"), Honoured("primitivesAsString"),
           Refused("enableDateTimeParsingFallback", "false"), Refused("singleVariantColumn")}),
      .make = MakeFormat<JsonFormat>};
}

}  // namespace headrace::formats
