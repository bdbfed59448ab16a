#include "formats/csv/head.h"

#include <algorithm>
#include <map>

#include "formats/csv/cells.h"
#include "types/number_text.h"

namespace headrace::formats {
namespace {

/// How many records are looked at for advice.
constexpr size_t kRecordsSampled = 12;

struct Sample {
  std::string text;
  int64_t line = 0;
};

/// A record, as some separator cuts it.
struct Shape {
  size_t cells = 0;
  size_t filled = 0;
  bool starts_filled = false;
  bool has_number = false;
};

std::vector<Shape> ShapesOf(std::span<const Sample> samples, CsvOptions options,
                            std::string_view separator) {
  options.separator = separator;
  CsvTokenizer tokenizer(options);
  std::vector<Shape> shapes;
  for (const Sample& sample : samples) {
    tokenizer.Cut(sample.text);
    if (!tokenizer.is_sound() && options.may_double_quotes)
      tokenizer.Cut(sample.text, options.quote);
    const auto cells = tokenizer.cells();
    shapes.push_back({cells.size(), cells.size() - std::ranges::count(cells, options.null_value),
                      cells[0] != options.null_value, std::ranges::any_of(cells, [](auto cell) {
                        return ParseDouble(cell).has_value();
                      })});
  }
  return shapes;
}

std::vector<std::string> ColumnNames(std::vector<std::string> cells, const CsvOptions& options) {
  std::map<std::string, int, LessIgnoreCase> counts;
  for (const std::string& cell : cells) ++counts[cell];
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!options.header || cells[i].empty() || cells[i] == options.null_value) {
      cells[i] = PositionalName(i);
    } else if (counts[cells[i]] > 1) {
      cells[i] += std::to_string(i);
    }
  }
  return cells;
}

std::string SepOption(std::string_view separator) {
  return fmt::format("sep => '{}'", separator == "\t" ? "\\t" : separator);
}

