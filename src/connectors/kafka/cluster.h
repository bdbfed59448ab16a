#pragma once

#include "connectors/kafka/client.h"
#include "connectors/kafka/source_options.h"

namespace headrace::connectors::kafka {

/// Asks the brokers what a subscription holds, over connections on which no fetch waits. Safe to
/// share among threads.
class Cluster {
 public:
  explicit Cluster(std::shared_ptr<const SourceOptions> options);

  const SourceOptions& options() const { return *options_; }

  /// The end of each partition that is subscribed and exists.
  TopicOffsets Ends();
  /// The same, or nullopt during an outage that may yet pass.
  std::optional<TopicOffsets> TryEnds();
  /// The first offset at or after each time, which may be kEarliest; kLatest where there is none.
  Offsets At(Offsets times);

  /// What is still held of `range`, after reporting any loss. Unchanged during an outage.
  Range Remaining(Range range);

 private:
  Code FindPartitions(int timeout_ms);
  Code List(Offsets& times, int timeout_ms);
  Code FindEnds(TopicOffsets& ends, int timeout_ms);

  const std::shared_ptr<const SourceOptions> options_;
  const std::string doing_;
  std::mutex mutex_;
  Client client_;
  TopicOffsets partitions_;  // Each at kLatest.
  std::chrono::steady_clock::time_point partitions_expire_;
};

}  // namespace headrace::connectors::kafka
