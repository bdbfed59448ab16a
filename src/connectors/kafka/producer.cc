#include "connectors/kafka/producer.h"

#include "base/cancel.h"
#include "connectors/kafka/admin.h"

namespace headrace::connectors::kafka {
namespace {

/// librdkafka's idempotent producer sends nothing more to a partition while this many records are
/// under way. If the next ones have lingered their time, it polls in a busy loop until then.
constexpr int64_t kUnderWayMax = 5;

/// Those of the Java client, but for a shorter linger.
Properties ProducerDefaults(const Properties& given) {
  const auto is_given = [&](const char* name, auto... values) {
    const auto found = given.find(name);
    return found != given.end() && ((Lower(found->second) == values) || ...);
  };
  const bool idempotent = !is_given("enable.idempotence", "false") && !is_given("acks", "0", "1") &&
                          !is_given("retries", "0");
  return {{"delivery.timeout.ms", "120000"},
          {"enable.idempotence", idempotent ? "true" : "false"},
          {"linger.ms", "2"},
          // Without idempotence, a retry could overtake a later request.
          {"max.in.flight", idempotent ? "5" : "1"},
          {"message.max.bytes", "1048576"},
          {"partitioner", "murmur2_random"},
          {"queue.buffering.max.kbytes", "32768"},
          {"topic.metadata.propagation.max.ms", "10000"}};
}

Error Undelivered(const Client& client, const std::string& topic, Code code) {
  const std::string doing = "write to the Kafka topic " + topic;
  switch (code) {
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      return Error("KAFKA_TOPIC_NOT_FOUND", "the Kafka cluster has no topic {}", topic);
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
      return Error("KAFKA_RECORD_REFUSED", "a row names a partition that the topic {} lacks",
                   topic);
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
      return Error("KAFKA_RECORD_REFUSED", "a record is too large for the topic {}", topic)
          .Hint("the limits are `kafka.max.request.size` and the topic's max.message.bytes");
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
      return Error("KAFKA_RECORD_REFUSED", "the topic {} refused a record", topic)
          .Hint("a compacted topic needs a key");
    default:
      return client.Failure(doing, code);
  }
}

std::unique_ptr<Client> Connect(const ClientSettings& settings, const std::string& topic,
                                const std::stop_token& stop) {
  auto client = std::make_unique<Client>(settings, ProducerDefaults(settings.properties),
                                         Deliveries::OnReport);
  rd_kafka_topic_t* only = topic.empty() ? nullptr : client->Topic(topic);
  const auto greet = [&](int timeout_ms) {
    const rd_kafka_metadata_t* found = nullptr;
    Code code = rd().metadata(client->handle(), false, only, &found, timeout_ms);
    if (code) return code;
    if (only && found->topic_cnt == 1 && IsDenial(found->topics[0].err))
      code = found->topics[0].err;
    rd().metadata_destroy(found);
    return code;
  };
  client->Await("write to Kafka", greet, stop);
  return client;
}

/// The Java client splits a batch that a topic finds too large, and librdkafka cannot. So batches
/// keep within the topic's limit, and have the Java client's size where that limit is unknown.
std::unique_ptr<Client> ConnectWithinLimit(ClientSettings settings, const std::string& topic,
                                           const std::stop_token& stop) {
  constexpr int64_t kUsualBytes = 1'000'000, kJavaBytes = 16'384;
  const bool is_given = settings.properties.contains("batch.size");
  const int64_t wanted =
      is_given ? ParseInt(settings.properties["batch.size"]).value_or(kUsualBytes) : kUsualBytes;
  int64_t limit = is_given ? wanted : kJavaBytes;
  if (!topic.empty()) {
    std::unique_ptr<Client> client = Connect(settings, topic, stop);
    limit = BatchBytesMax(*client, topic).value_or(limit);
    if (wanted <= limit) return client;
  }
  settings.properties["batch.size"] = std::to_string(std::max<int64_t>(limit, 1));
  return Connect(settings, topic, stop);
}

}  // namespace

Producer::Producer(const ClientSettings& settings, const std::string& topic, std::stop_token stop)
    : client_(ConnectWithinLimit(settings, topic, stop)),
      stop_(std::move(stop)),
      has_linger_(settings.properties.contains("linger.ms") ||
                  settings.properties.contains("queue.buffering.max.ms")) {}

Producer::~Producer() {
  rd().purge(client_->handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  rd().poll(client_->handle(), 0);
}

struct Deliveries::Tally {
  void Release() {
    if (--holders == 0) delete this;
  }

  /// The records under way, and the writer.
  std::atomic<int64_t> holders = 1;
  std::once_flag first_failure;
  std::string failed_topic;
  std::atomic<Code> failure = RD_KAFKA_RESP_ERR_NO_ERROR;
};

Deliveries::Deliveries(std::shared_ptr<Producer> producer)
    : producer_(std::move(producer)), tally_(new Tally) {}

Deliveries::~Deliveries() { tally_->Release(); }

void Deliveries::OnReport(rd_kafka_t*, const rd_kafka_message_t* message, void*) {
  Tally& tally = *static_cast<Tally*>(message->_private);
  if (message->err) {
    std::call_once(tally.first_failure, [&] {
      tally.failed_topic = rd().topic_name(message->rkt);
      tally.failure = message->err;
    });
  }
  tally.Release();
}

void Deliveries::Send(rd_kafka_topic_t* topic, std::vector<rd_kafka_vu_t>& fields) {
  fields.push_back({RD_KAFKA_VTYPE_RKT, {.rkt = topic}});
  fields.push_back({RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}});
  fields.push_back({RD_KAFKA_VTYPE_OPAQUE, {.ptr = tally_}});
  const Client& client = *producer_->client_;
  while (true) {
    ++tally_->holders;
    rd_kafka_error_t* error = rd().produceva(client.handle(), fields.data(), fields.size());
    if (!error) return;
    --tally_->holders;
    const Code code = rd().error_code(error);
    rd().error_destroy(error);
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
      rd().poll(client.handle(), 0);
      throw Undelivered(client, rd().topic_name(topic), code);
    }
    Collect(10);
  }
}

void Deliveries::Collect(int wait_ms) {
  if (wait_ms > 0) ThrowIfCanceled(producer_->stop_);
  rd().poll(producer_->client_->handle(), wait_ms);
  if (const Code code = tally_->failure)
    throw Undelivered(*producer_->client_, tally_->failed_topic, code);
}

void Deliveries::Hurry(size_t count) {
  const int64_t earlier = tally_->holders - 1 - static_cast<int64_t>(count);
  // A flush lifts the linger only while it lasts. It ends with the last report.
  if (!producer_->has_linger_ && earlier < kUnderWayMax)
    rd().flush(producer_->client_->handle(), 1);
}

void Deliveries::Finish() {
  // Another writer's thread may take the last report, and that wakes no one.
  while (tally_->holders > 1) Collect(5);
  Collect();
}

}  // namespace headrace::connectors::kafka
