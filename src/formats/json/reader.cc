#include "formats/json/reader.h"

#include "formats/json/decoder.h"
#include "formats/json/records.h"
#include "formats/json/reprint.h"
#include "formats/record_reader.h"

namespace headrace::formats {
namespace {

using Outcome = JsonDecoder::Outcome;
using Cause = JsonDecoder::Stray::Cause;

class JsonReader final : public RecordReader {
 public:
  JsonReader(TextPart part, const JsonRules& rules, ReadRequest wanted)
      : RecordReader(std::move(part), rules.options, std::move(wanted)),
        rules_(rules),
        records_(text(), rules.options),
        decoder_(DataType::Struct(request().schema), rules.options) {}

 private:
  bool ReadRecord(size_t row, Record& record) override {
    if (!records_.Next()) return false;
    record.text = records_.text();
    record.line = records_.line();
    JsonCursor start = records_.Unchecked();
    Outcome outcome = Decode(start, row);
    if (outcome == Outcome::kInvalid) [[unlikely]] {
      if (const auto checked = records_.Checked()) {
        ForEachColumn(&kernel::ColumnWriter::ClearNull, row);
        start = *checked;
        outcome = Decode(start, row);
      }
    }
    if (outcome != Outcome::kDone) [[unlikely]] {
      ForEachColumn(&kernel::ColumnWriter::SetNull, row);
      record.problem =
          outcome == Outcome::kIncompatibility ? "it is not a JSON object" : "it is not valid JSON";
      if (IsCutShort(record.text, rules_.options.dialect)) record.hint = kMultiLineHint;
    } else if (!decoder_.strays().empty()) {
      HandleStrays(start, record);
    }
    return true;
  }

  Outcome Decode(JsonCursor cursor, size_t row) {
    const Outcome outcome = decoder_.DecodeFields(cursor, columns(), row);
    if (outcome == Outcome::kDone && !cursor.AtEnd()) [[unlikely]] {
      cursor.Take(',');
      if (!cursor.AtEnd()) NoticeTail();
    }
    return outcome;
  }

  void NoticeTail() {
    Notice("tail", records_.line(), [] {
      return "text after the line's first object is not read; for several objects on a line, set "
             "multiLine => true";
    });
  }

  void ForEachColumn(void (kernel::ColumnWriter::*action)(size_t), size_t row) {
    for (kernel::ColumnWriter* column : columns()) {
      if (column) (column->*action)(row);
    }
  }

  void HandleStrays(const JsonCursor& start, Record& record) {
    if (request().on_new_fields || request().rescue) {
      Rescue(start, record);
      if (request().rescue) return;
    }
    record.problem = decoder_.FirstIncompatibility();
    for (const JsonDecoder::Stray& stray : decoder_.strays()) {
      if (stray.cause != Cause::kOtherCase) continue;
      Notice("case", record.line, [&] {
        return fmt::format(
            "{} is not read as `{}`, as its case differs; to read it, set "
            "readerCaseSensitive => false",
            stray.member.Token(), stray.field->name);
      });
    }
  }

  void Rescue(const JsonCursor& start, Record& record) {
    bool unknown = false;
    chosen_.clear();
    for (const JsonDecoder::Stray& stray : decoder_.strays()) {
      if (stray.cause == Cause::kUnknown && IsIgnoredMember(start, stray.member)) continue;
      unknown |= stray.cause == Cause::kUnknown;
      chosen_.push_back(stray.member.position());
    }
    if (unknown && request().on_new_fields) {
      JsonInference inference(rules_.options, rules_.depth_typed);
      inference.Add(start);
      request().on_new_fields(rules_.Settle(inference.type()));
    }
    if (request().rescued_wanted && !chosen_.empty()) {
      AppendChosenMembers(start, chosen_, record.rescued.Members());
    }
  }

  /// Whether `member` belongs to `object` itself, and has a name that is to be ignored.
  bool IsIgnoredMember(JsonCursor object, JsonCursor member) const {
    const char* position = member.position();
    if (!request().Ignores(member.TakeName().text)) return false;
    return !object.ForEach([&] {
      if (object.position() == position) return false;
      object.TakeName();
      return object.Skip();
    });
  }

  const JsonRules& rules_;
  JsonRecords records_;
  JsonDecoder decoder_;
  std::vector<const char*> chosen_;
};

}  // namespace

std::unique_ptr<kernel::BatchReader> ReadJson(TextPart part, const JsonRules& rules,
                                              ReadRequest request) {
  return std::make_unique<JsonReader>(std::move(part), rules, std::move(request));
}

}  // namespace headrace::formats
