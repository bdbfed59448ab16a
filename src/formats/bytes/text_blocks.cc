#include "formats/bytes/text_blocks.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "types/utf8.h"

namespace headrace::formats {
namespace {

constexpr size_t kPaddingBytes = 64;

/// Throws for a file that is plainly not the text that it is being read as.
void RefuseOtherContent(std::string_view start) {
  const auto refuse = [](std::string_view what, std::string hint) {
    throw Error("FAILED_READ_FILE.NOT_TEXT", "it is {}", what).Hint(std::move(hint));
  };
  if (start.starts_with("\x1F\x8B")) refuse("compressed with gzip", "end its name in .gz");
  if (start.starts_with("PAR1\x15")) refuse("a Parquet file", "set format => 'parquet'");
  if (start.starts_with("PK\x03\x04")) refuse("a zip archive or a workbook", "unpack or export it");
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ||
      start.substr(0, 2).find('\0') != start.npos) {
    refuse(
        "not UTF-8, but perhaps UTF-16 or UTF-32",
        "name its encoding, as in encoding => 'UTF-16', or 'UTF-16LE' without a byte-order mark");
  }
}

/// Spark would keep such a break within its line.
void RefuseOtherLineEnds(std::string_view text, std::string_view named) {
  for (size_t at = 0; (at = text.find_first_of("\r\n", at)) != text.npos;) {
    const std::string_view found = text.substr(at, text.substr(at).starts_with("\r\n") ? 2 : 1);
    if (!found.ends_with(named))
      throw Unsupported("a line break other than the one that `lineSep` names")
          .Hint("without `lineSep`, each kind of line break ends a line");
    at += found.size();
  }
}

}  // namespace

void CheckRecordSize(size_t bytes) {
  if (bytes <= kRecordBytesMax) return;
  throw Error("FAILED_READ_FILE.RECORD_TOO_LONG", "a record is longer than {} MB",
              kRecordBytesMax >> 20)
      .Hint("for one large JSON array, set multiLine => true; in CSV, look for an open quote");
}

std::string_view TextBlocks::Next(size_t keep) {
  Replace(0, block_size_ - keep, "");
  block_size_ = 0;
  while (block_size_ == 0 && !input_ended_) {
    CheckRecordSize(size_);
    Fill(std::min(std::max(layout_.block_bytes, size_), kRecordBytesMax + 1 - size_));
    if (std::exchange(layout_.at_file_start, false)) CheckStart();
    block_size_ = FindCut(keep);
  }
  if (!layout_.line_end.empty()) {
    RefuseOtherLineEnds({&buffer_[keep], (input_ended_ ? size_ : block_size_) - keep},
                        layout_.line_end);
  }
  if (input_ended_) {
    if (size_ > 0 && buffer_[size_ - 1] != '\n') Replace(size_, size_, "\n");
    block_size_ = size_;
  }
  UnifyLineEnds(keep);
  if (const std::string_view fresh(&buffer_[keep], block_size_ - keep); !IsUtf8(fresh)) {
    const std::string text = RepairUtf8(fresh);
    Replace(keep, block_size_, text);
    block_size_ = keep + text.size();
    repaired_ = true;
  }
  return {buffer_.data(), block_size_};
}

void TextBlocks::Fill(size_t bytes) {
  buffer_.resize(std::max(buffer_.size(), size_ + bytes + kPaddingBytes));
  const size_t read = input_->Read({&buffer_[size_], bytes});
  size_ += read;
  input_ended_ = read < bytes;
}

void TextBlocks::CheckStart() {
  const std::string_view start(buffer_.data(), size_);
  RefuseOtherContent(start);
  if (start.starts_with(kByteOrderMark)) Replace(0, kByteOrderMark.size(), "");
}

size_t TextBlocks::FindCut(size_t from) const {
  for (size_t end = size_; end > from; --end) {
    const char last = buffer_[end - 1];
    if (last == '\n') return end;
    if (end == size_) continue;  // A line feed, or the rest of a character, may follow.
    if (last == '\r' || (!layout_.whole_lines && (buffer_[end] & 0xC0) != 0x80)) return end;
  }
  return 0;
}

void TextBlocks::UnifyLineEnds(size_t from) {
  const std::string_view block(buffer_.data(), block_size_);
  size_t read = block.find('\r', from);
  if (read == block.npos) return;
  size_t write = read;
  while (read < block.size()) {
    if (!block.substr(++read).starts_with('\n')) buffer_[write++] = '\n';
    const size_t run = std::min(block.find('\r', read), block.size()) - read;
    std::memmove(&buffer_[write], &buffer_[read], run);
    write += run;
    read += run;
  }
  Replace(write, block_size_, "");
  block_size_ = write;
}

void TextBlocks::Replace(size_t from, size_t to, std::string_view text) {
  const size_t after = size_ - to;
  size_ = from + text.size() + after;
  buffer_.resize(std::max(buffer_.size(), size_ + kPaddingBytes));
  std::memmove(&buffer_[from + text.size()], &buffer_[to], after);
  text.copy(&buffer_[from], text.size());
}

}  // namespace headrace::formats
