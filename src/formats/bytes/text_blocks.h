#pragma once

#include <string>
#include <string_view>

#include "formats/bytes/stream.h"

namespace headrace::formats {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// The longest line or record.
inline constexpr size_t kRecordBytesMax = 128 << 20;

/// Hands out a stream as blocks of valid UTF-8 that fit in the processor's cache. Every line ends
/// in a line feed alone, the last one too. 64 readable bytes follow each block.
class TextBlocks {
 public:
  struct Layout {
    /// The stream starts where its file does, so that it may start with a byte-order mark.
    bool at_file_start = true;
    /// Blocks end only where lines do.
    bool whole_lines = true;
    /// What `lineSep` names, or empty. Text with another line break is refused.
    std::string_view line_end;
    size_t block_bytes = 64 << 10;
  };

  TextBlocks(ByteStreamPtr input, Layout layout) : input_(std::move(input)), layout_(layout) {}

  /// The last `keep` bytes of the block before, and then more text unless there is none.
  std::string_view Next(size_t keep = 0);
  /// Whether the last block has been handed out.
  bool done() const { return input_ended_ && block_size_ == size_; }
  /// Whether any bytes so far were not UTF-8.
  bool repaired() const { return repaired_; }

 private:
  void Fill(size_t bytes);
  void CheckStart();
  /// Where a block may end after `from`, or 0.
  size_t FindCut(size_t from) const;
  void UnifyLineEnds(size_t from);
  void Replace(size_t from, size_t to, std::string_view text);

  ByteStreamPtr input_;
  Layout layout_;
  /// The block, then bytes that are read but not handed out, up to `size_`, then room.
  std::string buffer_;
  size_t block_size_ = 0;
  size_t size_ = 0;
  bool input_ended_ = false;
  bool repaired_ = false;
};

/// Throws if a record of `bytes` is longer than kRecordBytesMax.
void CheckRecordSize(size_t bytes);

}  // namespace headrace::formats
