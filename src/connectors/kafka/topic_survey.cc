#include "connectors/kafka/topic_survey.h"

#include "base/counts.h"
#include "connectors/kafka/positions.h"

namespace headrace::connectors::kafka {
namespace {

Offsets Starts(Cluster& cluster, Offsets partitions) {
  for (auto& [partition, offset] : partitions) offset = kEarliest;
  return cluster.At(std::move(partitions));
}

}  // namespace

dataflow::Backlog RecordsAhead(const std::shared_ptr<const SourceOptions>& options,
                               const std::optional<dataflow::Position>& position) {
  Cluster cluster(options);
  const TopicOffsets ends = cluster.Ends();
  TopicOffsets start;
  try {
    start = StartOf(cluster, position, ends);
  } catch (const Error& error) {
    if (!error.Is("KAFKA_DATA_LOSS")) throw;
    return {.obstacle = error.message() + "; " + error.hint()};
  }
  int64_t offsets = 0;
  for (const auto& [partition, next] : start.offsets) offsets += ends.offsets.at(partition) - next;
  if (offsets == 0) return {.moves = !position || ParsePosition(position->json) != start};
  return {.unread = CountText(offsets, "record"), .rows = offsets, .moves = true};
}

std::string RecordsLost(const std::shared_ptr<const SourceOptions>& options,
                        const dataflow::Position& position) {
  Cluster cluster(options);
  const TopicOffsets held = cluster.Ends(), read = ParsePosition(position.json);
  const Offsets &ends = held.offsets, starts = Starts(cluster, ends);
  const Limit& start = options->start;
  for (const auto& [partition, next] : read.offsets) {
    if (next == 0) continue;
    if (IsReplaced(partition.topic, held, read))
      return fmt::format("the Kafka topic {} is not the one that was read", partition.topic);
    const std::string name = partition.ToString();
    if (!ends.contains(partition) || ends.at(partition) < next)
      return fmt::format("the Kafka partition {} is gone, or has been cut short", name);
    const bool is_named = start.each && start.each->contains(partition);
    const int64_t asked = is_named ? start.each->at(partition) : start.all;
    if (asked == kLatest)
      return fmt::format("`{}` is latest, so no record now in {} is read again", start.option,
                         name);
    if (starts.at(partition) > (start.by_time ? 0 : std::max<int64_t>(asked, 0))) {
      return fmt::format("the Kafka partition {} no longer holds the records before offset {}",
                         name, starts.at(partition));
    }
  }
  return "";
}

}  // namespace headrace::connectors::kafka
