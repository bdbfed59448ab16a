#include "kernel/parquet/hadoop_lz4.h"

#include <lz4.h>

#include <algorithm>
#include <stdexcept>

#include "kernel/parquet/thrift.h"

namespace headrace::kernel::parquet {
namespace {

namespace format = duckdb_parquet;

/// LZ4 packs no better than this.
constexpr size_t kRatioMax = 256;

void Require(bool holds) {
  if (!holds) throw std::runtime_error("a page in LZ4 is damaged");
}

struct MemoryFile final : storage::ReadableFile {
  int64_t Size() const override { return static_cast<int64_t>(bytes.size()); }
  void ReadAt(int64_t offset, std::span<char> buffer) const override {
    Require(offset >= 0 && offset + buffer.size() <= bytes.size());
    bytes.view().copy(buffer.data(), buffer.size(), offset);
  }
  Bytes bytes;
};

/// How many bytes it gives; negative for damage.
int Unpack(std::string_view block, std::span<char> out) {
  return LZ4_decompress_safe(block.data(), out.data(), static_cast<int>(block.size()),
                             static_cast<int>(out.size()));
}

/// Each frame is its unpacked size, and then blocks, each after its packed size.
bool UnpackFrames(std::string_view frames, std::span<char> out) {
  const auto take_size = [&]() -> size_t {
    if (frames.size() < 4) return SIZE_MAX;
    const uint32_t size = __builtin_bswap32(Load<uint32_t>(frames.data()));
    frames.remove_prefix(4);
    return size;
  };
  while (!frames.empty()) {
    size_t left = take_size();
    if (left > out.size()) return false;
    while (left > 0) {
      const size_t packed = take_size();
      const int size =
          packed > frames.size() ? -1 : Unpack(frames.substr(0, packed), out.first(left));
      if (size <= 0) return false;
      frames.remove_prefix(packed);
      out = out.subspan(size);
      left -= size;
    }
  }
  return out.empty();
}

void AppendChunk(const storage::ReadableFile& file, format::ColumnMetaData& column, Bytes& out) {
  const bool has_dictionary =
      column.__isset.dictionary_page_offset && column.dictionary_page_offset >= 4;
  const int64_t start = has_dictionary ? column.dictionary_page_offset : column.data_page_offset;
  Require(start >= 0 && start <= file.Size() && column.total_compressed_size >= 0 &&
          column.total_compressed_size <= file.Size() - start);
  std::string chunk(column.total_compressed_size, '\0');
  file.ReadAt(start, chunk);
  column.__isset.dictionary_page_offset = false;
  column.data_page_offset = static_cast<int64_t>(out.size());
  if (column.codec == format::CompressionCodec::LZ4) {
    AppendUnpacked(chunk, out);
    column.codec = format::CompressionCodec::UNCOMPRESSED;
  } else {
    out.Append(chunk);
  }
  column.total_compressed_size = static_cast<int64_t>(out.size()) - column.data_page_offset;
}

}  // namespace

void AppendUnpacked(std::string_view chunk, Bytes& out) {
  while (!chunk.empty()) {
    format::PageHeader header;
    TakeThrift(chunk, header);
    const auto packed = static_cast<size_t>(header.compressed_page_size);
    const auto size = static_cast<size_t>(header.uncompressed_page_size);
    // The levels of a page of version 2 are never packed.
    const auto& second = header.data_page_header_v2;
    const size_t plain = header.type != format::PageType::DATA_PAGE_V2 ? 0
                         : second.__isset.is_compressed && !second.is_compressed
                             ? packed
                             : size_t{0} + second.repetition_levels_byte_length +
                                   second.definition_levels_byte_length;
    Require(packed <= chunk.size() && size <= packed * kRatioMax &&
            plain <= std::min(packed, size));
    header.compressed_page_size = header.uncompressed_page_size;
    AppendThrift(header, out);
    out.Append(chunk.substr(0, plain));
    const std::string_view rest = chunk.substr(plain, packed - plain);
    const std::span<char> room(out.Room(size - plain), size - plain);
    // Early versions of Arrow wrote a bare block under this codec's number.
    Require(room.empty() || UnpackFrames(rest, room) || Unpack(rest, room) == std::ssize(room));
    out.Advance(room.size());
    chunk.remove_prefix(packed);
  }
}

bool UsesHadoopLz4(const format::FileMetaData& footer) {
  return std::ranges::any_of(footer.row_groups, [](const format::RowGroup& group) {
    return std::ranges::any_of(group.columns, [](const format::ColumnChunk& chunk) {
      return chunk.meta_data.codec == format::CompressionCodec::LZ4;
    });
  });
}

std::unique_ptr<storage::ReadableFile> WithoutHadoopLz4(const storage::ReadableFile& file,
                                                        format::FileMetaData& footer, size_t first,
                                                        size_t end,
                                                        std::span<const size_t> leaves) {
  auto unpacked = std::make_unique<MemoryFile>();
  unpacked->bytes.Append("PAR1");
  for (size_t group = first; group < end; ++group) {
    for (const size_t leaf : leaves)
      AppendChunk(file, footer.row_groups.at(group).columns.at(leaf).meta_data, unpacked->bytes);
  }
  return unpacked;
}

}  // namespace headrace::kernel::parquet
