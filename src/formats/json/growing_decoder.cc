#include "formats/json/growing_decoder.h"

#include "formats/inferred_types.h"
#include "formats/json/inference.h"
#include "formats/json/reprint.h"

namespace headrace::formats {

using Outcome = JsonDecoder::Outcome;

GrowingJsonDecoder::GrowingJsonDecoder(Shape shape, const Options& options,
                                       const Settings& settings)
    : shape_(std::move(shape)),
      options_(options, settings),
      index_(options_.dialect),
      decoder_(DataType::Struct(shape_.fields), options_),
      corrupt_column_(options_.FindCorruptColumn(shape_.fields)),
      columns_(shape_.fields.size()) {
  options_.CheckModeOfFunction("from_json");
  options_.keeps_digits = !options_.prefers_decimal;
  decoder_.NoteRounding(DataType::Struct(shape_.hinted));
}

std::string GrowingJsonDecoder::Read(std::string_view text, size_t row) {
  if (shape_.is_array && text.starts_with('[')) {
    text = wrapped_.assign("{\"value\":").append(text).append("}");
  }
  const auto each_column = [&](void (kernel::ColumnWriter::*action)(size_t)) {
    for (kernel::ColumnWriter* column : columns_) {
      if (column) (column->*action)(row);
    }
  };
  JsonCursor start = index_.Unchecked(text);
  JsonCursor cursor = start;
  Outcome outcome = decoder_.DecodeFields(cursor, columns_, row);
  if (outcome == Outcome::kInvalid) {
    if (const auto checked = index_.Checked(text)) {
      each_column(&kernel::ColumnWriter::ClearNull);
      cursor = start = *checked;
      outcome = decoder_.DecodeFields(cursor, columns_, row);
    }
  }
  if (outcome != Outcome::kDone) {
    each_column(&kernel::ColumnWriter::SetNull);
    return outcome == Outcome::kIncompatibility ? "it does not fit the schema"
                                                : "it is not valid JSON";
  }
  if (decoder_.strays().empty()) return "";
  if (!shape_.rescues) return decoder_.FirstIncompatibility();
  std::vector<const char*> chosen;
  for (const JsonDecoder::Stray& stray : decoder_.strays())
    chosen.push_back(stray.member.position());
  AppendChosenMembers(start, chosen, rescued_.Members());
  return "";
}

void GrowingJsonDecoder::Decode(std::string_view text, kernel::ColumnWriter& out, size_t row,
                                Met& met) {
  if (Trim(text).empty()) return out.SetNull(row);
  for (size_t i = 0; i < columns_.size(); ++i)
    columns_[i] = i == corrupt_column_ ? nullptr : &out.child(i);
  const std::string problem = Read(Trim(text), row);
  if (!problem.empty() && options_.mode == ParseMode::kFailFast)
    throw MalformedRecord(text, problem);
  if (corrupt_column_) {
    kernel::ColumnWriter& corrupt = out.child(*corrupt_column_);
    problem.empty() ? corrupt.SetNull(row) : corrupt.SetString(row, text);
  } else if (!problem.empty() && shape_.rescues) {
    rescued_.AddText(options_.corrupt_column, text);
  }
  if (shape_.rescues) rescued_.MoveTo(out.child(columns_.size()), row, "");
  for (const JsonDecoder::Stray& stray : decoder_.strays())
    (stray.cause == JsonDecoder::Stray::Cause::kUnknown ? met.unknown : met.incompatibility) = true;
}

DataType GrowingJsonDecoder::Infer(const kernel::ColumnView& texts, size_t rows, bool of_arrays,
                                   bool only_numbers) {
  JsonOptions options = options_;
  options.only_numbers = only_numbers;
  JsonInference inference(options, INT32_MAX);
  for (size_t row = 0; row < rows; ++row) {
    if (texts.IsNull(row)) continue;
    const auto cursor = index_.Checked(texts.Get<std::string_view>(row));
    if (cursor && cursor->Peek() == (of_arrays ? '[' : '{')) inference.Add(*cursor);
  }
  if (inference.type().Is(TypeId::kVoid)) return {};
  const auto type = SettleJsonType(MergeCaseVariants(inference.type()), options, true);
  return type && type->IsNested() ? *type : DataType();
}

}  // namespace headrace::formats