/// The separator that a line such as `sep=;` names, which Excel reads and writes; or empty.
std::string_view NamedSeparator(std::string_view line) {
  if (line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
  const bool names = line.size() == 5 && EqualsIgnoreCase(line.substr(0, 4), "sep=");
  return names ? line.substr(4) : "";
}

/// Whether `other` cuts the first record into more cells; without a header, all into as many.
bool CutsBetter(std::span<const Shape> other, std::span<const Shape> own, bool header) {
  return other[0].cells > own[0].cells && (header || std::ranges::all_of(other, [&](auto& shape) {
                                             return shape.cells == other[0].cells;
                                           }));
}

/// The record that is the header, if the first is a title; else 0. A title of one cell takes
/// less proof, unless `is_guess`.
size_t HeaderAfterTitle(std::span<const Shape> shapes, bool is_guess) {
  const Shape& first = shapes[0];
  for (size_t i = 1; i < shapes.size(); ++i) {
    const Shape& shape = shapes[i];
    if (shape.filled <= std::max<size_t>(first.filled, 1) || shape.has_number) continue;
    const Shape* next = i + 1 < shapes.size() ? &shapes[i + 1] : nullptr;
    if (next ? next->cells != shape.cells : i > 1 && first.cells == 1) continue;
    const bool is_lone = first.filled == 0 || (first.filled == 1 && first.starts_filled);
    const bool rows_follow = shape.filled == shape.cells && next && next->has_number &&
                             std::ranges::none_of(shapes.first(i), [&](const Shape& above) {
                               return above.filled == shape.filled;
                             });
    const bool is_narrow = first.cells < shape.cells || 2 * first.filled < shape.filled;
    if ((is_lone && !is_guess) || (rows_follow && is_narrow)) return i;
  }
  return 0;
}

/// Whether the first record has gaps and the second is the only one without numbers. A header with
/// an unnamed column may look the same.
bool MayBeWideTitle(std::span<const Shape> shapes) {
  return shapes.size() > 3 && shapes[0].starts_filled && shapes[0].filled < shapes[1].filled &&
         shapes[0].cells == shapes[1].cells && shapes[1].filled == shapes[1].cells &&
         !shapes[1].has_number && std::ranges::all_of(shapes.subspan(2), &Shape::has_number);
}

/// Advice if a space follows each separator of the header.
std::string SpaceAdvice(std::span<const std::string> cells, const CsvOptions& options) {
  const auto spaced = [](const std::string& cell) { return cell.starts_with(' '); };
  if (!options.header || cells.size() < 2 || !std::ranges::all_of(cells.subspan(1), spaced))
    return "";
  return "the space after each separator is read as part of the cell; to drop it, set "
         "ignoreLeadingWhiteSpace => true";
}

void Advise(std::span<const Sample> samples, const CsvOptions& options, CsvHead& head) {
  if (const std::string_view named = NamedSeparator(samples[0].text); !named.empty()) {
    head.advice = fmt::format("this line names the separator; set {} and skipRows => {}",
                              SepOption(named), head.line);
    head.names_separator = true;
    return;
  }
  const auto title_advice = [&](size_t header, const std::string& more) {
    head.advice = fmt::format(
        "this seems to be a title and not the header; if the header is line {}, set skipRows => "
        "{}{}",
        samples[header].line, samples[header].line - 1, more);
    if (!options.skip_rows_given) head.deciding_option = "skipRows => 0";
  };
  const std::vector<Shape> own = ShapesOf(samples, options, options.separator);
  for (const std::string_view separator : {",", ";", "\t", "|"}) {
    if (options.separator.find(separator) != std::string::npos) continue;
    if (std::ranges::none_of(samples, [&](auto& sample) {
          return sample.text.find(separator) != std::string::npos;
        }))
      continue;
    const std::vector<Shape> other = ShapesOf(samples, options, separator);
    const size_t header = options.header ? HeaderAfterTitle(other, /*is_guess=*/true) : 0;
    if (header > 0 && other[header].cells > own[header].cells)
      return title_advice(header, " and " + SepOption(separator));
    if (!CutsBetter(other, own, options.header)) continue;
    head.advice = fmt::format("the cells seem to have another separator; if so, set {}",
                              SepOption(separator));
    if (!options.separator_given) head.deciding_option = SepOption(options.separator);
    return;
  }
  if (const size_t header = options.header ? HeaderAfterTitle(own, /*is_guess=*/false) : 0)
    return title_advice(header, "");
  if (options.header && !options.skip_rows_given && MayBeWideTitle(own)) {
    title_advice(1, "");
    return head.deciding_option.clear();
  }
  head.advice = SpaceAdvice(head.cells, options);
}

}  // namespace

CsvHead::CsvHead(TextPart text, const CsvOptions& options) : lines_skipped(options.skip_rows) {
  CsvRecords records(text, options);
  records.SkipLines(options.skip_rows);
  if (!records.Next()) return;
  cells.assign(records.tokens().cells().begin(), records.tokens().cells().end());
  line = records.line();
  names = ColumnNames(cells, options);
  if (options.header) lines_skipped = text.lines_taken();
  std::vector<Sample> samples;
  do {
    samples.push_back({std::string(records.text()), records.line()});
  } while (samples.size() < kRecordsSampled && records.Next());
  doubles_quotes = records.doubles_quotes();
  Advise(samples, options, *this);
}

void CsvHead::CheckForm(std::optional<size_t> given_columns) const {
  // A schema of one column asks for whole lines.
  if (!names_separator && (deciding_option.empty() || (given_columns == 1 && cells.size() == 1)))
    return;
  Error error("CSV_FORM_AMBIGUOUS", "at line {}, {}", line, advice);
  throw names_separator ? error : error.Hint("to read the file as it is, set " + deciding_option);
}

std::vector<std::string> CsvPositions(std::span<const std::string> names,
                                      std::vector<std::string> columns,
                                      std::span<const std::string> ignored) {
  for (size_t i = 0; i <= columns.size() && columns.size() < names.size(); ++i) {
    if (std::ranges::any_of(ignored, std::bind_front(EqualsIgnoreCase, names[i])))
      columns.insert(columns.begin() + static_cast<ptrdiff_t>(i), names[i]);
  }
  return columns;
}

}  // namespace headrace::formats
