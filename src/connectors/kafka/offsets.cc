#include "connectors/kafka/offsets.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"

namespace headrace::connectors::kafka {
namespace {

using Json = nlohmann::json;

constexpr int kPositionVersion = 2;

std::optional<Partition> PartitionOf(const std::string& topic, std::string_view text) {
  const std::optional<int64_t> number = ParseInt(text);
  if (!number || *number < 0 || *number > INT32_MAX) return std::nullopt;
  return Partition{topic, static_cast<int32_t>(*number)};
}

std::optional<Offsets> OffsetsOf(const Json& topics) {
  if (!topics.is_object()) return std::nullopt;
  Offsets offsets;
  for (const auto& [topic, partitions] : topics.items()) {
    if (!partitions.is_object()) return std::nullopt;
    for (const auto& [number, value] : partitions.items()) {
      const auto partition = PartitionOf(topic, number);
      const auto offset = ParseInt(value.dump());
      if (!partition || !offset || *offset < kEarliest) return std::nullopt;
      offsets[*partition] = *offset;
    }
  }
  return offsets;
}

Json JsonOf(const Offsets& offsets) {
  Json topics = Json::object();
  for (const auto& [partition, offset] : offsets)
    topics[partition.topic][std::to_string(partition.number)] = offset;
  return topics;
}

}  // namespace

std::optional<Offsets> ParseOffsets(std::string_view json) {
  return OffsetsOf(Json::parse(json, nullptr, false));
}

std::string FormatOffsets(const Offsets& offsets) { return JsonOf(offsets).dump(); }

TopicOffsets ParsePosition(std::string_view json) {
  Json stored = Json::parse(json, nullptr, false);
  if (auto offsets = OffsetsOf(stored)) return {*std::move(offsets)};
  if (stored.is_object() && stored["version"] == kPositionVersion) {
    const Json& ids = stored["topicIds"];
    auto offsets = OffsetsOf(stored["offsets"]);
    if (offsets && ids.is_object() &&
        std::all_of(ids.begin(), ids.end(), std::mem_fn(&Json::is_string)))
      return {*std::move(offsets), ids.get<TopicIds>()};
  }
  throw Error("CHECKPOINT_DAMAGED",
              "the stored Kafka offsets are damaged, or of a later version of Headrace");
}

std::string FormatPosition(const TopicOffsets& position) {
  return Json{{"version", kPositionVersion},
              {"offsets", JsonOf(position.offsets)},
              {"topicIds", position.topic_ids}}
      .dump();
}

std::optional<std::vector<Partition>> ParsePartitions(std::string_view json) {
  const Json topics = Json::parse(json, nullptr, false);
  if (!topics.is_object()) return std::nullopt;
  std::vector<Partition> partitions;
  for (const auto& [topic, numbers] : topics.items()) {
    if (!numbers.is_array()) return std::nullopt;
    for (const Json& number : numbers) {
      const auto partition = PartitionOf(topic, number.dump());
      if (!partition) return std::nullopt;
      partitions.push_back(*partition);
    }
  }
  return partitions;
}

}  // namespace headrace::connectors::kafka
