#include "connectors/kafka/client_settings.h"

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/log.h"
#include "connectors/kafka/library.h"
#include "connectors/kafka/security.h"
#include "connectors/kafka/stand_ins.h"

namespace headrace::connectors::kafka {
namespace {

constexpr std::string_view kPrefix = "kafka.";

constexpr std::pair<std::string_view, std::string_view> kRefused[] = {
    {"auto.offset.reset", "use startingOffsets and failOnDataLoss"},
    {"enable.auto.commit", "offsets are kept with the flow, and never in Kafka"},
    {"auto.commit.enable", "offsets are kept with the flow, and never in Kafka"},
    {"key.deserializer", "keys are read as binary; cast them in the query"},
    {"value.deserializer", "values are read as binary; cast them in the query"},
    {"key.serializer", "give a string or binary `key` column"},
    {"value.serializer", "give a string or binary `value` column"},
    {"interceptor.classes", "Java classes cannot be loaded"},
    {"partitioner.class", "give a `partition` column"},
    {"plugin.library.paths", "plug-ins are not loaded"},
    {"transactional.id", "the sink delivers at least once, without transactions"},
    {"enable.partition.eof", "the reader depends on it"},
    {"topic.blacklist", "name the topics to read"},
    {"delivery.report.only.error", "the sink depends on every report"}};

/// Other values would change which records are read, or where they are written.
constexpr KeyRule kJavaDefaults[] = {Refused("kafka.exclude.internal.topics", "true"),
                                     Refused("kafka.partitioner.ignore.keys", "false")};

constexpr std::pair<const char*, const char*> kRenamed[] = {
    {"fetch.max.wait.ms", "fetch.wait.max.ms"},
    {"max.request.size", "message.max.bytes"},
    {"metadata.max.age.ms", "topic.metadata.refresh.interval.ms"},
    {"receive.buffer.bytes", "socket.receive.buffer.bytes"},
    {"send.buffer.bytes", "socket.send.buffer.bytes"},
    {"request.timeout.ms", "socket.timeout.ms"}};

/// Sizes and times, by librdkafka's names, for which the Java client takes a wider range. No record
/// depends on them, so the nearest value will do.
constexpr std::tuple<const char*, int64_t, int64_t> kRanges[] = {
    {"batch.size", 1, INT32_MAX},
    {"connections.max.idle.ms", 0, INT32_MAX},
    {"fetch.max.bytes", 1'000'000, 2'147'483'135},
    {"fetch.min.bytes", 1, 100'000'000},
    {"fetch.wait.max.ms", 0, 300'000},
    {"linger.ms", 0, 900'000},
    {"max.in.flight.requests.per.connection", 1, 1'000'000},
    {"max.partition.fetch.bytes", 1, 1'000'000'000},
    {"message.max.bytes", 1000, 1'000'000'000},
    {"queue.buffering.max.kbytes", 1, INT32_MAX},
    {"reconnect.backoff.max.ms", 0, 3'600'000},
    {"reconnect.backoff.ms", 0, 3'600'000},
    {"retry.backoff.max.ms", 1, 300'000},
    {"retry.backoff.ms", 1, 300'000},
    {"socket.connection.setup.timeout.ms", 1000, INT32_MAX},
    {"socket.receive.buffer.bytes", 0, 100'000'000},
    {"socket.send.buffer.bytes", 0, 100'000'000},
    {"socket.timeout.ms", 10, 300'000},
    {"topic.metadata.refresh.interval.ms", 100, 3'600'000}};

/// They concern consumer groups, or the inner workings of the Java client.
constexpr const char* kWithoutEffect[] = {"allow.auto.create.topics",
                                          "default.api.timeout.ms",
                                          "exclude.internal.topics",
                                          "group.id",
                                          "group.instance.id",
                                          "group.protocol",
                                          "heartbeat.interval.ms",
                                          "max.block.ms",
                                          "max.poll.interval.ms",
                                          "max.poll.records",
                                          "metadata.max.idle.ms",
                                          "partition.assignment.strategy",
                                          "partitioner.ignore.keys",
                                          "session.timeout.ms",
                                          "socket.connection.setup.timeout.max.ms"};

Options ClientOptions(const Options& options) {
  Options client;
  for (const auto& [key, value] : options) {
    if (Lower(key).starts_with(kPrefix)) client.Set(Lower(key.substr(kPrefix.size())), value);
  }
  for (const auto& [name, hint] : kRefused) {
    if (!client.Has(name)) continue;
    throw Error("INVALID_OPTION_VALUE", "the option `kafka.{}` is not supported", name)
        .Hint(std::string(hint));
  }
  KeyTable("Kafka option", {kJavaDefaults}, UnknownKey::kPass).Check(options);
  if (const auto servers = options.Get("bootstrapServers"))
    client.Set("bootstrap.servers", *servers);
  if (Trim(client.Text("bootstrap.servers", "")).empty()) {
    throw Error("INVALID_OPTION_VALUE", "Kafka needs the option `kafka.bootstrap.servers`")
        .Hint("read_kafka also takes it as bootstrapServers => 'host:9092'");
  }
  UseStandIn(client);
  return client;
}

void FitRanges(Role role, Properties& properties) {
  const auto number = [&](const char* name) {
    const auto found = properties.find(name);
    return found == properties.end() ? std::nullopt : ParseInt(Trim(found->second));
  };
  for (const auto& [name, least, most] : kRanges) {
    if (const auto value = number(name))
      properties[name] = std::to_string(std::clamp(*value, least, most));
  }
  // librdkafka refuses a first wait above the longest one.
  if (const auto first = number("reconnect.backoff.ms")) {
    properties["reconnect.backoff.max.ms"] =
        std::to_string(std::max(*first, number("reconnect.backoff.max.ms").value_or(1000)));
  }
  // It would hold a consumer's fetches to this limit of the producer's.
  if (role == Role::kConsumer) properties.erase("message.max.bytes");
}

/// Drops what librdkafka does not know, and throws for a value that it refuses.
void CheckProperties(ClientSettings& settings) {
  const std::unique_ptr<rd_kafka_conf_t, void (*)(rd_kafka_conf_t*)> conf(rd().conf_new(),
                                                                          rd().conf_destroy);
  std::erase_if(settings.properties, [&](const auto& property) {
    const auto& [name, value] = property;
    char reason[512];
    const auto result =
        rd().conf_set(conf.get(), name.c_str(), value.c_str(), reason, sizeof reason);
    if (result == RD_KAFKA_CONF_INVALID)
      throw Error("INVALID_OPTION_VALUE", "`kafka.{}`: {}", name, Trim(settings.Redact(reason)));
    if (result == RD_KAFKA_CONF_UNKNOWN)
      Warn(fmt::format("the option `kafka.{}` is unknown, and has no effect", name));
    return result != RD_KAFKA_CONF_OK;
  });
}

}  // namespace

ClientSettings::ClientSettings(const Options& options, Role of, const ReadFile& read)
    : role(of), outage_max(options.Int("kafka.default.api.timeout.ms", 60'000)) {
  Options client = ClientOptions(options);
  for (const char* name : kWithoutEffect) client.Erase(name);
  TakeSecurity(client, read, *this);
  for (const auto& [java, ours] : kRenamed) {
    const auto value = client.Get(java);
    // The Java client's -1 for a buffer leaves its size to the system.
    if (value && Trim(*value) != "-1") properties[ours] = Trim(*value);
    client.Erase(java);
  }
  if (client.Has("buffer.memory")) {
    properties["queue.buffering.max.kbytes"] =
        std::to_string(options.Int("kafka.buffer.memory", 0) / 1024 + 1);
    client.Erase("buffer.memory");
  }
  properties.insert(client.begin(), client.end());
  FitRanges(role, properties);
  CheckProperties(*this);
}

std::string ClientSettings::Redact(std::string text) const {
  // Hiding every "a" of a message would give such a password away.
  constexpr size_t kBytesMin = 4;
  constexpr std::string_view kHidden = "[REDACTED]";
  for (const std::string& secret : secrets) {
    if (secret.size() < kBytesMin) continue;
    for (size_t at = 0; (at = text.find(secret, at)) != std::string::npos; at += kHidden.size())
      text.replace(at, secret.size(), kHidden);
  }
  return text;
}

}  // namespace headrace::connectors::kafka
