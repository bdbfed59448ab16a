#include <gmock/gmock.h>

#include "connectors/kafka/jaas.h"
#include "connectors/kafka/kafka_sink.h"
#include "connectors/kafka/offsets.h"
#include "connectors/streams.h"
#include "support/fixtures.h"

namespace headrace::testing {
namespace {

using connectors::kafka::LoginModule;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(Jaas, ReadsBothQuotesEscapesAndBareWords) {
  const auto login = LoginModule::Parse(
      " kafkashaded.a.PlainLoginModule REQUIRED\n username='$a;b' "
      R"(password = "x\"\\\101\t='"  debug=true ; )");
  EXPECT_EQ(login.class_name, "PlainLoginModule");
  EXPECT_EQ(login.options,
            (std::map<std::string, std::string>{
                {"username", "$a;b"}, {"password", "x\"\\A\t='"}, {"debug", "true"}}));
}

TEST(Jaas, ErrorsQuoteNothing) {
  for (const char* text :
       {"hunter2", "a required password=\"hunter2", "a required p=\"hunter2\\",
        "a required hunter2;", "a required p=x; hunter2", "a required =hunter2"}) {
    EXPECT_THAT(ErrorOf([&] { LoginModule::Parse(text); }),
                AllOf(HasSubstr("sasl.jaas.config"), Not(HasSubstr("hunter2"))));
  }
}

TEST(KafkaPosition, BothVersionsAreRead) {
  using connectors::kafka::ParsePosition;
  const connectors::kafka::TopicOffsets position{{{{"version", 0}, 7}}, {{"version", "id"}}};
  EXPECT_EQ(ParsePosition(FormatPosition(position)), position);
  EXPECT_EQ(ParsePosition(R"({"version":{"0":7}})").offsets, position.offsets);
  for (const char* text : {"", "[]", R"({"version":3})", R"({"version":2,"offsets":{}})"})
    EXPECT_THAT(ErrorOf([&] { ParsePosition(text); }), HasSubstr("CHECKPOINT_DAMAGED"));
}

TEST(KafkaSink, ChecksColumnsWithoutConnecting) {
  const auto error_of = [](const Schema& columns, Options options = {{"topic", "t"}}) {
    options.Set("kafka.bootstrap.servers", "127.0.0.1:1");
    return ErrorOf([&] { connectors::KafkaSink(options, columns); });
  };
  const Field value{"VALUE", TypeId::kString};
  EXPECT_EQ(error_of({value, {"timestamp", TypeId::kTimestamp}}), "no error");
  EXPECT_THAT(error_of({{"value", TypeId::kInt}}), HasSubstr("must be STRING or BINARY, not INT"));
  EXPECT_THAT(error_of({value, {"key", TypeId::kLong}}), HasSubstr("`key`"));
  EXPECT_THAT(error_of({value, {"partition", TypeId::kLong}}), HasSubstr("must be INT"));
  EXPECT_THAT(error_of({value, {"headers", TypeId::kString}}), HasSubstr("must be ARRAY"));
  EXPECT_THAT(error_of({value}, {}), HasSubstr("needs the option `topic`"));
  EXPECT_THAT(error_of({value}, {{"topic", "a/b"}}), HasSubstr("KAFKA_INVALID_TOPIC"));
}

/// tests/kafka/test_kafka_parts.py enables each of these, with a new topic of two partitions.
class DISABLED_WithBroker : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto servers = connectors::Variable("KAFKA_SERVERS");
    ASSERT_TRUE(servers);
    topic_ = *connectors::Variable("KAFKA_TOPIC");
    client_ = {{"kafka.bootstrap.servers", *servers}};
  }

  auto Stream(Options options = {}) const {
    options.SetAll(client_);
    options.SetAll({{"subscribe", topic_}, {"startingOffsets", "earliest"}});
    return OpenStream("kafka", options);
  }

  void Send(const Schema& columns, const Rows& rows, Options options = {}) const {
    options.SetAll(client_);
    if (!FindField(columns, "topic")) options.Set("topic", topic_);
    const auto writer = connectors::KafkaSink(options, columns)({})->Write(0, 0);
    for (kernel::Batch& batch : kernel::BatchesOf(kernel::FieldTypes(columns), rows))
      writer->Push(batch);
    writer->Finish();
  }

  static Rows Numbers(int from, int to) {
    Rows rows;
    for (int n = from; n < to; ++n) rows.push_back({std::to_string(n)});
    return rows;
  }

  void SendNumbers(int from, int to, const Options& options = {}) const {
    Rows rows = Numbers(from, to);
    for (Value::Items& row : rows) row.emplace_back(1);
    Send({{"value", TypeId::kString}, {"partition", TypeId::kInt}}, rows, options);
  }

  std::string topic_;
  Options client_;
};

