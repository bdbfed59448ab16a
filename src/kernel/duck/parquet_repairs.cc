#include "kernel/duck/parquet_repairs.h"

#include "kernel/rebasing.h"

namespace headrace::kernel::duck {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::ParquetColumnSchema;
using duckdb::ParquetExtraTypeInfo;
using duckdb_parquet::ConvertedType;
using duckdb_parquet::FieldRepetitionType;
using duckdb_parquet::SchemaElement;
using Elements = duckdb::vector<SchemaElement>;

/// By the rules for lists of Parquet's LogicalTypes.md.
bool IsElement(const SchemaElement& group, const SchemaElement& parent,
               const SchemaElement& field) {
  if (group.repetition_type != FieldRepetitionType::REPEATED || group.__isset.converted_type)
    return false;
  if (!parent.__isset.converted_type || parent.converted_type != ConvertedType::LIST) return true;
  return group.name == "array" || group.name == parent.name + "_tuple" ||
         field.repetition_type == FieldRepetitionType::REPEATED;
}

/// Copies the element at `next` and all below it.
void Wrap(const Elements& from, size_t& next, const SchemaElement* parent, Elements& to) {
  const SchemaElement& element = from.at(next++);
  to.push_back(element);
  if (parent && element.num_children == 1 && IsElement(element, *parent, from.at(next))) {
    SchemaElement& wrapper = to.emplace_back();
    wrapper.name = element.name;
    wrapper.__set_repetition_type(FieldRepetitionType::REQUIRED);
    wrapper.__set_num_children(1);
  }
  for (int32_t i = 0; i < element.num_children; ++i) Wrap(from, next, &element, to);
}

bool Retype(ParquetColumnSchema& column, bool raw_strings) {
  const LogicalTypeId id = column.type.id();
  if (id == LogicalTypeId::TIMESTAMP_TZ && column.type_info == ParquetExtraTypeInfo::UNIT_NS) {
    column.type = LogicalType::TIMESTAMP_NS;
    return true;
  }
  if (id == LogicalTypeId::VARCHAR && raw_strings) {
    column.type = LogicalType::BLOB;
    return true;
  }
  bool changed = false;
  for (ParquetColumnSchema& child : column.children) changed |= Retype(child, raw_strings);
  if (!changed) return false;
  if (id == LogicalTypeId::LIST) column.type = LogicalType::LIST(column.children[0].type);
  if (id == LogicalTypeId::MAP) column.type = LogicalType::MAP(column.children[0].type);
  if (id != LogicalTypeId::STRUCT) return true;
  duckdb::child_list_t<LogicalType> fields;
  for (const ParquetColumnSchema& child : column.children)
    fields.emplace_back(child.name, child.type);
  column.type = LogicalType::STRUCT(std::move(fields));
  return true;
}

}  // namespace

bool WrapLoneFields(duckdb_parquet::FileMetaData& footer) {
  Elements wrapped;
  size_t next = 0;
  Wrap(footer.schema, next, nullptr, wrapped);
  if (wrapped.size() == next) return false;
  footer.schema = std::move(wrapped);
  return true;
}

void ReadAsStored(duckdb::ParquetReader& reader, bool raw_strings) {
  Retype(*reader.root_schema, raw_strings);
}

Calendars::Calendars(const duckdb_parquet::FileMetaData& footer, const Options& options) {
  std::map<std::string, std::string> metadata;
  for (const auto& entry : footer.key_value_metadata) metadata[entry.key] = entry.value;
  annotated = {metadata, Rebase::ModeOf(options, Rebase::kOption)};
  int96 = {metadata, Rebase::ModeOf(options, Rebase::kInt96Option), /*of_int96=*/true};
}

const Rebase* Calendars::Of(const ParquetColumnSchema& leaf,
                            const duckdb_parquet::FileMetaData& footer) const {
  const LogicalTypeId id = leaf.type.id();
  // A TIMESTAMP without a logical type is an instant. Wall-clock times were never in the old
  // calendar.
  const bool applies = id == LogicalTypeId::DATE || id == LogicalTypeId::TIMESTAMP_TZ ||
                       (id == LogicalTypeId::TIMESTAMP &&
                        !footer.schema[leaf.schema_index.GetIndex()].__isset.logicalType);
  const Rebase& rebase =
      leaf.type_info == ParquetExtraTypeInfo::IMPALA_TIMESTAMP ? int96 : annotated;
  return applies && rebase.is_needed() ? &rebase : nullptr;
}

void Calendars::Apply(duckdb::Vector& values, size_t rows, const ParquetColumnSchema& column,
                      const duckdb_parquet::FileMetaData& footer) const {
  if (!annotated.is_needed() && !int96.is_needed()) return;
  const LogicalTypeId id = column.type.id();
  if (id == LogicalTypeId::STRUCT) {
    for (size_t i = 0; i < column.children.size(); ++i)
      Apply(*duckdb::StructVector::GetEntries(values)[i], rows, column.children[i], footer);
  } else if (id == LogicalTypeId::LIST || id == LogicalTypeId::MAP) {
    Apply(duckdb::ListVector::GetEntry(values), duckdb::ListVector::GetListSize(values),
          column.children[0], footer);
  } else if (const Rebase* rebase = Of(column, footer)) {
    RebaseLeaf(values, rows, *rebase);
  }
}

}  // namespace headrace::kernel::duck
