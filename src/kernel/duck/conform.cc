#include "kernel/duck/conform.h"

#include "base/text.h"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "kernel/duck/types.h"
#include "types/calendar.h"
#include "types/utf8.h"

namespace headrace::kernel::duck {
namespace {

using duckdb::FlatVector;
using duckdb::ListVector;
using duckdb::LogicalTypeId;
using duckdb::StructVector;
using duckdb::Vector;

void FillWithNulls(Vector& out, size_t rows) {
  out.Reference(duckdb::Value(out.GetType()));
  out.Flatten(rows);
}

bool HasSameBytes(const duckdb::LogicalType& stored, const duckdb::LogicalType& wanted) {
  if (stored.id() == LogicalTypeId::TIMESTAMP || stored.id() == LogicalTypeId::TIMESTAMP_TZ) {
    return true;
  }
  return stored == wanted || stored.id() == LogicalTypeId::VARCHAR;
}

/// Bytes that are not UTF-8 become U+FFFD.
void AsText(Vector& stored, size_t rows, Vector& out) {
  stored.Flatten(rows);
  duckdb::string_t* texts = FlatVector::GetData<duckdb::string_t>(stored);
  for (size_t row = 0; row < rows; ++row) {
    if (FlatVector::IsNull(stored, row) ||
        duckdb::Value::StringIsValid(texts[row].GetData(), texts[row].GetSize()))
      continue;
    texts[row] = duckdb::StringVector::AddString(
        stored, RepairUtf8({texts[row].GetData(), texts[row].GetSize()}));
  }
  out.Reinterpret(stored);
}

void AsMicros(Vector& stored, size_t rows, Vector& out) {
  stored.Flatten(rows);
  auto* times = reinterpret_cast<int64_t*>(stored.GetData());
  for (size_t row = 0; row < rows; ++row) times[row] = FloorDiv(times[row], 1000);
  out.Reinterpret(stored);
}

void ConformLeaf(Vector& stored, size_t rows, const DataType& wanted, Vector& out) {
  const duckdb::LogicalType type =
      wanted.Is(TypeId::kTimestamp) ? duckdb::LogicalType::TIMESTAMP : StoredTypeOf(wanted);
  if (HasSameBytes(stored.GetType(), type)) return out.Reinterpret(stored);
  if (stored.GetType().id() == LogicalTypeId::BLOB) return AsText(stored, rows, out);
  if (stored.GetType().id() == LogicalTypeId::TIMESTAMP_NS) return AsMicros(stored, rows, out);
  Vector converted(type, std::max<size_t>(rows, 1));
  duckdb::VectorOperations::DefaultCast(stored, converted, rows, /*strict=*/true);
  out.Reinterpret(converted);
}

/// A struct's or a list's children must be flat.
void ConformChild(Vector& stored, size_t rows, const DataType& wanted, Vector& out) {
  Conform(stored, rows, wanted, out);
  out.Flatten(rows);
}

void ConformStruct(Vector& stored, size_t rows, const DataType& wanted, Vector& out) {
  const auto& names = duckdb::StructType::GetChildTypes(stored.GetType());
  auto& children = StructVector::GetEntries(out);
  if (wanted.fields().empty()) FillWithNulls(*children[0], rows);
  for (size_t i = 0; i < wanted.fields().size(); ++i) {
    const Field& field = wanted.fields()[i];
    // The members of a shredded variant may differ only in case.
    auto found =
        std::ranges::find_if(names, [&](const auto& at) { return at.first == field.name; });
    if (found == names.end()) {
      found = std::ranges::find_if(
          names, [&](const auto& at) { return EqualsIgnoreCase(at.first, field.name); });
    }
    if (found == names.end()) {
      FillWithNulls(*children[i], rows);
    } else {
      ConformChild(*StructVector::GetEntries(stored)[found - names.begin()], rows, field.type,
                   *children[i]);
    }
  }
}

void ConformList(Vector& stored, size_t rows, const DataType& wanted, Vector& out) {
  const size_t size = ListVector::GetListSize(stored);
  std::copy_n(ListVector::GetData(stored), rows, ListVector::GetData(out));
  ListVector::Reserve(out, size);
  ListVector::SetListSize(out, size);
  Vector& from = ListVector::GetEntry(stored);
  Vector& to = ListVector::GetEntry(out);
  if (wanted.Is(TypeId::kArray)) return ConformChild(from, size, wanted.element(), to);
  from.Flatten(size);
  for (size_t i = 0; i < 2; ++i) {
    ConformChild(*StructVector::GetEntries(from)[i], size, wanted.fields()[i].type,
                 *StructVector::GetEntries(to)[i]);
  }
}

}  // namespace

void Conform(Vector& stored, size_t rows, const DataType& wanted, Vector& out) {
  if (stored.GetType().id() == LogicalTypeId::SQLNULL) return FillWithNulls(out, rows);
  if (!wanted.IsNested()) return ConformLeaf(stored, rows, wanted, out);
  stored.Flatten(rows);
  FlatVector::SetValidity(out, FlatVector::Validity(stored));
  if (wanted.Is(TypeId::kStruct)) return ConformStruct(stored, rows, wanted, out);
  ConformList(stored, rows, wanted, out);
}

}  // namespace headrace::kernel::duck
