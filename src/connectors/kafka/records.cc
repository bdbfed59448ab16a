#include "connectors/kafka/records.h"

#include "base/error.h"
#include "types/utf8.h"

namespace headrace::connectors::kafka {
namespace {

enum Column { kKey, kValue, kTopic, kPartition, kOffset, kTimestamp, kTimestampType, kHeaders };

std::vector<DataType> TypesOf(const std::vector<size_t>& columns) {
  const Schema schema = RecordSchema(true);
  std::vector<DataType> types;
  for (const size_t column : columns) types.push_back(schema[column].type);
  return types;
}

void SetBytes(kernel::ColumnWriter& writer, size_t row, const void* data, size_t size) {
  if (!data) return writer.SetNull(row);
  writer.SetString(row, {static_cast<const char*>(data), size});
}

Error Malformed(const rd_kafka_message_t& record, std::string_view problem) {
  return Error("KAFKA_MALFORMED_RECORD", "the record at offset {} of {}-{} {}", record.offset,
               rd().topic_name(record.rkt), record.partition, problem);
}

}  // namespace

Schema RecordSchema(bool with_headers) {
  Schema schema{{"key", TypeId::kBinary},       {"value", TypeId::kBinary},
                {"topic", TypeId::kString},     {"partition", TypeId::kInt},
                {"offset", TypeId::kLong},      {"timestamp", TypeId::kTimestamp},
                {"timestampType", TypeId::kInt}};
  const Schema header{{"key", TypeId::kString}, {"value", TypeId::kBinary}};
  if (with_headers) schema.push_back({"headers", DataType::Array(DataType::Struct(header))});
  return schema;
}

void Messages::Clear() {
  const auto destroy = rd().message_destroy;
  for (rd_kafka_message_t* message : std::span(messages_.data(), size_)) destroy(message);
  size_ = 0;
}

RecordBatch::RecordBatch(std::vector<size_t> columns)
    : columns_(std::move(columns)), batch_(TypesOf(columns_)) {}

void RecordBatch::Reset() {
  batch_.Reset();
  rows_ = 0;
  for (size_t i = 0; i < columns_.size(); ++i) writers_[columns_[i]] = batch_.Writer(i);
}

void RecordBatch::Append(const rd_kafka_message_t& record) {
  if (auto& key = writers_[kKey]) SetBytes(*key, rows_, record.key, record.key_len);
  if (auto& value = writers_[kValue]) SetBytes(*value, rows_, record.payload, record.len);
  if (auto& topic = writers_[kTopic]) topic->SetString(rows_, rd().topic_name(record.rkt));
  if (auto& partition = writers_[kPartition]) partition->Set(rows_, record.partition);
  if (auto& offset = writers_[kOffset]) offset->Set(rows_, record.offset);
  if (writers_[kTimestamp] || writers_[kTimestampType]) SetTime(record);
  if (writers_[kHeaders]) SetHeaders(record);
  ++rows_;
}

void RecordBatch::SetTime(const rd_kafka_message_t& record) {
  rd_kafka_timestamp_type_t type{};
  const int64_t millis = rd().message_timestamp(&record, &type);
  // The Java client counts from -1.
  if (auto& kind = writers_[kTimestampType]) kind->Set(rows_, static_cast<int32_t>(type) - 1);
  if (auto& time = writers_[kTimestamp]) {
    int64_t micros = 0;
    if (__builtin_mul_overflow(millis, 1000, &micros))
      throw Malformed(record, fmt::format("has the time {} ms, which no timestamp holds", millis));
    time->Set(rows_, micros);
  }
}

void RecordBatch::SetHeaders(const rd_kafka_message_t& record) {
  kernel::ColumnWriter& list = *writers_[kHeaders];
  rd_kafka_headers_t* headers = nullptr;
  const rd_kafka_resp_err_t code = rd().message_headers(&record, &headers);
  if (code == RD_KAFKA_RESP_ERR__NOENT) return list.SetNull(rows_);
  if (code) throw Malformed(record, "has headers that cannot be read");
  kernel::ListEntry entry{list.element_count()};
  const char* name = nullptr;
  const void* value = nullptr;
  for (size_t size = 0; !rd().header_get_all(headers, entry.length, &name, &value, &size);
       ++entry.length) {
    const size_t at = list.AddElements(1);
    list.child(0).child(0).SetString(at, RepairUtf8(name));
    SetBytes(list.child(0).child(1), at, value, size);
  }
  list.Set(rows_, entry);
}

kernel::Batch& RecordBatch::Finish() {
  batch_.SetRows(rows_);
  return batch_;
}

}  // namespace headrace::connectors::kafka
