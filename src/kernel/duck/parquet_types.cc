#include "kernel/duck/parquet_types.h"

#include <fmt/format.h>

#include "base/json_text.h"
#include "kernel/parquet_reader.h"
#include "kernel/stored_variants.h"
#include "types/merge.h"

namespace headrace::kernel::duck {
namespace {

using duckdb::LogicalTypeId;

/// Marks a field of a type that Spark cannot read. It is BINARY, as no query reads a VOID column.
constexpr const char* kUnreadable = "headrace.parquetType";

DataType LeafType(const duckdb::LogicalType& type, bool is_instant) {
  static const std::map<LogicalTypeId, DataType> plain = {
      {LogicalTypeId::BOOLEAN, TypeId::kBoolean},
      {LogicalTypeId::TINYINT, TypeId::kByte},
      {LogicalTypeId::SMALLINT, TypeId::kShort},
      {LogicalTypeId::INTEGER, TypeId::kInt},
      {LogicalTypeId::BIGINT, TypeId::kLong},
      {LogicalTypeId::UTINYINT, TypeId::kShort},
      {LogicalTypeId::USMALLINT, TypeId::kInt},
      {LogicalTypeId::UINTEGER, TypeId::kLong},
      {LogicalTypeId::UBIGINT, DataType::Decimal(20, 0)},
      {LogicalTypeId::FLOAT, TypeId::kFloat},
      {LogicalTypeId::DOUBLE, TypeId::kDouble},
      {LogicalTypeId::VARCHAR, TypeId::kString},
      {LogicalTypeId::BLOB, TypeId::kBinary},
      {LogicalTypeId::VARIANT, TypeId::kVariant},
      {LogicalTypeId::DATE, TypeId::kDate},
      {LogicalTypeId::TIMESTAMP, TypeId::kTimestampNtz},
      {LogicalTypeId::TIMESTAMP_NS, TypeId::kTimestampNtz},
      {LogicalTypeId::TIMESTAMP_TZ, TypeId::kTimestamp}};
  if (type.id() == LogicalTypeId::DECIMAL) {
    return DataType::Decimal(duckdb::DecimalType::GetWidth(type),
                             duckdb::DecimalType::GetScale(type));
  }
  if (type.id() == LogicalTypeId::TIMESTAMP && is_instant) return TypeId::kTimestamp;
  const auto found = plain.find(type.id());
  return found == plain.end() ? TypeId::kVoid : found->second;
}

/// About the first part of `stored` that has a type that Spark lacks.
std::optional<Error> Unreadable(const Field& stored) {
  if (const auto found = stored.metadata.find(kUnreadable); found != stored.metadata.end()) {
    const std::string type = ParseJsonString(found->second);
    return Error(type.starts_with("DECIMAL") ? "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION"
                                             : "PARQUET_TYPE_ILLEGAL",
                 "`{}` has the type {}, which Spark lacks", stored.name, type)
        .Hint("leave the column out of the query, or have it written in another type");
  }
  for (const Field& field : stored.type.fields()) {
    if (auto found = Unreadable(field)) return found;
  }
  return std::nullopt;
}

}  // namespace

Field FieldOf(const duckdb::ParquetColumnSchema& column,
              const duckdb_parquet::FileMetaData& footer) {
  const auto fields_of = [&](const duckdb::ParquetColumnSchema& parent) {
    Schema fields;
    for (const auto& child : parent.children) fields.push_back(FieldOf(child, footer));
    return fields;
  };
  switch (column.type.id()) {
    case LogicalTypeId::STRUCT: {
      Field field{column.name, DataType::Struct(fields_of(column))};
      if (!column.schema_index.IsValid()) return field;
      const std::string& name = footer.schema[column.schema_index.GetIndex()].name;
      if (column.name.starts_with(name + "_")) field.metadata[kNameInFile] = JsonString(name);
      return field;
    }
    case LogicalTypeId::LIST: {
      Schema element = fields_of(column);
      element.at(0).name = "element";
      return {column.name, DataType(TypeId::kArray).WithFields(std::move(element))};
    }
    case LogicalTypeId::MAP: {
      Schema entry = fields_of(column.children.at(0));
      entry.at(0) = {"key", entry[0].type, false, entry[0].metadata};
      entry.at(1).name = "value";
      return {column.name, DataType(TypeId::kMap).WithFields(std::move(entry))};
    }
    default:
      break;
  }
  // A timestamp without a logical type, such as INT96, is an instant.
  const bool is_instant = column.schema_index.IsValid() &&
                          !footer.schema[column.schema_index.GetIndex()].__isset.logicalType;
  Field field{column.name, LeafType(column.type, is_instant)};
  std::string lacked;
  if (field.type.Is(TypeId::kVoid) && column.type.id() != LogicalTypeId::SQLNULL)
    lacked = column.type.ToString();
  // DuckDB takes a decimal of more than 38 digits for a double, and reads that wrongly.
  if (field.type.Is(TypeId::kDouble) &&
      column.type_info == duckdb::ParquetExtraTypeInfo::DECIMAL_BYTE_ARRAY) {
    const auto& element = footer.schema[column.schema_index.GetIndex()];
    lacked = fmt::format("DECIMAL({},{})", element.precision, element.scale);
  }
  if (lacked.empty()) return field;
  return {column.name, TypeId::kBinary, true, {{kUnreadable, JsonString(lacked)}}};
}

Field WithIds(Field field, const duckdb::ParquetColumnSchema& column,
              const duckdb_parquet::FileMetaData& footer) {
  const auto& parent = field.type.Is(TypeId::kMap) ? column.children.at(0) : column;
  Schema fields = field.type.fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    fields[i] = WithIds(fields[i], parent.children.at(i), footer);
  }
  if (field.type.IsNested()) field.type = field.type.WithFields(std::move(fields));
  if (!column.schema_index.IsValid()) return field;
  // A list or a map has its id on the group around its repeated element.
  size_t index = column.schema_index.GetIndex();
  const bool repeats = field.type.Is(TypeId::kArray) || field.type.Is(TypeId::kMap);
  if (repeats && footer.schema[index].name != column.name) --index;
  const auto& element = footer.schema[index];
  if (element.__isset.field_id) field.metadata[kParquetFieldId] = std::to_string(element.field_id);
  return field;
}

