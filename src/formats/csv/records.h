#pragma once

#include <functional>
#include <string>

#include "formats/bytes/text_part.h"
#include "formats/csv/tokenizer.h"

namespace headrace::formats {

/// How a file writes a quote within a quoted cell: after a backslash, as Spark does, or twice.
enum class CsvQuoting { kUnknown, kEscaped, kDoubled };

/// Walks the records of a CSV file, passing over blank lines and comments. A record is read as
/// Spark reads it, unless it is sound only as RFC 4180 reads it, or the file has shown such
/// quoting, and no option forbids that.
class CsvRecords {
 public:
  /// `text` and `options` outlive it. `width` is how many cells a record should have; 0 if unknown.
  CsvRecords(TextPart& text, const CsvOptions& options, size_t width = 0)
      : part_(text), options_(options), width_(width), tokenizer_(options) {}

  /// Passes over lines, whatever they hold.
  void SkipLines(int64_t count);
  /// Moves to the next record; false at the end.
  bool Next();

  std::string_view text() const { return text_; }
  /// The record's first line, counted within the part.
  int64_t line() const { return line_; }
  const CsvTokenizer& tokens() const { return tokenizer_; }
  /// The options that Spark needs to read the records so far alike; empty for none.
  std::string OptionsForSpark() const;
  /// Whether the file has shown that it doubles its quotes, so that a backslash escapes nothing.
  bool doubles_quotes() const { return doubled_quotes_; }
  void set_doubles_quotes(bool known) { doubled_quotes_ = known; }
  /// `quoting` is asked, once, when a record is sound both ways and the two differ.
  void set_file_quoting(std::function<CsvQuoting()> quoting) { ask_quoting_ = std::move(quoting); }
  /// Whether a backslash was taken for an escape in a file that does not show its quoting.
  bool dropped_backslash() const { return dropped_backslash_; }
  /// Whether a quote was still open where the part ended.
  bool ended_in_quote() const { return ended_in_quote_; }

 private:
  /// For a line whose quotes are not plain. Returns the size of its record, which it has cut.
  size_t CutQuoted();
  /// Cuts the record, across lines if the options allow. Returns its size.
  size_t CutWith(char escape);

  TextPart& part_;
  const CsvOptions& options_;
  size_t width_;
  CsvTokenizer tokenizer_;
  std::string_view text_;
  int64_t line_ = 0;
  std::function<CsvQuoting()> ask_quoting_;
  bool dropped_backslash_ = false;
  bool doubled_quotes_ = false;
  bool joined_lines_ = false;
  bool ended_in_quote_ = false;
};

/// Where the first record starts that starts at or after `offset`. Line breaks in quotes are known
/// for such in a record that starts no more than `look_back_bytes` before.
int64_t RecordStart(storage::FileSystem& files, const storage::FileInfo& info, int64_t offset,
                    int64_t look_back_bytes, const CsvOptions& options, size_t width);

}  // namespace headrace::formats
