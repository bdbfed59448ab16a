#include "kernel/batch.h"

#include "kernel/duck/types.h"
#include "kernel/duck/wide_rows.h"

namespace headrace::kernel {
namespace {

duckdb::SelectionVector SelectionOf(std::span<const uint32_t> rows) {
  duckdb::SelectionVector selection(std::max<size_t>(rows.size(), 1));
  std::ranges::copy(rows, selection.data());
  return selection;
}

}  // namespace

Batch::Batch(std::vector<DataType> types)
    : types_(std::move(types)), chunk_(std::make_unique<duckdb::DataChunk>()) {
  duck::InitializeChunk(*chunk_, duck::LayoutsOf(types_));
}

Batch::Batch(Batch&&) noexcept = default;
Batch& Batch::operator=(Batch&&) noexcept = default;
Batch::~Batch() = default;

size_t Batch::rows() const { return chunk_->size(); }
void Batch::SetRows(size_t rows) { chunk_->SetCardinality(rows); }

void Batch::Reset() {
  chunk_->Reset();
  SetRows(0);
}

ColumnView Batch::View(size_t column) const {
  return ColumnView(chunk_->data[column], types_[column], rows());
}

ColumnWriter Batch::Writer(size_t column) {
  return ColumnWriter(chunk_->data[column], types_[column]);
}

void Batch::SetConstant(size_t column, const Value& value) {
  chunk_->data[column].Reference(duck::ToDuck(value, types_[column]));
}

void Batch::Share(size_t column, const Batch& from, size_t from_column) {
  chunk_->data[column].Reference(from.chunk_->data[from_column]);
}

void Batch::Share(size_t column, const Batch& from, size_t from_column,
                  std::span<const uint32_t> rows) {
  chunk_->data[column].Slice(from.chunk_->data[from_column], SelectionOf(rows), rows.size());
}

void Batch::ShareElements(size_t column, const Batch& from, size_t from_column,
                          std::span<const uint32_t> elements) {
  chunk_->data[column].Slice(duckdb::ListVector::GetEntry(from.chunk_->data[from_column]),
                             SelectionOf(elements), elements.size());
}

void Batch::Select(std::span<const uint32_t> rows) {
  chunk_->Slice(SelectionOf(rows), rows.size());
}

Batch Batch::Clone() const {
  Batch copy(types_);
  chunk_->Copy(*copy.chunk_);
  copy.SetRows(rows());
  return copy;
}

std::vector<DataType> FieldTypes(const Schema& schema) {
  std::vector<DataType> types;
  for (const Field& field : schema) types.push_back(field.type);
  return types;
}

}  // namespace headrace::kernel
