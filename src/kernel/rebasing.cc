#include "kernel/rebasing.h"

#include "duckdb.hpp"

namespace headrace::kernel {
namespace {

template <class T, class Change>
void ChangeEach(duckdb::Vector& column, size_t rows, Change change) {
  T* values = reinterpret_cast<T*>(column.GetData());
  const duckdb::ValidityMask& valid = duckdb::FlatVector::Validity(column);
  for (size_t row = 0; row < rows; ++row) {
    if (valid.RowIsValid(row)) values[row] = change(values[row]);
  }
}

void RebaseColumn(duckdb::Vector& column, const DataType& type, size_t rows, const Rebase& rebase) {
  if (type.Is(TypeId::kDate) || type.Is(TypeId::kTimestamp))
    return RebaseLeaf(column, rows, rebase);
  if (!type.IsNested()) return;
  duckdb::Vector* parts = &column;
  if (!type.Is(TypeId::kStruct)) {
    rows = duckdb::ListVector::GetListSize(column);
    parts = &duckdb::ListVector::GetEntry(column);
  }
  if (type.Is(TypeId::kArray)) return RebaseColumn(*parts, type.element(), rows, rebase);
  for (size_t i = 0; i < type.fields().size(); ++i)
    RebaseColumn(*duckdb::StructVector::GetEntries(*parts)[i], type.fields()[i].type, rows, rebase);
}

}  // namespace

void RebaseLeaf(duckdb::Vector& column, size_t rows, const Rebase& rebase) {
  column.Flatten(rows);
  if (column.GetType().InternalType() == duckdb::PhysicalType::INT32) {
    ChangeEach<int32_t>(column, rows, [&](int32_t days) { return rebase.Days(days); });
  } else {
    ChangeEach<int64_t>(column, rows, [&](int64_t micros) { return rebase.Micros(micros); });
  }
}

void RebaseBatch(Batch& batch, const Rebase& rebase) {
  for (size_t i = 0; rebase.is_needed() && i < batch.columns(); ++i)
    RebaseColumn(batch.chunk().data[i], batch.types()[i], batch.rows(), rebase);
}

}  // namespace headrace::kernel
