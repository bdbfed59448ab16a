#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::connectors::kafka {

struct Partition {
  std::string topic;
  int32_t number = 0;

  /// As Kafka's tools write it: "orders-0".
  std::string ToString() const { return topic + "-" + std::to_string(number); }
  auto operator<=>(const Partition&) const = default;
};

/// An offset, or a time, for each partition.
using Offsets = std::map<Partition, int64_t>;

/// By the topic's name. A topic that is made again has another id. Brokers before Kafka 2.8 give
/// none, which is the empty text here.
using TopicIds = std::map<std::string, std::string>;

/// Offsets, with the ids of the topics that they count in.
struct TopicOffsets {
  Offsets offsets;
  TopicIds topic_ids;

  bool operator==(const TopicOffsets&) const = default;
};

inline constexpr int64_t kLatest = -1;
inline constexpr int64_t kEarliest = -2;

/// The offsets from `from` up to, but without, `to`. Compaction and transactions leave some of them
/// without a record.
struct Range {
  Partition partition;
  int64_t from = 0;
  int64_t to = 0;

  int64_t size() const { return to - from; }
};

/// Spark's form, in options and in progress reports: {"orders":{"0":7}}. Nullopt for any other
/// text.
std::optional<Offsets> ParseOffsets(std::string_view json);
std::string FormatOffsets(const Offsets& offsets);
/// A stream's position: {"version":2,"offsets":{"orders":{"0":7}},"topicIds":{"orders":"..."}}.
/// Version 1 is the offsets alone. Throws CHECKPOINT_DAMAGED.
TopicOffsets ParsePosition(std::string_view json);
std::string FormatPosition(const TopicOffsets& position);
/// {"orders":[0,1]}
std::optional<std::vector<Partition>> ParsePartitions(std::string_view json);

}  // namespace headrace::connectors::kafka
