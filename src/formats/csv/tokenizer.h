#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv/options.h"

namespace headrace::formats {

/// Cuts CSV records into cells as Spark does, stray quotes included.
class CsvTokenizer {
 public:
  /// `options` outlives it.
  explicit CsvTokenizer(const CsvOptions& options) : options_(options) {}

  /// Cuts the record at the start of `text`, which ends at a line feed outside quotes or with the
  /// text, and returns its length without that line feed.
  size_t Cut(std::string_view text) { return Cut(text, options_.escape); }
  size_t Cut(std::string_view text, char escape);

  /// Valid while the text is, until the next cut. An empty cell without quotes holds the null
  /// value.
  std::span<const std::string_view> cells() const { return cells_; }
  /// Whether the text ended within quotes.
  bool open_quote() const { return open_quote_; }
  /// Whether a quoted cell held a quote that was not escaped.
  bool stray_quote() const { return stray_quote_; }
  /// Whether a quoted cell held the escape character: before a quote or another, and elsewhere.
  bool escapes() const { return escapes_; }
  bool stray_escape() const { return stray_escape_; }
  bool is_sound() const { return !open_quote_ && !stray_quote_; }

 private:
  void CutWithoutQuotes(std::string_view line);
  bool AtCellEnd() const;
  std::string_view TakeUntilCellEnd();
  std::string_view TakeSpaces();
  std::string_view TakeQuoted();
  /// Moves the characters up to the next quote that is not escaped into `cell`, and passes it.
  bool TakeUntilQuote(std::string& cell);
  void AddPlain(std::string_view cell);

  const CsvOptions& options_;
  char escape_ = 0;
  std::string_view rest_;
  std::vector<std::string_view> cells_;
  /// The cells that differ from their text.
  std::deque<std::string> rewritten_;
  bool open_quote_ = false;
  bool stray_quote_ = false;
  bool escapes_ = false;
  bool stray_escape_ = false;
};

}  // namespace headrace::formats
