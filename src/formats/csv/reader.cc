#include "formats/csv/reader.h"

#include <algorithm>

#include "formats/csv/cells.h"
#include "formats/csv/spellings.h"
#include "formats/name_index.h"
#include "formats/record_reader.h"

namespace headrace::formats {
namespace {

class CsvReader final : public RecordReader {
 public:
  CsvReader(TextPart part, const CsvHead& head, CsvMatch match, const CsvOptions& options,
            ReadRequest wanted, OnCsvEnd on_end)
      : RecordReader(std::move(part), options, std::move(wanted)),
        options_(options),
        records_(DataRecords(text(), head, options)),
        on_end_(std::move(on_end)) {
    if (head.cells.empty()) return;
    match == CsvMatch::kByName ? MatchNames(head) : MatchPositions(head);
    if (!text().at_file_start()) return;
    if (!head.advice.empty()) Notice("head", head.line, [&] { return head.advice; });
    if (match == CsvMatch::kByPosition) CompareNames(head);
  }

 private:
  /// Where the cells at one position go.
  struct Target {
    std::string name;
    std::optional<size_t> column;
    bool ignored = false;
  };

  void MatchPositions(const CsvHead& head) {
    const Schema& schema = request().schema;
    std::vector<std::string> names;
    for (size_t i = 0; i < schema.size(); ++i) {
      if (!IsCorruptColumn(i)) names.push_back(schema[i].name);
    }
    size_t column = 0;
    for (const std::string& name : CsvPositions(head.names, names, request().ignored)) {
      column += IsCorruptColumn(column);
      const bool ignored = request().Ignores(name);
      targets_.push_back({name, ignored ? std::nullopt : std::optional(column++), ignored});
    }
  }

  void MatchNames(const CsvHead& head) {
    const Schema& schema = request().schema;
    NameIndex names;
    for (const Field& field : schema) names.Add(field.name);
    std::vector<bool> found(schema.size());
    for (const std::string& name : head.names) {
      Target& target = targets_.emplace_back(Target{name, std::nullopt, request().Ignores(name)});
      const auto match = names.Find(name);
      // With nowhere to rescue it to, a name in another case is better read than lost.
      if (!match || (!match->same_case && options_.case_sensitive && request().rescue)) continue;
      if (found[match->position]) continue;
      found[match->position] = true;
      target.column = match->position;
    }
    for (size_t i = 0; i < schema.size(); ++i) {
      if (!found[i]) absent_.push_back(i);
    }
  }

  /// Tells of a first record that does not go with reading by position.
  void CompareNames(const CsvHead& head) {
    std::vector<std::string> names;
    for (const Target& target : targets_) names.push_back(target.name);
    const bool same = std::ranges::equal(head.cells, names, EqualsIgnoreCase);
    if (!options_.header && same) {
      Notice("names", head.line, [] { return "the header is read as a row; set header => true"; });
    }
    if (!options_.header || same) return;
    const std::string difference =
        fmt::format("the header has ({}) where the schema has ({})",
                    Excerpt(JoinText(head.cells, ", ")), Excerpt(JoinText(names, ", ")));
    if (!options_.enforce_schema) {
      throw Error("CSV_HEADER_MISMATCH", "{}: {}", Where(head.line), difference);
    }
    for (size_t i = 0; i < head.cells.size(); ++i) {
      if (!FindField(request().schema, head.cells[i]) ||
          (i < names.size() && EqualsIgnoreCase(names[i], head.cells[i])))
        continue;
      return Notice("names", head.line, [&] {
        return difference +
               ", and columns are read by position; to read them by name, set "
               "rescuedDataColumn => '_rescued_data'";
      });
    }
  }

  bool ReadRecord(size_t row, Record& record) override {
    if (!records_.Next()) {
      on_end_(records_);
      return false;
    }
    record.text = records_.text();
    record.line = records_.line();
    const auto cells = records_.tokens().cells();
    const auto out = columns();
    for (size_t i = 0; i < targets_.size(); ++i) {
      const Target& target = targets_[i];
      const std::string_view cell = i < cells.size() ? cells[i] : options_.null_value;
      if (!target.column) {
        if (!target.ignored) Rescue(target.name, cell, record);
      } else if (out[*target.column] && !SetCsvCell(cell, options_, *out[*target.column], row)) {
        Incompatibility(target, cell, record);
      }
    }
    for (const size_t column : absent_) {
      if (out[column]) out[column]->SetNull(row);
    }
    CheckShape(record);
    return true;
  }

  void Rescue(std::string_view name, std::string_view cell, Record& record) const {
    if (request().rescued_wanted && cell != options_.null_value) record.rescued.AddText(name, cell);
  }

  void Incompatibility(const Target& target, std::string_view cell, Record& record) {
    if (request().schema[*target.column].type.IsNumeric() && IsAmount(cell)) {
      Notice("amount", record.line, [&] {
        return fmt::format("`{}` is NULL for {}, as {}", target.name, Excerpt(cell, 40),
                           kAmountAdvice);
      });
    }
    if (request().rescue) return Rescue(target.name, cell, record);
    if (!record.problem.empty()) return;
    record.problem =
        IncompatibilityProblem(target.name, request().schema[*target.column].type, cell);
  }

  void CheckShape(Record& record) {
    const CsvTokenizer& tokens = records_.tokens();
    if (tokens.open_quote()) {
      Notice("open quote", record.line, [] {
        return "a quote is not closed; if cells hold line breaks, set multiLine => true, and if "
               "quotes are plain text here, set quote => ''";
      });
    } else if (tokens.stray_quote()) {
      Notice("stray quote", record.line, [] {
        return "a quoted cell has a quote in it that is not escaped; check `escape` and `quote`";
      });
    }
    const auto cells = tokens.cells();
    if (record.text[0] == options_.separator[0] &&
        record.text.find_first_not_of(options_.separator) == record.text.npos) {
      Notice("empty", record.line, [] {
        return "a row of only separators, as a spreadsheet saves an empty row, is read as a row of "
               "NULLs; a WHERE or an expectation can drop it";
      });
    }
    if (cells.size() == targets_.size()) return;
    record.problem = CellCountProblem(cells.size(), targets_.size());
    for (size_t i = targets_.size(); i < cells.size(); ++i) {
      Rescue(PositionalName(i), cells[i], record);
    }
  }

  const CsvOptions& options_;
  CsvRecords records_;
  OnCsvEnd on_end_;
  std::vector<Target> targets_;
  /// The schema's columns that the file lacks.
  std::vector<size_t> absent_;
};

}  // namespace

std::unique_ptr<kernel::BatchReader> ReadCsv(TextPart part, const CsvHead& head, CsvMatch match,
                                             const CsvOptions& options, ReadRequest request,
                                             OnCsvEnd on_end) {
  return std::make_unique<CsvReader>(std::move(part), head, match, options, std::move(request),
                                     std::move(on_end));
}

CsvRecords DataRecords(TextPart& part, const CsvHead& head, const CsvOptions& options) {
  CsvRecords records(part, options, head.cells.size());
  records.set_doubles_quotes(head.doubles_quotes);
  records.set_file_quoting(head.quoting);
  if (head.lines_skipped > 0) {
    records.SkipLines(head.lines_skipped - part.LinesBefore(head.lines_skipped));
  }
  return records;
}

}  // namespace headrace::formats
