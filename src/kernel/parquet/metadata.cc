#include "kernel/parquet/metadata.h"

#include <cmath>

#include "base/error.h"
#include "kernel/parquet/thrift.h"
#include "kernel/parquet_writer.h"

namespace headrace::kernel::parquet {
namespace {

namespace format = duckdb_parquet;
using format::ConvertedType;
using format::Encoding;
using format::FieldRepetitionType;
using format::SchemaElement;
using format::Type;

void SetLeafType(const DataType& type, SchemaElement& element) {
  using enum TypeId;
  const auto set = [&](Type::type physical, std::optional<ConvertedType::type> meaning = {}) {
    element.__set_type(physical);
    if (meaning) element.__set_converted_type(*meaning);
  };
  switch (type.id()) {
    case kBoolean:
      return set(Type::BOOLEAN);
    case kByte:
      return set(Type::INT32, ConvertedType::INT_8);
    case kShort:
      return set(Type::INT32, ConvertedType::INT_16);
    case kDate:
      return set(Type::INT32, ConvertedType::DATE);
    case kLong:
    case kDayTimeInterval:
      return set(Type::INT64);
    case kFloat:
      return set(Type::FLOAT);
    case kDouble:
      return set(Type::DOUBLE);
    case kString:
      return set(Type::BYTE_ARRAY, ConvertedType::UTF8);
    case kBinary:
      return set(Type::BYTE_ARRAY);
    case kTimestamp:
    case kTimestampNtz: {
      format::TimestampType timestamp;
      timestamp.isAdjustedToUTC = type.Is(kTimestamp);
      timestamp.unit.__set_MICROS({});
      element.logicalType.__set_TIMESTAMP(timestamp);
      element.__isset.logicalType = true;
      return set(Type::INT64, ConvertedType::TIMESTAMP_MICROS);
    }
    case kDecimal: {
      const int digits = type.precision();
      element.__set_precision(digits);
      element.__set_scale(type.scale());
      if (digits > 18) element.__set_type_length(static_cast<int32_t>(DecimalBytes(digits)));
      return set(digits > 18  ? Type::FIXED_LEN_BYTE_ARRAY
                 : digits > 9 ? Type::INT64
                              : Type::INT32,
                 ConvertedType::DECIMAL);
    }
    default:
      return set(Type::INT32);
  }
}

/// The schema as the footer has it, and the type and the path of each leaf.
class Layout {
 public:
  explicit Layout(const Schema& schema) {
    SchemaElement& root = elements.emplace_back();
    root.name = "schema";
    root.__set_num_children(static_cast<int32_t>(schema.size()));
    for (const Field& field : schema) Add(field, field.name, {});
  }

  duckdb::vector<SchemaElement> elements;
  std::vector<format::ColumnMetaData> leaves;

 private:
  using Path = duckdb::vector<std::string>;

