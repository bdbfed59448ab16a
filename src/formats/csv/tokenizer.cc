#include "formats/csv/tokenizer.h"

#include <bit>
#include <cstdint>
#include <cstring>

#include "formats/inferred_types.h"

namespace headrace::formats {
namespace {

bool IsSpace(char c) { return static_cast<unsigned char>(c) <= ' '; }

std::string_view TrimEnd(std::string_view text) {
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

/// Calls `found` with the position of each `c` in `text`, looking at eight bytes at a time.
template <class Found>
void ForEachPosition(std::string_view text, char c, Found found) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kLowBits = 0x7F7F7F7F7F7F7F7F;
  const uint64_t repeated = 0x0101010101010101 * static_cast<unsigned char>(c);
  size_t at = 0;
  for (; at + 8 <= text.size(); at += 8) {
    uint64_t word = 0;
    std::memcpy(&word, &text[at], 8);
    word ^= repeated;
    uint64_t zero_bytes = ~(((word & kLowBits) + kLowBits) | word | kLowBits);
    for (; zero_bytes; zero_bytes &= zero_bytes - 1) found(at + std::countr_zero(zero_bytes) / 8);
  }
  for (; at < text.size(); ++at) {
    if (text[at] == c) found(at);
  }
}

}  // namespace

inline void CsvTokenizer::AddPlain(std::string_view cell) {
  if (cells_.size() == kInferredFieldsMax) {
    throw Error("FAILED_READ_FILE.TOO_MANY_COLUMNS", "a CSV record has more than {} cells",
                kInferredFieldsMax);
  }
  if (options_.trim_trailing) cell = TrimEnd(cell);
  cells_.push_back(cell.empty() ? options_.null_value : cell);
}

size_t CsvTokenizer::Cut(std::string_view text, char escape) {
  escape_ = escape;
  cells_.clear();
  if (!rewritten_.empty()) rewritten_.clear();
  open_quote_ = stray_quote_ = escapes_ = stray_escape_ = false;
  const std::string_view line = text.substr(0, text.find('\n'));
  if (options_.separator.size() == 1 && !options_.trim_leading &&
      line.find(options_.quote) == line.npos) {
    CutWithoutQuotes(line);
    return line.size();
  }
  for (rest_ = text;; rest_.remove_prefix(options_.separator.size())) {
    if (options_.trim_leading) TakeSpaces();
    if (options_.quote && rest_.starts_with(options_.quote)) {
      const std::string_view cell = TakeQuoted();
      cells_.push_back(cell.empty() ? options_.empty_value : cell);
    } else {
      AddPlain(TakeUntilCellEnd());
    }
    if (rest_.empty() || rest_[0] == '\n') return text.size() - rest_.size();
  }
}

void CsvTokenizer::CutWithoutQuotes(std::string_view line) {
  size_t start = 0;
  ForEachPosition(line, options_.separator[0], [&](size_t end) {
    AddPlain({line.data() + start, end - start});
    start = end + 1;
  });
  AddPlain(line.substr(start));
}

inline bool CsvTokenizer::AtCellEnd() const {
  return rest_.empty() || rest_[0] == '\n' ||
         (rest_[0] == options_.separator[0] &&
          (options_.separator.size() == 1 || rest_.starts_with(options_.separator)));
}

std::string_view CsvTokenizer::TakeUntilCellEnd() {
  const char* start = rest_.data();
  while (!AtCellEnd()) rest_.remove_prefix(1);
  return {start, rest_.data()};
}

std::string_view CsvTokenizer::TakeSpaces() {
  const char* start = rest_.data();
  while (!AtCellEnd() && IsSpace(rest_[0])) rest_.remove_prefix(1);
  return {start, rest_.data()};
}

bool CsvTokenizer::TakeUntilQuote(std::string& cell) {
  while (!rest_.empty()) {
    const char c = rest_[0];
    rest_.remove_prefix(1);
    if (c == escape_ && (rest_.starts_with(options_.quote) || rest_.starts_with(c))) {
      escapes_ = true;
      cell += rest_[0];
      rest_.remove_prefix(1);
    } else if (c == options_.quote) {
      return true;
    } else {
      stray_escape_ |= c == escape_;
      cell += c;
    }
  }
  open_quote_ = true;
  return false;
}

std::string_view CsvTokenizer::TakeQuoted() {
  const std::string_view inside = rest_.substr(1);
  if (const size_t close = inside.find(options_.quote); close != inside.npos) {
    const std::string_view plain = inside.substr(0, close);
    rest_ = inside.substr(close + 1);
    if (AtCellEnd() && plain.find(escape_) == plain.npos) return plain;
  }
  rest_ = inside;
  std::string& cell = rewritten_.emplace_back();
  if (!TakeUntilQuote(cell)) return cell;
  for (; rest_.starts_with(options_.quote); rest_.remove_prefix(1)) {
    cell += options_.quote;
    stray_quote_ = true;
  }
  const std::string_view spaces = TakeSpaces();
  if (AtCellEnd()) return cell;
  // The quote closed nothing. The cell keeps its quotes, and ends at the next separator.
  stray_quote_ = true;
  cell.insert(cell.begin(), options_.quote);
  cell.append(1, options_.quote).append(spaces).append(TakeUntilCellEnd());
  return options_.trim_trailing ? TrimEnd(cell) : cell;
}

}  // namespace headrace::formats
