#pragma once

#include "connectors/kafka/cluster.h"
#include "dataflow/stream_source.h"

// Where reading starts, and how that follows the cluster's changes. `ends` are the cluster's.
namespace headrace::connectors::kafka {

/// The offsets that the options' start, or their end, stands for.
Offsets ResolveLimit(Cluster& cluster, const Limit& limit, const Offsets& ends);

/// Where a stream goes on from `position`, or starts.
TopicOffsets StartOf(Cluster& cluster, const std::optional<dataflow::Position>& position,
                     const TopicOffsets& ends);

/// Whether the cluster's topic of that name is another than the one that `next` counts in.
bool IsReplaced(const std::string& topic, const TopicOffsets& ends, const TopicOffsets& next);

/// Adds new partitions to `next`, at their start, and drops those that are gone. The partitions of
/// a replaced topic are new.
void FollowPartitions(Cluster& cluster, const TopicOffsets& ends, TopicOffsets& next);

/// Takes back each offset of `next` that lies past its partition's end.
void FollowTruncations(const SourceOptions& options, const Offsets& ends, Offsets& next);

}  // namespace headrace::connectors::kafka
