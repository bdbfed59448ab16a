#include "formats/csv/records.h"

#include <algorithm>
#include <utility>

namespace headrace::formats {
namespace {

/// Without multiLine, a quote that stays open for longer is taken for a stray one.
constexpr size_t kJoinedBytesMax = 16 << 20;

bool MayJoin(const CsvTokenizer& tokens, size_t width) {
  return tokens.is_sound() && (width == 0 || tokens.cells().size() <= width);
}

std::string BytesAt(const storage::ReadableFile& file, int64_t begin, int64_t end) {
  std::string bytes(end - begin, '\0');
  file.ReadAt(begin, bytes);
  return bytes;
}

/// Where the last line starts that has an odd number of quotes, as the first and the last line of a
/// record have that spans lines; or npos.
size_t LastOddLine(std::string_view lines, const CsvOptions& options) {
  for (size_t quote = 0; (quote = lines.rfind(options.quote)) != lines.npos;) {
    const size_t start = lines.rfind('\n', quote) + 1;
    const std::string_view line = lines.substr(start, quote + 1 - start);
    if (std::ranges::count(line, options.quote) % 2 == 1) return start;
    lines = lines.substr(0, start);
  }
  return lines.npos;
}

}  // namespace

void CsvRecords::SkipLines(int64_t count) {
  while (count > 0 && part_.NextLine()) --count;
}

bool CsvRecords::Next() {
  while (!part_.rest().empty() || part_.Extend()) {
    text_ = part_.rest().substr(0, part_.rest().find('\n'));
    line_ = part_.lines_taken() + 1;
    const bool skipped = text_.find_first_not_of(' ') == text_.npos ||
                         (options_.comment && text_[0] == options_.comment);
    if (!skipped) tokenizer_.Cut(text_);
    int64_t lines = 1;
    if (!skipped && (!tokenizer_.is_sound() || tokenizer_.escapes())) [[unlikely]] {
      const size_t size = CutQuoted();
      text_ = part_.rest().substr(0, size);
      lines += std::ranges::count(text_, '\n');
      joined_lines_ |= lines > 1 && !options_.multi_line;
    }
    part_.Take(text_.size() + 1, lines);
    if (!skipped) return true;
  }
  return false;
}

size_t CsvRecords::CutQuoted() {
  const size_t line_size = text_.size();
  const auto fits = [&] { return width_ == 0 || tokenizer_.cells().size() == width_; };
  const bool is_sound = tokenizer_.is_sound(), was_fitting = is_sound && fits();
  if (is_sound && options_.may_double_quotes && !doubled_quotes_ && ask_quoting_) {
    const CsvQuoting quoting = std::exchange(ask_quoting_, nullptr)();
    doubled_quotes_ = quoting == CsvQuoting::kDoubled;
    dropped_backslash_ = quoting == CsvQuoting::kUnknown;
  }
  // Spark writes no backslash in quotes but to escape with it.
  const bool may_be_sparks = was_fitting && !tokenizer_.stray_escape() && !doubled_quotes_;
  if (is_sound && (!options_.may_double_quotes || may_be_sparks)) return line_size;
  if (options_.may_double_quotes) {
    const size_t size = CutWith(options_.quote);
    const bool wins = size > line_size ? !was_fitting && MayJoin(tokenizer_, width_)
                                       : tokenizer_.is_sound() && (!is_sound || fits());
    doubled_quotes_ |=
        wins && (tokenizer_.escapes() ||
                 part_.rest().substr(0, size).find(options_.escape) != std::string_view::npos);
    if (wins) return size;
  }
  const size_t size = CutWith(options_.escape);
  if (options_.multi_line && tokenizer_.open_quote()) {
    throw Error("FAILED_READ_FILE.CUT_SHORT", "a quote in the record at line {} is never closed",
                line_)
        .Hint("if the file is complete, check `quote` and `escape`");
  }
  if (options_.multi_line || MayJoin(tokenizer_, width_)) return size;
  return tokenizer_.Cut(part_.rest().substr(0, line_size));
}

size_t CsvRecords::CutWith(char escape) {
  if (!options_.multi_line && !options_.may_join_lines)
    return tokenizer_.Cut(part_.rest().substr(0, part_.rest().find('\n')), escape);
  for (;;) {
    const size_t size = tokenizer_.Cut(part_.rest(), escape);
    if (!tokenizer_.open_quote() || (!options_.multi_line && size > kJoinedBytesMax)) return size;
    if (part_.Extend()) continue;
    ended_in_quote_ = true;
    return size;
  }
}

std::string CsvRecords::OptionsForSpark() const {
  const std::string escape = fmt::format("escape => '{}'", options_.quote);
  if (!joined_lines_) return doubled_quotes_ ? escape : "";
  return doubled_quotes_ ? escape + " and multiLine => true" : "multiLine => true";
}

int64_t RecordStart(storage::FileSystem& files, const storage::FileInfo& info, int64_t offset,
                    int64_t look_back_bytes, const CsvOptions& options, size_t width) {
  if (offset == 0 || offset >= info.size) return offset;
  const auto file = files.Open(info.path);
  const int64_t line = LineStart(*file, offset, info.size);
  const int64_t from = std::max<int64_t>(0, line - look_back_bytes);
  const std::string before = BytesAt(*file, from, line);
  const size_t odd = LastOddLine(before, options);
  if (odd == std::string::npos) return line;
  const int64_t start =
      from + static_cast<int64_t>(odd) +
      (from + odd == 0 && before.starts_with(kByteOrderMark) ? std::ssize(kByteOrderMark) : 0);
  CsvTokenizer tokenizer(options);
  for (const char escape :
       {options.may_double_quotes ? options.quote : options.escape, options.escape}) {
    for (int64_t ahead = 4096; ahead <= static_cast<int64_t>(kJoinedBytesMax); ahead *= 8) {
      const int64_t end = std::min(line + ahead, info.size);
      const std::string text = BytesAt(*file, start, end);
      const size_t size = tokenizer.Cut(text, escape);
      if (size == text.size() && end < info.size) continue;
      if (!MayJoin(tokenizer, width)) break;
      return std::clamp(start + static_cast<int64_t>(size) + 1, line, info.size);
    }
  }
  return line;
}

}  // namespace headrace::formats