std::optional<Error> Mismatch(const Field& stored, const DataType& wanted) {
  const DataType& type = stored.type;
  if (stored.metadata.contains(kUnreadable)) return Unreadable(stored);
  if (wanted.Is(TypeId::kVariant) && HoldsVariant(type)) return Unreadable(stored);
  if (type.IsNested() && type.id() == wanted.id()) {
    for (const Field& field : wanted.fields()) {
      const auto at = FindField(type.fields(), field.name);
      if (auto found = at ? Mismatch(type.fields()[*at], field.type) : std::nullopt) return found;
    }
    return std::nullopt;
  }
  const auto either = [&](TypeId a, TypeId b) {
    return (type.Is(a) && wanted.Is(b)) || (type.Is(b) && wanted.Is(a));
  };
  // Delta's preview of type widening took a small integer to any decimal that holds it.
  const bool fits = (type.Is(TypeId::kByte) || type.Is(TypeId::kShort)) &&
                    Widens(DataType::Decimal(type.Is(TypeId::kByte) ? 3 : 5, 0), wanted);
  if (type == wanted || Widens(type, wanted) || fits ||
      either(TypeId::kTimestamp, TypeId::kTimestampNtz) ||
      either(TypeId::kString, TypeId::kBinary) ||
      either(TypeId::kInt, TypeId::kYearMonthInterval) ||
      either(TypeId::kLong, TypeId::kDayTimeInterval)) {
    return std::nullopt;
  }
  return Error("FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH",
               "`{}` is stored as {} and cannot be read as {}", stored.name, type.ToSql(),
               wanted.ToSql());
}

}  // namespace headrace::kernel::duck
