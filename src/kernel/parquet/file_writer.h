#pragma once

#include <deque>

#include "kernel/parquet/leaf_writer.h"

namespace headrace::kernel::parquet {

class FieldWriter;

/// As ParquetWriter, for a caller that also chooses where row groups end.
class FileWriter {
 public:
  FileWriter(const Schema& schema, std::string_view codec,
             std::function<void(std::string_view)> write);
  ~FileWriter();
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  void Append(const Batch& batch);
  /// Does nothing if the row group has no rows.
  void EndRowGroup();
  std::vector<ColumnSummary> Finish();

 private:
  void AppendWhole(const Batch& batch);
  void Write(std::string_view bytes);

  Schema schema_;  // With variants as structs.
  Workspace workspace_;
  std::function<void(std::string_view)> write_;
  std::deque<LeafWriter> leaves_;
  std::vector<FieldWriter> columns_;
  std::vector<GroupInfo> groups_;
  Bytes pending_;
  int64_t offset_ = 0;
  int64_t rows_ = 0;  // Of the open row group.
};

}  // namespace headrace::kernel::parquet
