#include "formats/csv/head.h"

#include <algorithm>
#include <map>

#include "formats/csv/cells.h"
#include "formats/csv/spellings.h"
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
  /// An empty cell follows one that is not.
  bool has_inner_gap = false;
  bool has_number = false;
  /// A number, a date or an amount, in any spelling.
  bool has_figure = false;
  /// Cells such as 1,5, and others with a comma.
  size_t decimal_commas = 0;
  size_t other_commas = 0;
};

bool IsFigure(std::string_view cell) {
  return IsAmount(cell) || (cell.find_first_of("0123456789") != cell.npos &&
                            cell.find_first_not_of("0123456789+-.,:/ TZ") == cell.npos);
}

Shape ShapeOf(std::span<const std::string_view> cells, std::string_view null_value) {
  Shape shape{.cells = cells.size(), .starts_filled = cells[0] != null_value};
  for (const std::string_view cell : cells) {
    shape.has_inner_gap |= cell == null_value && shape.filled > 0;
    shape.filled += cell != null_value;
    const bool is_number = ParseDouble(cell).has_value(), is_figure = is_number || IsFigure(cell);
    shape.has_number |= is_number;
    shape.has_figure |= is_figure;
    if (const auto commas = std::ranges::count(cell, ','))
      ++(commas == 1 && is_figure ? shape.decimal_commas : shape.other_commas);
  }
  return shape;
}

std::vector<Shape> ShapesOf(std::span<const Sample> samples, CsvOptions options,
                            std::string_view separator) {
  options.separator = separator;
  CsvTokenizer tokenizer(options);
  std::vector<Shape> shapes;
  for (const Sample& sample : samples) {
    tokenizer.Cut(sample.text);
    if (!tokenizer.is_sound() && options.may_double_quotes)
      tokenizer.Cut(sample.text, options.quote);
    shapes.push_back(ShapeOf(tokenizer.cells(), options.null_value));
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

bool IsEven(std::span<const Shape> shapes) {
  return std::ranges::all_of(shapes, [&](auto& shape) { return shape.cells == shapes[0].cells; });
}

/// Whether `other` cuts the first record into more cells, and without a header all into as many; or
/// cuts all alike, and leaves commas in numbers.
bool CutsBetter(std::span<const Shape> other, std::span<const Shape> own, bool header) {
  if (other[0].cells > own[0].cells) return header || IsEven(other);
  return other[0].cells > 1 && IsEven(other) &&
         std::ranges::any_of(other, &Shape::decimal_commas) &&
         (!IsEven(own) || std::ranges::none_of(other, &Shape::other_commas));
}

/// The record that is the header, if the first is a title; else 0. A title of one cell takes
/// less proof, unless `is_guess`.
size_t HeaderAfterTitle(std::span<const Shape> shapes, bool is_guess) {
  const Shape& first = shapes[0];
  for (size_t i = 1; i < shapes.size(); ++i) {
    const Shape& shape = shapes[i];
    if (shape.filled <= std::max<size_t>(first.filled, 1)) continue;
    // No header names only one of so many columns, but a header may have years for names.
    if (!is_guess && first.filled == 1 && first.has_inner_gap && first.cells > 2 &&
        shape.filled > 2 && shape.cells == first.cells)
      return i;
    if (shape.has_number) continue;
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

/// The first record that is full and has no number, if those above it have gaps; else 0. The gaps
/// at the start of a header are those of an index, as pandas writes it.
size_t FirstFullRecord(std::span<const Shape> shapes) {
  if (!shapes[0].has_inner_gap) return 0;
  const auto full =
      std::ranges::find_if(shapes, [](const Shape& shape) { return shape.filled == shape.cells; });
  if (full == shapes.end() || full->has_figure || full->cells != shapes[0].cells) return 0;
  const bool has_rows_above = std::ranges::any_of(
      shapes.begin() + 1, full,
      [&](const Shape& shape) { return shape.has_number && shape.filled > shapes[0].filled; });
  return has_rows_above ? 0 : full - shapes.begin();
}

/// Whether there are records, and each has a number or a date, unless it is empty.
bool AllHaveFigures(std::span<const Shape> shapes) {
  return std::ranges::any_of(shapes, &Shape::has_figure) &&
         std::ranges::all_of(
             shapes, [](const Shape& shape) { return shape.has_figure || shape.filled == 0; });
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
  if (const size_t header = options.header && !options.skip_rows_given ? FirstFullRecord(own) : 0) {
    title_advice(header, "");
    // Above nothing but text, a header with an unnamed column looks the same.
    if (!AllHaveFigures(std::span(own).subspan(header + 1))) head.deciding_option.clear();
    return;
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