TEST_F(DISABLED_WithBroker, RecordsComeBackAsTheyWent) {
  const auto source = Stream({{"includeHeaders", "true"}});
  const std::vector<size_t> columns{7, 0, 1, 2, 3};
  Schema schema;
  for (const size_t column : columns) schema.push_back(source->schema()[column]);
  const Value headers = Value::Items{Value::Items{"a", "1"}, Value::Items{"a", {}},
                                     Value::Items{"a rather long name", ""}};
  const Rows rows{{headers, "k", std::string(100, '\0'), topic_, 0},
                  {{}, "", "", topic_, 0},
                  {{}, {}, {}, topic_, 1}};
  Send(schema, rows);
  EXPECT_EQ(RowsOf(*source->Open(std::nullopt, "")->Next(), columns), rows);
  EXPECT_EQ(Sorted(PollRows(*source->OpenLive(std::nullopt, columns), 3)), Sorted(rows));
}

TEST_F(DISABLED_WithBroker, RowsWithoutAValueGoAsJson) {
  Send({{"key", TypeId::kString}, {"count", TypeId::kLong}}, {{"a", 2}});
  EXPECT_EQ(RowsOf(*Stream()->Open(std::nullopt, "")->Next(), {0, 1}),
            (Rows{{"a", R"({"key":"a","count":2})"}}));
}

TEST_F(DISABLED_WithBroker, AFullQueueKeepsTheOrder) {
  SendNumbers(0, 20'000, {{"kafka.buffer.memory", "1000"}});
  EXPECT_TRUE(PollRows(*Stream()->OpenLive(std::nullopt, {1}), 20'000) == Numbers(0, 20'000));
}

TEST_F(DISABLED_WithBroker, RefusedRecordsFailTheWriter) {
  const Field value{"value", TypeId::kString};
  const auto error_of = [&](const Field& field, const Value& cell) {
    return ErrorOf([&] {
      Send({value, field}, {{"x", cell}}, {{"kafka.topic.metadata.propagation.max.ms", "0"}});
    });
  };
  EXPECT_THAT(error_of({"partition", TypeId::kInt}, 2), HasSubstr("a partition that the topic"));
  EXPECT_THAT(error_of({"partition", TypeId::kInt}, -1), HasSubstr("partition is -1"));
  EXPECT_THAT(error_of({"topic", TypeId::kString}, {}), HasSubstr("topic is NULL"));
  EXPECT_THAT(error_of({"topic", TypeId::kString}, "absent"), HasSubstr("no topic absent"));
  EXPECT_THAT(error_of({"key", TypeId::kString}, std::string(2 << 20, 'k')),
              HasSubstr("too large"));
}

TEST_F(DISABLED_WithBroker, LiveReadersAndCursorsSharePositions) {
  const auto source = Stream();
  SendNumbers(0, 3);
  const auto cursor = source->Open(std::nullopt, "");
  const auto live = source->OpenLive(cursor->Next()->end, {1});
  EXPECT_EQ(live->Poll(std::chrono::milliseconds(0)), nullptr);
  SendNumbers(3, 5);
  EXPECT_EQ(PollRows(*live, 2), Numbers(3, 5));
  SendNumbers(5, 6);
  EXPECT_EQ(RowsOf(*source->Open(live->Tell(), "")->Next(), {1}), Numbers(5, 6));
  EXPECT_FALSE(cursor->Next());
  EXPECT_TRUE(cursor->Refresh());
  EXPECT_EQ(RowsOf(*cursor->Next(), {1}), Numbers(3, 6));
}

TEST_F(DISABLED_WithBroker, APositionWithoutTopicIdsGoesOnAndGainsThem) {
  SendNumbers(0, 5);
  const dataflow::Position old{fmt::format(R"({{"{}":{{"0":0,"1":3}}}})", topic_)};
  const dataflow::Slice slice = *Stream()->Open(old, "")->Next();
  EXPECT_EQ(RowsOf(slice, {1}), Numbers(3, 5));
  EXPECT_NE(connectors::kafka::ParsePosition(slice.end.json).topic_ids.at(topic_), "");
}

TEST_F(DISABLED_WithBroker, FewOffsetsWaitForMore) {
  const auto cursor = Stream({{"minOffsetsPerTrigger", "3"}})->Open(std::nullopt, "");
  const auto hasty =
      Stream({{"minOffsetsPerTrigger", "3"}, {"maxTriggerDelay", "0s"}})->Open(std::nullopt, "");
  cursor->Next();
  SendNumbers(0, 2);
  cursor->Refresh();
  EXPECT_FALSE(cursor->Next());
  hasty->Refresh();
  EXPECT_EQ(RowsOf(*hasty->Next(), {1}), Numbers(0, 2));
  SendNumbers(2, 3);
  cursor->Refresh();
  EXPECT_EQ(RowsOf(*cursor->Next(), {1}), Numbers(0, 3));
}

TEST_F(DISABLED_WithBroker, ASliceMayBeReadTwiceOrInPart) {
  SendNumbers(0, 9000);
  const auto cursor = Stream({{"maxOffsetsPerTrigger", "3000"}})->Open(std::nullopt, "");
  for (int from = 0; from < 9000; from += 3000) {
    const dataflow::Slice slice = *cursor->Next();
    slice.rows->Splits({}).at(0).open()->Next();
    for (int pass = 0; pass < 2; ++pass)
      EXPECT_TRUE(RowsOf(slice, {1}) == Numbers(from, from + 3000));
  }
}

}  // namespace
}  // namespace headrace::testing
