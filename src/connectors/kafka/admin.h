#pragma once

#include "connectors/kafka/client.h"
#include "connectors/kafka/offsets.h"

// The requests of Kafka's admin API that readers and writers make.
namespace headrace::connectors::kafka {

/// Fills in the id of each topic in `ids`, as `broker` knows it; any broker, if that is negative.
Code FindTopicIds(const Client& client, int32_t broker, TopicIds& ids, int timeout_ms);

/// The topic's `max.message.bytes`; nullopt if the brokers do not tell it to this user.
std::optional<int64_t> BatchBytesMax(const Client& client, const std::string& topic);

}  // namespace headrace::connectors::kafka
