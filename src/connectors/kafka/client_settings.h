#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/key_table.h"

namespace headrace::connectors::kafka {

/// Gives the bytes of a file that an option names.
using ReadFile = std::function<std::string(const std::string& path)>;
/// librdkafka's, by name.
using Properties = std::map<std::string, std::string>;

enum class Role { kConsumer, kProducer };

/// The options that sources and sinks share. ClientSettings checks each that starts with `kafka.`.
inline constexpr KeyRule kClientOptions[] = {
    Honoured("bootstrapServers"), Honoured("kafka.*"),
    Refused("databricks.serviceCredential")
        .Note("set `kafka.sasl.mechanism` and `kafka.sasl.jaas.config`")};

struct BearerToken {
  std::string text;
  int64_t expires_millis = 0;
};

/// The `kafka.*` options, which are those of Kafka's Java client, in librdkafka's terms.
struct ClientSettings {
  /// Checks them all and reads the key stores, but connects to nothing.
  ClientSettings(const Options& options, Role role, const ReadFile& read);

  /// `text` with every secret of these settings hidden.
  std::string Redact(std::string text) const;

  Role role;
  Properties properties;
  std::vector<std::string> secrets;
  /// Set where the tokens for OAUTHBEARER are not librdkafka's to fetch.
  std::function<BearerToken()> next_token;
  /// How long brokers that have answered before may stay away.
  std::chrono::milliseconds outage_max;
};

}  // namespace headrace::connectors::kafka
