#include <algorithm>

#include "base/log.h"
#include "formats/csv/cells.h"
#include "formats/csv/quoting.h"
#include "formats/csv/reader.h"
#include "formats/csv/spellings.h"
#include "formats/inferred_types.h"
#include "formats/name_index.h"

namespace headrace::formats {
namespace {

/// Auto Loader takes the first line for a header whenever it infers.
Options WithDefaults(const FormatSpec& spec) {
  Options options = spec.options;
  if (!spec.as_spark && !spec.schema_given && !options.Has("header")) options.Set("header", "true");
  return options;
}

class CsvFormat final : public FileFormat {
 public:
  CsvFormat(const kernel::Engine& engine, const FormatSpec& spec)
      : files_(engine.files()),
        encoding_(spec.options),
        options_(WithDefaults(spec), spec.settings),
        quotings_(files_, encoding_, options_),
        infer_types_(spec.infer_types),
        only_numbers_(spec.only_numbers),
        schema_given_(spec.schema_given),
        merges_files_(!spec.as_spark || spec.options.Bool("mergeSchema", false)),
        hints_(Lower(spec.options.Text("schemaHints", ""))) {}

  void CheckSchema(const Schema& schema) const override {
    options_.FindCorruptColumn(schema);
    CheckCsvColumns(schema);
  }

  int64_t PartBytes(const storage::FileInfo& file) const override {
    return options_.multi_line ? kWholeFile : encoding_.PartBytes(file);
  }

  std::string WhyIncomplete(const storage::FileInfo& file) const override {
    if (PartBytes(file) == kWholeFile) return "";
    const std::string line = UnendedLine(files_, file);
    if (Trim(line).empty() || (options_.comment && line[0] == options_.comment)) return "";
    CsvTokenizer last(options_);
    last.Cut(line);
    if (!last.is_sound() && options_.may_double_quotes) last.Cut(line, options_.quote);
    const bool ends_a_cell =
        options_.may_join_lines && std::ranges::count(line, options_.quote) % 2 == 1;
    const bool cut =
        last.open_quote() || (!ends_a_cell && last.cells().size() < HeadOf(file).cells.size());
    return cut ? kLastLineCutShort : "";
  }

  bool ResumesAt(const storage::FileInfo& file, int64_t offset) const override {
    if (options_.multi_line || !IsBetweenLines(files_, file, encoding_, offset)) return false;
    return OfWholeRecords({file, offset, file.size}, HeadOf(file)).begin <=
           LineStart(*files_.Open(file.path), offset, file.size);
  }

  Schema Infer(const FilePart& part) const override {
    const CsvHead head = HeadOf(part.file);
    head.CheckForm(std::nullopt);
    Schema draft = Untyped(head);
    if (!infer_types_) return draft;
    TextPart text(files_, OfWholeRecords(part, head), encoding_);
    for (CsvRecords records = DataRecords(text, head, options_); records.Next();) {
      const auto cells = records.tokens().cells();
      for (size_t i = 0; i < std::min(cells.size(), draft.size()); ++i) {
        if (only_numbers_ && !IsNumber(cells[i])) continue;
        InferCsvCell(cells[i], options_, draft[i].type);
      }
    }
    if (part.begin == 0 && !has_advised_.exchange(true)) Advise(part, head, draft);
    return draft;
  }

  Schema Settle(std::span<const Schema> drafts) const override {
    Schema schema;
    NameIndex names;
    for (const Schema& draft : drafts) {
      const bool adds_columns = merges_files_ || schema.empty();
      for (size_t i = 0; i < draft.size(); ++i) {
        if (adds_columns && !names.Find(draft[i].name)) {
          names.Add(draft[i].name);
          schema.push_back(draft[i]);
        } else if (adds_columns || i < schema.size()) {
          DataType& type = schema[adds_columns ? names.Find(draft[i].name)->position : i].type;
          type = CommonCsvType(type, draft[i].type, options_);
        }
      }
      CheckInferredFields(schema.size());
    }
    for (Field& field : schema) {
      if (field.type.Is(TypeId::kVoid)) field.type = TypeId::kString;
    }
    return schema;
  }

  std::unique_ptr<kernel::BatchReader> Read(const FilePart& part,
                                            ReadRequest request) const override {
    const CsvHead head = HeadOf(part.file);
    head.CheckForm(schema_given_ ? std::optional(request.schema.size()) : std::nullopt);
    const CsvMatch match = MatchOf(head, request);
    const auto is_new = [&](const std::string& name) { return !FindField(request.schema, name); };
    if (request.on_new_fields && match == CsvMatch::kByName &&
        std::ranges::any_of(head.names, is_new)) {
      request.on_new_fields(Settle({{Untyped(head)}}));
    }
    const FilePart records = OfWholeRecords(part, head);
    return ReadCsv({files_, records, encoding_}, head, match, options_, std::move(request),
                   std::bind_front(&CsvFormat::Review, this, records, head.cells.size()));
  }

 private:
  CsvHead HeadOf(const storage::FileInfo& file) const {
    CsvHead head({files_, {file, 0, file.size}, encoding_}, options_);
    head.quoting = [this, file] { return quotings_.Of(file); };
    return head;
  }

