#include "formats/bytes/text_part.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "formats/bytes/compression.h"

namespace headrace::formats {
namespace {

constexpr int64_t kPartBytes = 4 << 20;

}  // namespace

TextEncoding::TextEncoding(const Options& options)
    : name_(options.Text("encoding", options.Text("charset", ""))) {
  if (EqualsIgnoreCase(name_, "UTF-8") || EqualsIgnoreCase(name_, "UTF8")) name_.clear();
  if (!name_.empty()) Transcode(nullptr, name_);  // Throws if there is no such encoding.
  const std::string line_end = options.Text("lineSep", "\n");
  if (line_end != "\n" && line_end != "\r\n" && line_end != "\r") {
    throw Unsupported("a `lineSep` other than \\n, \\r\\n or \\r");
  }
  if (options.Has("lineSep") && !options.Bool("multiLine", false) && !options.Has("rowTag"))
    line_end_ = line_end == "\n" ? "\n" : line_end == "\r" ? "\r" : "\r\n";
}

TextEncoding TextEncoding::Of(const storage::ReadableFile& file) const {
  TextEncoding found = *this;
  if (name_.empty()) found.name_ = MarkedEncoding(file);
  return found;
}

TextEncoding TextEncoding::Or(const std::string& name) const {
  return name_.empty() ? TextEncoding({{"encoding", name}}) : *this;
}

bool TextEncoding::IsPlain(const storage::FileInfo& file) const {
  return !CompressionOf(file.path) && name_.empty();
}

int64_t TextEncoding::PartBytes(const storage::FileInfo& file) const {
  return IsPlain(file) ? kPartBytes : kWholeFile;
}

ByteStreamPtr TextEncoding::Decode(const storage::FileInfo& file, ByteStreamPtr bytes) const {
  if (const auto packed = CompressionOf(file.path)) bytes = Decompress(std::move(bytes), *packed);
  return name_.empty() ? std::move(bytes) : Transcode(std::move(bytes), name_);
}

std::string UnendedLine(storage::FileSystem& files, const storage::FileInfo& info) {
  const auto file = files.Open(info.path);
  if (!MarkedEncoding(*file).empty()) return "";
  for (size_t size = 512; size <= kRecordBytesMax; size *= 8) {
    std::string tail(std::min<size_t>(size, info.size), '\0');
    file->ReadAt(info.size - std::ssize(tail), tail);
    const size_t line_break = tail.find_last_of("\r\n");
    if (line_break != tail.npos) return tail.erase(0, line_break + 1);
    if (std::ssize(tail) == info.size) return tail.erase(0, tail.find_first_not_of(kByteOrderMark));
  }
  return "";
}

bool IsBetweenLines(storage::FileSystem& files, const storage::FileInfo& info,
                    const TextEncoding& encoding, int64_t offset) {
  const auto file = files.Open(info.path);
  if (!encoding.Of(*file).IsPlain(info)) return false;
  std::string around(std::min<int64_t>(3, info.size - offset + 1), '\0');
  file->ReadAt(offset - 1, around);
  return around[0] == '\n' || around[1] == '\n' || around.substr(1) == "\r\n";
}

TextPart::TextPart(storage::FileSystem& files, const FilePart& part, const TextEncoding& encoding,
                   bool whole_lines)
    : info_(part.file),
      file_(files.Open(info_.path)),
      encoding_(encoding.Of(*file_)),
      begin_(LineStart(part.begin, part.end)),
      blocks_(OpenBlocks(begin_, begin_ < part.end ? LineStart(part.end, info_.size) : begin_,
                         whole_lines)) {}

int64_t TextPart::LineStart(int64_t offset, int64_t limit) const {
  if (offset == 0 || offset == info_.size) return offset;
  if (!encoding_.IsPlain(info_)) return info_.size;
  return formats::LineStart(*file_, offset, limit);
}

int64_t LineStart(const storage::ReadableFile& file, int64_t offset, int64_t limit) {
  const ByteStreamPtr stream = ReadRange(file, offset - 1, limit);
  std::array<char, 4096> buffer;
  while (const size_t size = stream->Read(buffer)) {
    const size_t feed = std::string_view(buffer.data(), size).find('\n');
    if (feed != std::string_view::npos) return offset + static_cast<int64_t>(feed);
    offset += static_cast<int64_t>(size);
  }
  return limit;
}

TextBlocks TextPart::OpenBlocks(int64_t begin, int64_t end, bool whole_lines) const {
  TextBlocks::Layout layout{
      .at_file_start = begin == 0, .whole_lines = whole_lines, .line_end = encoding_.line_end()};
  if (encoding_.IsPlain(info_)) {
    layout.block_bytes = std::min<size_t>(layout.block_bytes, end - begin + 1);
  }
  return {encoding_.Decode(info_, ReadRange(*file_, begin, end)), layout};
}

bool TextPart::Extend() {
  if (blocks_.done()) return false;
  const size_t kept = rest_.size();
  rest_ = blocks_.Next(kept);
  return rest_.size() > kept;
}

int64_t TextPart::LinesBefore(int64_t most) const {
  if (begin_ == 0) return 0;
  TextBlocks before = OpenBlocks(0, begin_, /*whole_lines=*/false);
  int64_t lines = 0;
  while (lines < most && !before.done()) lines += std::ranges::count(before.Next(), '\n');
  return std::min(lines, most);
}

}  // namespace headrace::formats
