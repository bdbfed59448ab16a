#include <limits>

#include "formats/from_text.h"
#include "formats/json/decoder.h"
#include "formats/json/index.h"
#include "formats/json/inference.h"

namespace headrace::formats {
namespace {

using Outcome = JsonDecoder::Outcome;

class JsonTextDecoder final : public TextDecoder {
 public:
  JsonTextDecoder(const DataType& type, const Options& options, const Settings& settings)
      : options_(options, settings),
        index_(options_.dialect),
        decoder_(type, options_, /*notes_unknown=*/false),
        is_struct_(type.Is(TypeId::kStruct)),
        wraps_objects_(type.Is(TypeId::kArray) && type.element().Is(TypeId::kStruct)) {
    options_.CheckModeOfFunction("from_json");
    if (is_struct_) corrupt_column_ = options_.FindCorruptColumn(type.fields());
  }

  void Decode(std::string_view text, kernel::ColumnWriter& out, size_t row) override {
    if (Trim(text).empty()) return out.SetNull(row);
    Outcome outcome = Read(index_.Unchecked(text), out, row);
    if (outcome == Outcome::kInvalid) {
      out.ClearNull(row);
      if (const auto cursor = index_.Checked(text)) outcome = Read(*cursor, out, row);
    }
    const std::string problem = Problem(outcome);
    if (!problem.empty() && options_.mode == ParseMode::kFailFast) {
      throw MalformedRecord(text, problem);
    }
    if (outcome != Outcome::kDone) Blank(out, row);
    if (!corrupt_column_) return;
    kernel::ColumnWriter& corrupt = out.child(*corrupt_column_);
    corrupt.ClearNull(row);
    problem.empty() ? corrupt.SetNull(row) : corrupt.SetString(row, text);
  }

 private:
  Outcome Read(JsonCursor cursor, kernel::ColumnWriter& out, size_t row) {
    if (!cursor.AtContainer()) return cursor.Skip() ? Outcome::kIncompatibility : Outcome::kInvalid;
    if (!wraps_objects_ || cursor.Peek() != '{') return decoder_.Decode(cursor, out, row);
    JsonCursor end = cursor;
    if (!end.Skip()) return Outcome::kInvalid;
    cursor = index_.Unchecked(fmt::format("[{}]", cursor.Until(end.position())));
    return decoder_.Decode(cursor, out, row);
  }

  std::string Problem(Outcome outcome) const {
    if (outcome == Outcome::kDone) return decoder_.FirstIncompatibility();
    return outcome == Outcome::kIncompatibility ? "it does not fit the schema"
                                                : "it is not valid JSON";
  }

  /// A malformed struct is one of NULLs; a malformed array or map is NULL.
  void Blank(kernel::ColumnWriter& out, size_t row) const {
    if (!is_struct_) return out.SetNull(row);
    for (size_t i = 0; i < out.type().fields().size(); ++i) out.child(i).SetNull(row);
  }

  JsonOptions options_;
  JsonIndex index_;
  JsonDecoder decoder_;
  bool is_struct_;
  /// Whether a lone object is read as an array of one.
  bool wraps_objects_;
  std::optional<size_t> corrupt_column_;
};

}  // namespace

std::unique_ptr<TextDecoder> MakeJsonDecoder(const DataType& type, const Options& options,
                                             const Settings& settings) {
  if (!type.IsNested()) {
    throw Error("DATATYPE_MISMATCH.INVALID_JSON_SCHEMA",
                "JSON is read as a struct, an array or a map, not as {}", type.ToSql());
  }
  return std::make_unique<JsonTextDecoder>(type, options, settings);
}

DataType InferJsonType(std::string_view text, const Options& options, const Settings& settings) {
  if (Trim(text).empty()) return TypeId::kString;
  const JsonOptions json(options, settings);
  JsonIndex index(json.dialect);
  const auto cursor = index.Checked(text);
  if (!cursor) throw MalformedRecord(text, "it is not valid JSON").Hint("");
  JsonInference inference(json, std::numeric_limits<int>::max());
  inference.Add(*cursor);
  const DataType type = inference.type();
  if (const auto settled = SettleJsonType(type, json, /*keep_empty_objects=*/false))
    return *settled;
  if (!type.IsNested()) return TypeId::kString;
  return type.Is(TypeId::kArray) ? DataType::Array(DataType::Struct({})) : DataType::Struct({});
}

}  // namespace headrace::formats
