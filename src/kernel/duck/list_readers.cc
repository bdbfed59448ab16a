#include "kernel/duck/list_readers.h"

#include <algorithm>

#include "reader/list_column_reader.hpp"
#include "reader/struct_column_reader.hpp"

namespace headrace::kernel::duck {
namespace {

using duckdb::ColumnReader;
using duckdb::ParquetColumnSchema;

class ListReader final : public duckdb::ListColumnReader {
 public:
  using ListColumnReader::ListColumnReader;

  /// DuckDB's reads from the child even if there is nothing to skip.
  void ApplyPendingSkips(duckdb::data_ptr_t definitions, duckdb::data_ptr_t repetitions) override {
    if (pending_skips > 0) ListColumnReader::ApplyPendingSkips(definitions, repetitions);
  }
};

/// False if it has a part that DuckDB reads in a way of its own, such as a geometry.
bool IsPlain(const ParquetColumnSchema& column) {
  return column.schema_type == duckdb::ParquetColumnSchemaType::COLUMN &&
         std::ranges::all_of(column.children, IsPlain);
}

duckdb::unique_ptr<ColumnReader> ReaderOf(const duckdb::ParquetReader& reader,
                                          const ParquetColumnSchema& column) {
  if (column.children.empty()) return ColumnReader::CreateReader(reader, column);
  duckdb::vector<duckdb::unique_ptr<ColumnReader>> children;
  for (const ParquetColumnSchema& child : column.children)
    children.push_back(ReaderOf(reader, child));
  if (column.type.id() == duckdb::LogicalTypeId::STRUCT)
    return duckdb::make_uniq<duckdb::StructColumnReader>(reader, column, std::move(children));
  return duckdb::make_uniq<ListReader>(reader, column, std::move(children[0]));
}

}  // namespace

void ReplaceListReaders(const duckdb::ParquetReader& reader, duckdb::ParquetReaderScanState& scan) {
  for (auto& column : scan.root_reader->Cast<duckdb::StructColumnReader>().child_readers) {
    if (column && !column->Schema().children.empty() && IsPlain(column->Schema()))
      column = ReaderOf(reader, column->Schema());
  }
}

}  // namespace headrace::kernel::duck
