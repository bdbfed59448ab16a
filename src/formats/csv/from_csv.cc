#include "formats/csv/cells.h"
#include "formats/csv/tokenizer.h"
#include "formats/from_text.h"

namespace headrace::formats {
namespace {

class CsvTextDecoder final : public TextDecoder {
 public:
  CsvTextDecoder(const DataType& type, const Options& options, const Settings& settings)
      : type_(type),
        options_(options, settings),
        tokenizer_(options_),
        corrupt_column_(options_.FindCorruptColumn(type.fields())) {
    options_.CheckModeOfFunction("from_csv");
    CheckCsvColumns(type.fields());
  }

  void Decode(std::string_view text, kernel::ColumnWriter& out, size_t row) override {
    const std::string problem = SetFields(text, out, row);
    if (!problem.empty() && options_.mode == ParseMode::kFailFast) {
      throw MalformedRecord(text, problem);
    }
    if (!corrupt_column_) return;
    kernel::ColumnWriter& corrupt = out.child(*corrupt_column_);
    problem.empty() || text.empty() ? corrupt.SetNull(row) : corrupt.SetString(row, text);
  }

 private:
  /// Returns what is wrong with the record, if anything.
  std::string SetFields(std::string_view text, kernel::ColumnWriter& out, size_t row) {
    tokenizer_.Cut(text);
    const auto cells = tokenizer_.cells().first(text.empty() ? 0 : tokenizer_.cells().size());
    const Schema& fields = type_.fields();
    std::string problem;
    size_t count = 0;
    for (size_t i = 0; i < fields.size(); ++i) {
      if (i == corrupt_column_) continue;
      const std::string_view cell = count < cells.size() ? cells[count] : options_.null_value;
      ++count;
      if (!SetCsvCell(cell, options_, out.child(i), row) && problem.empty()) {
        problem = IncompatibilityProblem(fields[i].name, fields[i].type, cell);
      }
    }
    return count == cells.size() ? problem : CellCountProblem(cells.size(), count);
  }

  DataType type_;
  CsvOptions options_;
  CsvTokenizer tokenizer_;
  std::optional<size_t> corrupt_column_;
};

}  // namespace

std::unique_ptr<TextDecoder> MakeCsvDecoder(const DataType& type, const Options& options,
                                            const Settings& settings) {
  if (!type.Is(TypeId::kStruct)) {
    throw Error("INVALID_SCHEMA.NON_STRUCT_TYPE", "CSV is read as a struct, not as {}",
                type.ToSql());
  }
  return std::make_unique<CsvTextDecoder>(type, options, settings);
}

DataType InferCsvType(std::string_view text, const Options& options, const Settings& settings) {
  const CsvOptions csv(options, settings);
  CsvTokenizer tokenizer(csv);
  tokenizer.Cut(text);
  Schema fields;
  for (const std::string_view cell : tokenizer.cells()) {
    DataType type;
    InferCsvCell(cell, csv, type);
    fields.push_back(
        {PositionalName(fields.size()), type.Is(TypeId::kVoid) ? TypeId::kString : type});
  }
  return DataType::Struct(std::move(fields));
}

}  // namespace headrace::formats
