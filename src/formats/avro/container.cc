#include "formats/avro/container.h"

#include <zlib.h>

#include <algorithm>

#include "formats/bytes/text_blocks.h"
#include "formats/bytes/wire.h"
#include "formats/from_bytes.h"

namespace headrace::formats::avro {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
constexpr int64_t kSyncBytes = 16;
constexpr int64_t kHeaderBytesMax = 16 << 20;
/// Only rows without bytes could be more.
constexpr int64_t kBlockRowsMax = kRecordBytesMax;

Error CutShort() {
  return Error("FAILED_READ_FILE.CUT_SHORT", "the Avro file is cut short")
      .Hint("if it is still being written, run again when it is complete");
}

}  // namespace

Container::Container(storage::FileSystem& files, const storage::FileInfo& info)
    : file_(files.Open(info.path)), size_(info.size) {
  for (int64_t count = 4 << 10;; count *= 8) {
    const std::string bytes = Bytes(0, count);
    if (!kMagic.starts_with(bytes.substr(0, kMagic.size()))) {
      throw Error("FAILED_READ_FILE.NOT_AVRO", "it is not an Avro container file")
          .Hint("check `format`; from_avro reads a lone datum from a binaryFile");
    }
    try {
      ParseHeader(bytes);
      return;
    } catch (const Error&) {
      if (count >= size_) throw CutShort();
      if (count >= kHeaderBytesMax) ThrowDamaged("its Avro header has no end");
    }
  }
}

std::string Container::Bytes(int64_t offset, int64_t count) const {
  std::string bytes(std::min(count, size_ - offset), '\0');
  file_->ReadAt(offset, bytes);
  return bytes;
}

void Container::ParseHeader(std::string_view bytes) {
  WireReader in(bytes);
  in.Bytes(kMagic.size());
  while (int64_t count = in.Zigzag()) {
    if (count < 0) in.Zigzag();
    for (; count != 0; count += count < 0 ? 1 : -1) {
      const std::string_view key = in.Bytes(in.Zigzag());
      const std::string_view value = in.Bytes(in.Zigzag());
      if (key == "avro.schema") schema_text_ = value;
      if (key == "avro.codec") codec_ = value;
      if (!key.starts_with("avro.")) metadata_[std::string(key)] = value;
    }
  }
  sync_ = in.Bytes(kSyncBytes);
  header_bytes_ = static_cast<int64_t>(bytes.size() - in.left());
}

bool Container::IsComplete() const { return Bytes(size_ - kSyncBytes, kSyncBytes) == sync_; }

int64_t Container::BlockFrom(int64_t offset) const {
  if (offset <= header_bytes_) return header_bytes_;
  constexpr int64_t kStepBytes = 64 << 10;
  for (int64_t at = offset - kSyncBytes; at < size_; at += kStepBytes) {
    const size_t found = Bytes(at, kStepBytes + kSyncBytes).find(sync_);
    if (found != std::string::npos) return at + static_cast<int64_t>(found) + kSyncBytes;
  }
  return size_;
}

Container::Block Container::Read(int64_t offset) {
  constexpr int64_t kCountBytesMax = 20;
  const std::string counts = Bytes(offset, kCountBytesMax);
  if (std::ssize(counts) < kSyncBytes) throw CutShort();
  WireReader in(counts);
  const int64_t rows = in.Zigzag();
  const int64_t size = in.Zigzag();
  if (rows < 0 || rows > kBlockRowsMax || size < 0 || size > int64_t{kRecordBytesMax}) {
    ThrowDamaged(fmt::format("a block claims {} rows in {} bytes, and may hold {} MB", rows, size,
                             kRecordBytesMax >> 20));
  }
  offset += static_cast<int64_t>(counts.size() - in.left());
  if (size + kSyncBytes > size_ - offset) throw CutShort();
  packed_.resize(size + kSyncBytes);
  file_->ReadAt(offset, packed_);
  if (!packed_.ends_with(sync_)) ThrowDamaged("a block does not end in the file's marker");
  return {rows, Unpack(std::string_view(packed_).substr(0, size)), offset + size + kSyncBytes};
}

std::string_view Container::Unpack(std::string_view packed) {
  if (codec_ == "null") return packed;
  if (codec_ == "snappy") {
    WireReader in(packed);
    DecompressBlock(in.Bytes(packed.size() - sizeof(uint32_t)), Compression::kSnappy, unpacked_);
    const auto* bytes = reinterpret_cast<const Bytef*>(unpacked_.data());
    if (crc32_z(0, bytes, unpacked_.size()) != __builtin_bswap32(in.Fixed<uint32_t>())) {
      ThrowDamaged("a block's checksum is wrong");
    }
    return unpacked_;
  }
  constexpr std::pair<std::string_view, Compression> kCodecs[] = {
      {"deflate", Compression::kRawDeflate},
      {"bzip2", Compression::kBzip2},
      {"xz", Compression::kXz},
      {"zstandard", Compression::kZstd}};
  for (const auto& [name, compression] : kCodecs) {
    if (name != codec_) continue;
    DecompressBlock(packed, compression, unpacked_);
    return unpacked_;
  }
  throw Unsupported(fmt::format("the Avro codec {:?}", Excerpt(codec_)));
}

}  // namespace headrace::formats::avro
