#pragma once

#include "connectors/kinesis/api.h"

// The two ends of what a stream holds, of which the service tells only when it is probed.
namespace headrace::connectors::kinesis {

/// A time, just now, that the service has reached: every later record is stamped with it or after.
int64_t LatestMillis(Api& api, const SourceOptions& options, const StreamName& stream,
                     const std::string& shard);

/// Says so if, at `now_millis`, the records that arrived at `until_millis` are past the stream's
/// retention. 0 stands for a time that is not known.
std::optional<std::string> FindExpiry(Api& api, const StreamName& stream, int64_t until_millis,
                                      int64_t now_millis);

/// Whether the shard still holds the record of that number, and so all that follow it.
bool StillHolds(Api& api, const StreamName& stream, const std::string& shard,
                const std::string& number);

}  // namespace headrace::connectors::kinesis