  /// Moves an end of `part` that lies within a quoted cell to the end of that record.
  FilePart OfWholeRecords(FilePart part, const CsvHead& head) const {
    constexpr int64_t kLookBackBytes = 64 << 10;
    if (!options_.may_join_lines || part.end - part.begin == part.file.size) return part;
    for (int64_t* at : {&part.begin, &part.end})
      *at = RecordStart(files_, part.file, *at, kLookBackBytes, options_, head.cells.size());
    return part;
  }

  void Review(const FilePart& part, size_t width, const CsvRecords& records) const {
    if (records.ended_in_quote() && options_.may_join_lines &&
        RecordStart(files_, part.file, part.end, part.end - part.begin, options_, width) !=
            part.end) {
      throw Error("CSV_FORM_AMBIGUOUS", "a very long quoted cell spans lines at byte {}", part.end)
          .Hint("set multiLine => true");
    }
    if (records.dropped_backslash() && !has_noted_backslash_.exchange(true)) {
      Warn(
          fmt::format("{}: two backslashes in a quoted cell are read as one, as Spark writes and "
                      "reads CSV; set escape => '{}' if both are text, or escape => '\\\\' if not",
                      part.file.path, options_.quote));
    }
    const std::string needed = records.OptionsForSpark();
    if (needed.empty() || has_noted_quoting_.exchange(true)) return;
    Warn(fmt::format("{} is quoted as spreadsheets save CSV, and is read so; Spark needs {} for it",
                     part.file.path, needed));
  }

  /// Tells of STRING columns whose first cells look like dates or numbers.
  void Advise(const FilePart& part, const CsvHead& head, const Schema& draft) const {
    constexpr int kRowsMax = 50;
    std::vector<std::vector<std::string>> samples(draft.size());
    TextPart text(files_, part, encoding_);
    CsvRecords records = DataRecords(text, head, options_);
    for (int row = 0; row < kRowsMax && records.Next(); ++row) {
      const auto cells = records.tokens().cells();
      for (size_t i = 0; i < std::min(cells.size(), draft.size()); ++i) {
        if (!cells[i].empty() && cells[i] != options_.null_value)
          samples[i].push_back(Excerpt(cells[i]));
      }
    }
    for (size_t i = 0; i < draft.size(); ++i) {
      if (!draft[i].type.Is(TypeId::kString) || hints_.find(Lower(draft[i].name)) != hints_.npos)
        continue;
      if (const std::string advice = AdviceOnSpelling(samples[i]); !advice.empty())
        Warn(fmt::format("{}: `{}` is inferred as STRING, but {}", part.file.path, draft[i].name,
                         advice));
    }
  }

  bool IsNumber(std::string_view cell) const {
    DataType type;
    InferCsvCell(cell, options_, type);
    return type.IsNumeric();
  }

  static Schema Untyped(const CsvHead& head) {
    Schema schema;
    for (const std::string& name : head.names) schema.push_back({name});
    return schema;
  }

  CsvMatch MatchOf(const CsvHead& head, const ReadRequest& request) const {
    if (!schema_given_) return merges_files_ ? CsvMatch::kByName : CsvMatch::kByPosition;
    const bool shares_a_name = std::ranges::any_of(head.names, [&](const std::string& name) {
      return FindField(request.schema, name).has_value();
    });
    return options_.header && request.rescue && shares_a_name ? CsvMatch::kByName
                                                              : CsvMatch::kByPosition;
  }

  storage::FileSystem& files_;
  TextEncoding encoding_;
  CsvOptions options_;
  mutable CsvQuotings quotings_;
  bool infer_types_;
  bool only_numbers_;
  bool schema_given_;
  /// Whether an inferred schema has the columns of all files, or those of the first.
  bool merges_files_;
  std::string hints_;
  mutable std::atomic<bool> has_advised_ = false;
  mutable std::atomic<bool> has_noted_quoting_ = false;
  mutable std::atomic<bool> has_noted_backslash_ = false;
};

}  // namespace

FormatKind CsvKind() {
  return {.name = "csv",
          .extensions = {"csv", "tsv"},
          .options = ReadOptions::RulesWith({Honoured("comment"),
                                             Honoured("delimiter"),
                                             Honoured("emptyValue"),
                                             Honoured("enforceSchema"),
                                             Honoured("escape"),
                                             Honoured("header"),
                                             Honoured("ignoreLeadingWhiteSpace"),
                                             Honoured("ignoreTrailingWhiteSpace"),
                                             Harmless("maxCharsPerColumn"),
                                             Harmless("maxColumns"),
                                             Honoured("nanValue"),
                                             Honoured("negativeInf"),
                                             Honoured("nullValue"),
                                             Honoured("positiveInf"),
                                             Honoured("preferDate"),
                                             Honoured("quote"),
                                             Honoured("sep"),
                                             Honoured("skipRows"),
                                             Refused("unescapedQuoteHandling", "STOP_AT_DELIMITER"),
                                             Refused("charToEscapeQuoteEscaping"),
                                             Refused("enableDateTimeParsingFallback", "false"),
                                             Refused("singleVariantColumn")}),
          .make = MakeFormat<CsvFormat>};
}

}  // namespace headrace::formats
