#include "connectors/kafka/kafka_sink.h"

#include <algorithm>

#include "base/log.h"
#include "connectors/kafka/producer.h"
#include "connectors/kafka/records.h"
#include "formats/json_writer.h"

namespace headrace::connectors {
namespace kafka {
namespace {

// The formats are those of a row that is sent as JSON.
constexpr KeyRule kOptions[] = {Honoured("topic"),
                                Honoured("dateFormat"),
                                Honoured("ignoreNullFields"),
                                Honoured("timestampFormat"),
                                Honoured("timestampNTZFormat"),
                                Honoured("timeZone"),
                                Harmless("checkpointLocation"),
                                Harmless("includeHeaders"),
                                Harmless("partitionBy"),
                                Harmless("queryName")};

/// Which columns make up a record.
struct Layout {
  Layout(const Options& options, const Schema& of)
      : columns(of), fixed_topic(Trim(options.Text("topic", ""))) {
    if (!FindField(columns, "value")) json.emplace(options, TimeZone());
    const std::vector<DataType> bytes{TypeId::kString, TypeId::kBinary};
    value = Find("value", bytes);
    key = Find("key", bytes);
    partition = Find("partition", {TypeId::kInt});
    headers = Find("headers", {RecordSchema(true).back().type});
    if (options.Has("topic")) {
      CheckTopicName(fixed_topic);
    } else if (!(topic = Find("topic", {TypeId::kString}))) {
      throw Error("KAFKA_SINK_COLUMNS", "a Kafka sink needs the option `topic`, or such a column");
    }
  }

  /// In a row that is sent as JSON, a column of another type is only data.
  std::optional<size_t> Find(std::string_view name, const std::vector<DataType>& types) const {
    const std::optional<size_t> at = FindField(columns, name);
    if (!at) return std::nullopt;
    const DataType& type = columns[*at].type;
    if (std::ranges::any_of(types, [&](const DataType& one) { return SameShape(type, one); }))
      return at;
    if (json) return std::nullopt;
    throw Error("KAFKA_SINK_COLUMNS", "the column `{}` for Kafka must be {}{}, not {}", name,
                types[0].ToSql(), types.size() > 1 ? " or " + types[1].ToSql() : "", type.ToSql())
        .Hint("cast it, or use to_json");
  }

  Schema columns;
  std::string fixed_topic;
  std::optional<formats::JsonWriter> json;
  std::optional<size_t> value, key, partition, headers, topic;
};

class Writer final : public kernel::BatchSink {
 public:
  Writer(std::shared_ptr<const Layout> layout, const std::shared_ptr<Producer>& producer,
         bool is_live)
      : layout_(std::move(layout)), producer_(*producer), deliveries_(producer), is_live_(is_live) {
    if (!layout_->topic) topic_ = producer_.Topic(layout_->fixed_topic);
  }

  void Push(kernel::Batch& batch) override {
    const Layout& layout = *layout_;
    views_.clear();
    for (size_t i = 0; i < batch.columns(); ++i) views_.push_back(batch.View(i));
    for (size_t row = 0; row < batch.rows(); ++row) {
      fields_.clear();
      if (layout.json) {
        json_.clear();
        layout.json->AppendObject(layout.columns, views_, row, json_);
        AddBytes(RD_KAFKA_VTYPE_VALUE, json_);
      }
      if (const auto* value = Cell(layout.value, row))
        AddBytes(RD_KAFKA_VTYPE_VALUE, value->Get<std::string_view>(row));
      if (const auto* key = Cell(layout.key, row))
        AddBytes(RD_KAFKA_VTYPE_KEY, key->Get<std::string_view>(row));
      if (const auto* partition = Cell(layout.partition, row))
        AddPartition(partition->Get<int32_t>(row));
      if (const auto* headers = Cell(layout.headers, row)) AddHeaders(*headers, row);
      deliveries_.Send(layout.topic ? TopicOf(row) : topic_, fields_);
    }
    deliveries_.Collect();
    if (is_live_) deliveries_.Hurry(batch.rows());
  }

