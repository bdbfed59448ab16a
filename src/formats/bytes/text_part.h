#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/options.h"
#include "formats/bytes/text_blocks.h"
#include "formats/file_format.h"

namespace headrace::formats {

/// How the files of a source store their text.
class TextEncoding {
 public:
  /// Takes `encoding` and `lineSep`.
  explicit TextEncoding(const Options& options);

  /// This, or what the file's byte-order mark says if no encoding is named.
  TextEncoding Of(const storage::ReadableFile& file) const;
  /// This, or that of `name` if no encoding is named.
  TextEncoding Or(const std::string& name) const;
  std::string_view line_end() const { return line_end_; }
  /// Whether the file's bytes are its text, so that it can be read from any line on.
  bool IsPlain(const storage::FileInfo& file) const;
  /// The PartBytes of a file whose records are lines.
  int64_t PartBytes(const storage::FileInfo& file) const;
  /// The text of `bytes`, which come from `file`.
  ByteStreamPtr Decode(const storage::FileInfo& file, ByteStreamPtr bytes) const;

 private:
  std::string name_;  // Empty for UTF-8.
  std::string_view line_end_;
};

/// Where the first line at or after `offset`, which is not 0, starts; `limit` at most.
int64_t LineStart(const storage::ReadableFile& file, int64_t offset, int64_t limit);

/// What follows a plain file's last line break; empty if that is longer than a record may be.
std::string UnendedLine(storage::FileSystem& files, const storage::FileInfo& info);

/// Whether the file is plain, and `offset`, which lies within it, is at either end of a line break.
bool IsBetweenLines(storage::FileSystem& files, const storage::FileInfo& info,
                    const TextEncoding& encoding, int64_t offset);

inline constexpr const char* kLastLineCutShort = "its last line is cut short";

/// The lines that start within a part of a file.
class TextPart {
 public:
  TextPart(storage::FileSystem& files, const FilePart& part, const TextEncoding& encoding,
           bool whole_lines = true);

  const std::string& path() const { return info_.path; }
  bool at_file_start() const { return begin_ == 0; }
  /// Whether any bytes so far were not UTF-8.
  bool repaired() const { return blocks_.repaired(); }

  /// The next line without its line feed, which follows it in memory; nullopt at the end.
  std::optional<std::string_view> NextLine() {
    if (rest_.empty() && !Extend()) return std::nullopt;
    return TakeLine();
  }
  /// The same where `rest` is not empty.
  std::string_view TakeLine() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(line.size() + 1);
    ++lines_taken_;
    return line;
  }

  /// The text at hand that has not been taken.
  std::string_view rest() const { return rest_; }
  /// Makes `rest` longer, and moves it; false if there is no more.
  bool Extend();
  /// Takes the start of `rest`, which holds `lines` line feeds.
  void Take(size_t bytes, int64_t lines) {
    rest_.remove_prefix(bytes);
    lines_taken_ += lines;
  }
  int64_t lines_taken() const { return lines_taken_; }

  /// How many of the file's lines come before the part, counting no further than `most`; slow.
  int64_t LinesBefore(int64_t most = INT64_MAX) const;

 private:
  /// Where the first line at or after `offset` starts, looking no further than `limit`. The first
  /// part has all the lines of a file that turns out not to be plain.
  int64_t LineStart(int64_t offset, int64_t limit) const;
  TextBlocks OpenBlocks(int64_t begin, int64_t end, bool whole_lines) const;

  storage::FileInfo info_;
  std::unique_ptr<storage::ReadableFile> file_;
  TextEncoding encoding_;
  int64_t begin_;
  TextBlocks blocks_;
  std::string_view rest_;
  int64_t lines_taken_ = 0;
};

}  // namespace headrace::formats
