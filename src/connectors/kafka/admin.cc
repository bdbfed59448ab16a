#include "connectors/kafka/admin.h"

#include <span>

#include "base/text.h"

namespace headrace::connectors::kafka {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// Waits for the answer to what `send` asks. A timeout is an answer too.
Owned<rd_kafka_event_t> Request(
    const Client& client, int32_t broker, int timeout_ms,
    const std::function<void(const rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>& send) {
  const Owned<rd_kafka_AdminOptions_t> options(
      rd().AdminOptions_new(client.handle(), RD_KAFKA_ADMIN_OP_ANY), rd().AdminOptions_destroy);
  char reason[256];
  rd().AdminOptions_set_request_timeout(options.get(), timeout_ms, reason, sizeof reason);
  if (broker >= 0) rd().AdminOptions_set_broker(options.get(), broker, reason, sizeof reason);
  const Owned<rd_kafka_queue_t> queue(rd().queue_new(client.handle()), rd().queue_destroy);
  send(options.get(), queue.get());
  rd_kafka_event_t* answer = nullptr;
  while (!answer) answer = rd().queue_poll(queue.get(), timeout_ms);
  return {answer, rd().event_destroy};
}

std::string IdText(const rd_kafka_Uuid_t* id) {
  const uint64_t high = rd().Uuid_most_significant_bits(id);
  const uint64_t low = rd().Uuid_least_significant_bits(id);
  return high == 0 && low == 0 ? "" : fmt::format("{:016x}{:016x}", high, low);
}

}  // namespace

Code FindTopicIds(const Client& client, int32_t broker, TopicIds& ids, int timeout_ms) {
  if (ids.empty()) return RD_KAFKA_RESP_ERR_NO_ERROR;
  std::vector<const char*> names;
  for (const auto& [name, id] : ids) names.push_back(name.c_str());
  const Owned<rd_kafka_TopicCollection_t> topics(
      rd().TopicCollection_of_topic_names(names.data(), names.size()),
      rd().TopicCollection_destroy);
  const auto answer = Request(client, broker, timeout_ms, [&](const auto* options, auto* queue) {
    rd().DescribeTopics(client.handle(), topics.get(), options, queue);
  });
  if (const Code code = rd().event_error(answer.get())) return code;
  size_t count = 0;
  const auto* found = rd().DescribeTopics_result_topics(answer.get(), &count);
  for (const rd_kafka_TopicDescription_t* topic : std::span(found, count)) {
    if (const Code code = rd().error_code(rd().TopicDescription_error(topic))) return code;
    ids[rd().TopicDescription_name(topic)] = IdText(rd().TopicDescription_topic_id(topic));
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

std::optional<int64_t> BatchBytesMax(const Client& client, const std::string& topic) {
  constexpr int kTimeoutMs = 5000;
  const Owned<rd_kafka_ConfigResource_t> resource(
      rd().ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()), rd().ConfigResource_destroy);
  const auto answer = Request(client, -1, kTimeoutMs, [&](const auto* options, auto* queue) {
    rd_kafka_ConfigResource_t* asked = resource.get();
    rd().DescribeConfigs(client.handle(), &asked, 1, options, queue);
  });
  if (rd().event_error(answer.get())) return std::nullopt;
  size_t count = 0;
  const auto* resources = rd().DescribeConfigs_result_resources(answer.get(), &count);
  if (count == 0) return std::nullopt;
  const auto* entries = rd().ConfigResource_configs(resources[0], &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    const char* value = rd().ConfigEntry_value(entry);
    if (value && rd().ConfigEntry_name(entry) == std::string_view("max.message.bytes"))
      return ParseInt(value);
  }
  return std::nullopt;
}

}  // namespace headrace::connectors::kafka
