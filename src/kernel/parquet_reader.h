#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/options.h"
#include "kernel/engine.h"
#include "kernel/parquet_writer.h"
#include "kernel/table.h"

namespace headrace::kernel {

/// A Parquet file whose footer has been read. Safe to share among threads. A damaged file throws
/// FAILED_READ_FILE, naming it.
class ParquetFile {
 public:
  /// `options` may have the rebase modes for a file that Spark did not write.
  ParquetFile(const Engine& engine, const std::string& path, const Options& options = {});

  /// The file's columns, typed as Spark types them. One that Spark cannot read is BINARY, and
  /// reading it throws.
  const Schema& schema() const;
  /// The same, with kParquetFieldId in the metadata of each field that has an id.
  Schema SchemaWithIds() const;

  struct RowGroup {
    int64_t rows = 0;
    int64_t bytes = 0;
  };
  std::vector<RowGroup> row_groups() const;

  /// What the footer promises of the values in one row group.
  struct Bounds {
    Value low;  ///< NULL where it promises nothing, as `high`.
    Value high;
    std::optional<int64_t> nulls;
  };
  /// For each row group, of the column that Read would give for `wanted`.
  std::vector<Bounds> BoundsOf(const Field& wanted) const;

  /// Reads the row groups [first, end) with the columns of `wanted`, matched by name at every
  /// depth, ignoring case. What the file lacks is NULL. Throws if the file has a column in a type
  /// for which ParquetReadsAs is false. The reader keeps the file alive.
  std::unique_ptr<BatchReader> Read(const Schema& wanted, size_t first, size_t end) const;

 private:
  struct State;
  class Reader;
  std::shared_ptr<const State> state_;
};

/// Whether a column `stored` in a file can be read as `wanted` with no value changed.
bool ParquetReadsAs(const DataType& stored, const DataType& wanted);

}  // namespace headrace::kernel