  void Finish() override { deliveries_.Finish(); }

 private:
  /// The column, unless it is missing or NULL in that row.
  const kernel::ColumnView* Cell(std::optional<size_t> column, size_t row) const {
    return column && !views_[*column].IsNull(row) ? &views_[*column] : nullptr;
  }

  void AddBytes(rd_kafka_vtype_t kind, std::string_view bytes) {
    fields_.push_back({kind, {.mem = {const_cast<char*>(bytes.data()), bytes.size()}}});
  }

  void AddPartition(int32_t number) {
    if (number < 0) throw Error("KAFKA_RECORD_REFUSED", "a row's partition is {}", number);
    fields_.push_back({RD_KAFKA_VTYPE_PARTITION, {.i32 = number}});
  }

  void AddHeaders(const kernel::ColumnView& column, size_t row) {
    const auto list = column.Get<kernel::ListEntry>(row);
    const kernel::ColumnView &names = column.child(0).child(0), &values = column.child(0).child(1);
    header_names_.resize(list.length);
    for (size_t i = 0, at = list.offset; i < list.length; ++i, ++at) {
      if (column.child(0).IsNull(at) || names.IsNull(at))
        throw Error("KAFKA_RECORD_REFUSED", "a row has a header whose key is NULL");
      header_names_[i] = names.Get<std::string_view>(at);
      const auto value = values.IsNull(at) ? std::string_view() : values.Get<std::string_view>(at);
      fields_.push_back({RD_KAFKA_VTYPE_HEADER,
                         {.header = {header_names_[i].c_str(), value.data(), std::ssize(value)}}});
    }
  }

  rd_kafka_topic_t* TopicOf(size_t row) {
    const auto* column = Cell(layout_->topic, row);
    if (!column) {
      throw Error("KAFKA_NULL_TOPIC_IN_DATA", "a row's topic is NULL")
          .Hint("give every row a topic, or set the option `topic`");
    }
    const auto name = column->Get<std::string_view>(row);
    if (!topic_ || name != rd().topic_name(topic_)) topic_ = producer_.Topic(std::string(name));
    return topic_;
  }

  std::shared_ptr<const Layout> layout_;
  Producer& producer_;
  Deliveries deliveries_;
  bool is_live_;
  rd_kafka_topic_t* topic_ = nullptr;  // Of the last row.
  std::vector<kernel::ColumnView> views_;
  std::vector<rd_kafka_vu_t> fields_;
  std::vector<std::string> header_names_;
  std::string json_;
};

class Sink final : public dataflow::StreamSink {
 public:
  Sink(std::shared_ptr<const Layout> layout, const ClientSettings& settings, std::stop_token stop)
      : layout_(std::move(layout)),
        producer_(std::make_shared<Producer>(settings, layout_->fixed_topic, std::move(stop))) {}

  std::unique_ptr<kernel::BatchSink> Write(int64_t, size_t) override {
    return std::make_unique<Writer>(layout_, producer_, /*is_live=*/false);
  }
  std::unique_ptr<kernel::BatchSink> WriteLive(int64_t) override {
    return std::make_unique<Writer>(layout_, producer_, /*is_live=*/true);
  }

 private:
  std::shared_ptr<const Layout> layout_;
  std::shared_ptr<Producer> producer_;
};

}  // namespace
}  // namespace kafka

dataflow::SinkOpener KafkaSink(const Options& options, const Schema& columns,
                               const kafka::ReadFile& read) {
  KeyTable("Kafka sink option", {kafka::kClientOptions, kafka::kOptions}, UnknownKey::kWarn)
      .Check(options);
  const kafka::ClientSettings settings(options, kafka::Role::kProducer, read);
  const auto layout = std::make_shared<const kafka::Layout>(options, columns);
  if (layout->json) Warn("the rows for Kafka have no `value` column, so each is sent as JSON");
  return [settings, layout](std::stop_token stop) {
    return std::make_unique<kafka::Sink>(layout, settings, std::move(stop));
  };
}

}  // namespace headrace::connectors
