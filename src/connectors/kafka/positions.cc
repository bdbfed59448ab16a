#include "connectors/kafka/positions.h"

#include <algorithm>
#include <ranges>

#include "base/log.h"

namespace headrace::connectors::kafka {
namespace {

Offsets AllAt(Offsets partitions, int64_t offset) {
  for (auto& entry : partitions) entry.second = offset;
  return partitions;
}

/// A topic or a partition that the options name and the cluster lacks.
std::optional<std::string> FindMissing(const Subscription& subscription, const Offsets& ends) {
  for (const std::string& topic : subscription.topics) {
    const auto first = ends.lower_bound({topic, 0});
    if (subscription.assigned.empty() && (first == ends.end() || first->first.topic != topic))
      return "topic " + topic;
  }
  for (const Partition& partition : subscription.assigned) {
    if (!ends.contains(partition)) return "partition " + partition.ToString();
  }
  return std::nullopt;
}

void CheckExists(const Subscription& subscription, const Offsets& ends) {
  if (const auto missing = FindMissing(subscription, ends))
    throw Error("KAFKA_TOPIC_NOT_FOUND", "the Kafka cluster has no {}", *missing);
}

std::string NamesOf(const Offsets& offsets) {
  std::vector<std::string> names;
  for (const auto& entry : offsets) names.push_back(entry.first.ToString());
  return Excerpt(JoinText(names, ", "), 400);
}

void SkipExpired(Cluster& cluster, Offsets& next) {
  for (const auto& [partition, first] : cluster.At(AllAt(next, kEarliest))) {
    int64_t& offset = next[partition];
    if (offset >= first) continue;
    cluster.options().ReportLoss("START_OFFSET_RESET",
                                 fmt::format("offsets {} to {} of {} expired before they were read",
                                             offset, first - 1, partition.ToString()));
    offset = first;
  }
}

void AddAndDropPartitions(Cluster& cluster, const Offsets& ends, Offsets& next) {
  const SourceOptions& options = cluster.options();
  Offsets gone, added;
  for (const auto& entry : next) {
    if (!ends.contains(entry.first)) gone.insert(entry);
  }
  for (const auto& entry : ends) {
    if (!next.contains(entry.first)) added[entry.first] = kEarliest;
  }
  if (!gone.empty()) {
    const bool subscribed = options.subscription.Includes(gone.begin()->first);
    options.ReportLoss("PARTITIONS_DELETED",
                       fmt::format("partitions that were being read are {}: {}",
                                   subscribed ? "gone" : "no longer subscribed", NamesOf(gone)));
    for (const auto& entry : gone) next.erase(entry.first);
  }
  if (added.empty()) return;
  for (const auto& [partition, first] : cluster.At(std::move(added))) {
    if (first > 0) {
      options.ReportLoss("ADDED_PARTITION_DOES_NOT_START_FROM_OFFSET_ZERO",
                         fmt::format("{} is new to this stream, and its offsets before {} expired",
                                     partition.ToString(), first));
    }
    next[partition] = std::min(first, ends.at(partition));
  }
}

}  // namespace

Offsets ResolveLimit(Cluster& cluster, const Limit& limit, const Offsets& ends) {
  const SourceOptions& options = cluster.options();
  CheckExists(options.subscription, ends);
  Offsets offsets = limit.each.value_or(AllAt(ends, limit.all));
  if (!std::ranges::equal(offsets | std::views::keys, ends | std::views::keys)) {
    throw Error("KAFKA_START_OFFSET_DOES_NOT_MATCH_ASSIGNED",
                "`{}` names {}, and must name exactly the partitions that are read: {}",
                limit.option, NamesOf(offsets), NamesOf(ends))
        .Hint("-1 stands for latest, and -2 for earliest");
  }
  Offsets asked = offsets;
  std::erase_if(asked, [&](const auto& entry) {
    return entry.second == kLatest || (entry.second >= 0 && !limit.by_time);
  });
  for (const auto& [partition, offset] : cluster.At(std::move(asked))) {
    if (offset == kLatest && &limit == &options.start && !options.starts_late_at_end) {
      throw Error("KAFKA_NO_OFFSET_FOR_TIMESTAMP", "{} has no record at or after the time {}",
                  partition.ToString(), offsets[partition])
          .Hint("to start it at its end, set startingOffsetsByTimestampStrategy to latest");
    }
    // A record may have come since the ends were listed.
    offsets[partition] = std::min(offset, ends.at(partition));
  }
  for (auto& [partition, offset] : offsets) {
    if (offset == kLatest) offset = ends.at(partition);
  }
  return offsets;
}

TopicOffsets StartOf(Cluster& cluster, const std::optional<dataflow::Position>& position,
                     const TopicOffsets& ends) {
  const SourceOptions& options = cluster.options();
  TopicOffsets next = position ? ParsePosition(position->json)
                               : TopicOffsets{ResolveLimit(cluster, options.start, ends.offsets)};
  FollowPartitions(cluster, ends, next);
  if (options.fail_on_data_loss) CheckExists(options.subscription, ends.offsets);
  if (const auto missing = FindMissing(options.subscription, ends.offsets))
    Warn(fmt::format("the Kafka cluster has no {}", *missing));
  FollowTruncations(options, ends.offsets, next.offsets);
  if (position || options.start.each) SkipExpired(cluster, next.offsets);
  return next;
}

bool IsReplaced(const std::string& topic, const TopicOffsets& ends, const TopicOffsets& next) {
  const auto was = next.topic_ids.find(topic), is = ends.topic_ids.find(topic);
  return was != next.topic_ids.end() && is != ends.topic_ids.end() && !was->second.empty() &&
         was->second != is->second;
}

void FollowPartitions(Cluster& cluster, const TopicOffsets& ends, TopicOffsets& next) {
  for (const auto& [topic, id] : ends.topic_ids) {
    if (!IsReplaced(topic, ends, next)) continue;
    cluster.options().ReportLoss(
        "TOPIC_REPLACED",
        fmt::format("the topic {} is not the one that this stream has read: it was deleted and "
                    "made again, or the cluster is another",
                    topic),
        "to keep the rows so far and read the new topic from its start, set the option "
        "failOnDataLoss to false for one update; to have only its records, refresh in full");
    std::erase_if(next.offsets, [&](const auto& entry) { return entry.first.topic == topic; });
  }
  AddAndDropPartitions(cluster, ends.offsets, next.offsets);
  next.topic_ids = ends.topic_ids;
}

void FollowTruncations(const SourceOptions& options, const Offsets& ends, Offsets& next) {
  for (auto& [partition, offset] : next) {
    const int64_t end = ends.at(partition);
    if (offset <= end) continue;
    options.ReportLoss("PARTITION_OFFSET_CHANGED",
                       fmt::format("{} ends at offset {}, before the next one to read, {}: its "
                                   "topic may have been deleted and made again",
                                   partition.ToString(), end, offset));
    offset = end;
  }
}

}  // namespace headrace::connectors::kafka
