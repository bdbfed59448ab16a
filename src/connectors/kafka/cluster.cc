#include "connectors/kafka/cluster.h"

#include <algorithm>

#include "connectors/kafka/admin.h"

namespace headrace::connectors::kafka {
namespace {

constexpr Code kOk = RD_KAFKA_RESP_ERR_NO_ERROR;
constexpr std::chrono::milliseconds kPartitionsLife{250};

}  // namespace

Cluster::Cluster(std::shared_ptr<const SourceOptions> options)
    : options_(std::move(options)),
      doing_("read " + options_->subscription.description),
      client_(options_->client, {}) {
  for (const std::string& topic : options_->subscription.topics) client_.Topic(topic);
}

Code Cluster::FindPartitions(int timeout_ms) {
  const Subscription& subscription = options_->subscription;
  const rd_kafka_metadata_t* found = nullptr;
  const bool all_topics = subscription.pattern.has_value();
  if (const Code code = rd().metadata(client_.handle(), all_topics, nullptr, &found, timeout_ms))
    return code;
  const std::unique_ptr<const rd_kafka_metadata_t, void (*)(const rd_kafka_metadata_t*)> owner(
      found, rd().metadata_destroy);
  partitions_ = {};
  for (const rd_kafka_metadata_topic_t& topic : std::span(found->topics, found->topic_cnt)) {
    if (topic.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || !subscription.Includes(topic.topic))
      continue;
    if (topic.err) return topic.err;
    for (const auto& entry : std::span(topic.partitions, topic.partition_cnt)) {
      Partition partition{topic.topic, entry.id};
      if (!subscription.assigned.empty() && !subscription.assigned.contains(partition)) continue;
      partitions_.offsets[std::move(partition)] = kLatest;
      partitions_.topic_ids.try_emplace(topic.topic);
    }
  }
  if (const Code code =
          FindTopicIds(client_, found->orig_broker_id, partitions_.topic_ids, timeout_ms))
    return code;
  partitions_expire_ = std::chrono::steady_clock::now() + kPartitionsLife;
  return kOk;
}

Code Cluster::List(Offsets& times, int timeout_ms) {
  if (times.empty()) return kOk;
  using PartitionList = rd_kafka_topic_partition_list_t;
  const std::unique_ptr<PartitionList, void (*)(PartitionList*)> list(
      rd().topic_partition_list_new(static_cast<int>(times.size())),
      rd().topic_partition_list_destroy);
  for (const auto& [partition, time] : times)
    rd().topic_partition_list_add(list.get(), partition.topic.c_str(), partition.number)->offset =
        time;
  if (const Code code = rd().offsets_for_times(client_.handle(), list.get(), timeout_ms))
    return code;
  const std::span entries(list->elems, list->cnt);
  for (const rd_kafka_topic_partition_t& entry : entries) {
    if (entry.err) return entry.err;
    // A partition that had no leader is left as it was asked.
    if (entry.offset < 0 && times.at({entry.topic, entry.partition}) < 0)
      return RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
  }
  for (const auto& entry : entries) times[{entry.topic, entry.partition}] = entry.offset;
  return kOk;
}

Code Cluster::FindEnds(TopicOffsets& ends, int timeout_ms) {
  if (std::chrono::steady_clock::now() >= partitions_expire_) {
    if (const Code code = FindPartitions(timeout_ms)) return code;
  }
  ends = partitions_;
  return List(ends.offsets, timeout_ms);
}

TopicOffsets Cluster::Ends() {
  const std::scoped_lock lock(mutex_);
  TopicOffsets ends;
  client_.Await(doing_, [&](int timeout_ms) { return FindEnds(ends, timeout_ms); });
  return ends;
}

std::optional<TopicOffsets> Cluster::TryEnds() {
  const std::scoped_lock lock(mutex_);
  TopicOffsets ends;
  const bool found =
      client_.Try(doing_, [&](int timeout_ms) { return FindEnds(ends, timeout_ms); });
  return found ? std::optional(std::move(ends)) : std::nullopt;
}

Offsets Cluster::At(Offsets times) {
  const std::scoped_lock lock(mutex_);
  client_.Await(doing_, [&](int timeout_ms) { return List(times, timeout_ms); });
  return times;
}

Range Cluster::Remaining(Range range) {
  constexpr std::string_view kKind = "COULD_NOT_READ_OFFSET_RANGE";
  const std::optional<TopicOffsets> ends = TryEnds();
  if (!ends) return range;
  const std::string name = range.partition.ToString();
  const auto end = ends->offsets.find(range.partition);
  if (end == ends->offsets.end()) {
    options_->ReportLoss("PARTITIONS_DELETED", fmt::format("{} was deleted as it was read", name));
    range.from = range.to;
    return range;
  }
  if (end->second < range.to) {
    options_->ReportLoss(kKind, fmt::format("{} ended at offset {}, and now ends at {}", name,
                                            range.to, end->second));
    range = {range.partition, std::min(range.from, end->second), end->second};
  }
  const int64_t first = At({{range.partition, kEarliest}}).begin()->second;
  if (first > range.from) {
    options_->ReportLoss(kKind, fmt::format("offsets {} to {} of {} expired before they were read",
                                            range.from, first - 1, name));
    range.from = first;
  }
  return range;
}

}  // namespace headrace::connectors::kafka
