#pragma once

#include <memory>
#include <span>

#include "kernel/parquet/bytes.h"
#include "storage/file_system.h"

namespace duckdb_parquet {
class FileMetaData;
}  // namespace duckdb_parquet

// Parquet's first LZ4 codec, which Spark writes in Hadoop's framing and DuckDB does not read.
namespace headrace::kernel::parquet {

bool UsesHadoopLz4(const duckdb_parquet::FileMetaData& footer);

/// Adds the pages of a column chunk to `out`, uncompressed. Throws a std::exception for damage.
void AppendUnpacked(std::string_view chunk, Bytes& out);

/// A file in memory with the chunks of `leaves` in the row groups [first, end), those in that codec
/// uncompressed. Changes `footer` to describe them there. Throws a std::exception for damage.
std::unique_ptr<storage::ReadableFile> WithoutHadoopLz4(const storage::ReadableFile& file,
                                                        duckdb_parquet::FileMetaData& footer,
                                                        size_t first, size_t end,
                                                        std::span<const size_t> leaves);

}  // namespace headrace::kernel::parquet
