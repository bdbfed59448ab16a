#include "kernel/parquet_writer.h"

#include "kernel/parquet/file_writer.h"

namespace headrace::kernel {

struct ParquetWriter::State : parquet::FileWriter {
  using FileWriter::FileWriter;
};

ParquetWriter::ParquetWriter(const Schema& schema, std::string_view codec,
                             std::function<void(std::string_view)> write)
    : state_(std::make_unique<State>(schema, codec, std::move(write))) {}

ParquetWriter::~ParquetWriter() = default;

void ParquetWriter::Append(const Batch& batch) { state_->Append(batch); }

std::vector<ColumnSummary> ParquetWriter::Finish() { return state_->Finish(); }

}  // namespace headrace::kernel