  void Add(const Field& field, const std::string& name, Path path, bool is_key = false) {
    path.push_back(name);
    SchemaElement& element = elements.emplace_back();
    element.name = name;
    element.__set_repetition_type(is_key ? FieldRepetitionType::REQUIRED
                                         : FieldRepetitionType::OPTIONAL);
    if (const auto id = field.metadata.find(kParquetFieldId); id != field.metadata.end())
      element.__set_field_id(std::stoi(id->second));
    if (!field.type.IsNested()) {
      SetLeafType(field.type, element);
      leaves.emplace_back().type = element.type;
      leaves.back().path_in_schema = std::move(path);
      return;
    }
    const Schema& fields = field.type.fields();
    if (field.type.Is(TypeId::kStruct)) {
      element.__set_num_children(std::max(static_cast<int32_t>(fields.size()), 1));
      for (const Field& child : fields) Add(child, child.name, path);
      if (fields.empty()) Add({"", TypeId::kBoolean}, "f0", path);
      return;
    }
    const bool is_map = field.type.Is(TypeId::kMap);
    element.__set_num_children(1);
    element.__set_converted_type(is_map ? ConvertedType::MAP : ConvertedType::LIST);
    SchemaElement& repeated = elements.emplace_back();
    repeated.name = path.emplace_back(is_map ? "key_value" : "list");
    repeated.__set_repetition_type(FieldRepetitionType::REPEATED);
    repeated.__set_num_children(static_cast<int32_t>(fields.size()));
    if (is_map) Add(fields[0], "key", path, /*is_key=*/true);
    Add(fields.back(), is_map ? "value" : "element", path);
  }
};

void Describe(const ChunkInfo& chunk, Codec codec, format::ColumnMetaData& column) {
  column.encodings = {Encoding::PLAIN, Encoding::RLE};
  if (chunk.dictionary_bytes > 0) {
    column.encodings.push_back(Encoding::PLAIN_DICTIONARY);
    column.__set_dictionary_page_offset(chunk.offset);
  }
  column.codec = static_cast<format::CompressionCodec::type>(codec);
  column.num_values = chunk.values;
  column.total_uncompressed_size = chunk.raw_bytes;
  column.total_compressed_size = chunk.bytes;
  column.data_page_offset = chunk.offset + chunk.dictionary_bytes;
  column.__isset.statistics = true;
  column.statistics.__set_null_count(chunk.nulls);
  if (!chunk.bounds) return;
  column.statistics.__set_min_value(chunk.bounds->first);
  column.statistics.__set_max_value(chunk.bounds->second);
}

}  // namespace

size_t DecimalBytes(int precision) {
  return static_cast<size_t>(std::ceil((precision * std::log2(10) + 1) / 8));
}

void AppendPageHeader(PageKind kind, size_t values, size_t bytes, size_t compressed_bytes,
                      Bytes& out) {
  format::PageHeader header;
  header.uncompressed_page_size = static_cast<int32_t>(bytes);
  header.compressed_page_size = static_cast<int32_t>(compressed_bytes);
  const auto encoding = kind == PageKind::kPlain ? Encoding::PLAIN : Encoding::PLAIN_DICTIONARY;
  if (kind == PageKind::kDictionary) {
    header.type = format::PageType::DICTIONARY_PAGE;
    header.__isset.dictionary_page_header = true;
    header.dictionary_page_header.num_values = static_cast<int32_t>(values);
    header.dictionary_page_header.encoding = encoding;
  } else {
    header.type = format::PageType::DATA_PAGE;
    header.__isset.data_page_header = true;
    format::DataPageHeader& data = header.data_page_header;
    data.num_values = static_cast<int32_t>(values);
    data.encoding = encoding;
    data.definition_level_encoding = data.repetition_level_encoding = Encoding::RLE;
  }
  AppendThrift(header, out);
}

void AppendFooter(const Schema& schema, Codec codec, const std::vector<GroupInfo>& groups,
                  Bytes& out) {
  Layout layout(schema);
  format::FileMetaData footer;
  footer.version = 1;
  footer.schema = std::move(layout.elements);
  // parquet-java ignores the bounds of strings unless it can parse this.
  footer.__set_created_by("headrace version 1 (build 1)");
  format::ColumnOrder order;
  order.__set_TYPE_ORDER({});
  footer.column_orders.assign(layout.leaves.size(), order);
  footer.__isset.column_orders = true;
  for (const GroupInfo& info : groups) {
    format::RowGroup& group = footer.row_groups.emplace_back();
    footer.num_rows += group.num_rows = info.rows;
    for (size_t i = 0; i < info.chunks.size(); ++i) {
      format::ColumnChunk& chunk = group.columns.emplace_back();
      chunk.__set_meta_data(layout.leaves[i]);
      Describe(info.chunks[i], codec, chunk.meta_data);
      group.total_byte_size += info.chunks[i].raw_bytes;
    }
  }
  const size_t start = out.size();
  AppendThrift(footer, out);
  out.Append(BytesOf(static_cast<uint32_t>(out.size() - start)));
  out.Append("PAR1");
}

}  // namespace headrace::kernel::parquet
