#pragma once

#include <map>
#include <optional>

#include "formats/bytes/compression.h"
#include "formats/file_format.h"

namespace headrace::formats::avro {

/// An Avro object container file whose header has been read.
class Container {
 public:
  /// Throws FAILED_READ_FILE; its subclass CUT_SHORT if the file ends within the header.
  Container(storage::FileSystem& files, const storage::FileInfo& info);

  const std::string& schema_text() const { return schema_text_; }
  /// The header's entries but Avro's own.
  const std::map<std::string, std::string>& metadata() const { return metadata_; }
  /// Whether the file ends where a block does.
  bool IsComplete() const;
  /// Where the first block at or after `offset` starts; the file's size if there is none.
  int64_t BlockFrom(int64_t offset) const;

  struct Block {
    int64_t rows = 0;
    /// Valid until the next call.
    std::string_view bytes;
    int64_t next = 0;
  };
  Block Read(int64_t offset);

 private:
  /// Fewer at the end of the file.
  std::string Bytes(int64_t offset, int64_t count) const;
  void ParseHeader(std::string_view bytes);
  std::string_view Unpack(std::string_view packed);

  std::unique_ptr<storage::ReadableFile> file_;
  int64_t size_;
  int64_t header_bytes_ = 0;
  std::string schema_text_;
  std::string codec_ = "null";
  std::map<std::string, std::string> metadata_;
  std::string sync_;
  std::string packed_;
  std::string unpacked_;
};

}  // namespace headrace::formats::avro
