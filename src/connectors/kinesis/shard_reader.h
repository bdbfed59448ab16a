#pragma once

#include <functional>
#include <stop_token>

#include "connectors/kinesis/records.h"
#include "connectors/kinesis/source_options.h"

namespace headrace::connectors::kinesis {

/// One response: the next records of a shard, if any.
struct Page {
  std::shared_ptr<const ShardName> shard;
  std::vector<Record> records;
  /// No record that arrived before this time is still to come.
  int64_t until_millis = 0;
  bool ends_shard = false;
  /// Set if records may have expired between the last page and this.
  std::optional<std::string> loss;
};

struct ShardRead {
  StreamName stream;
  std::string shard_id;
  /// It starts after this number, or if that is empty at this time.
  std::string after_number;
  int64_t since_millis = 0;
  /// Empty for polling.
  std::string consumer_arn;
  /// All that arrived before has been read; 0 if that is not known.
  int64_t until_millis = 0;
};

/// Gives `take` the pages of a shard until that is closed and all read. A stop throws.
void ReadShard(const SourceOptions& options, ShardRead read, const std::stop_token& stop,
               const std::function<void(Page)>& take);

}  // namespace headrace::connectors::kinesis
