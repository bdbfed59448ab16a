#include "connectors/kinesis/shard_ends.h"

namespace headrace::connectors::kinesis {
namespace {

/// A user of enhanced fan-out need not be allowed to poll.
bool IsDenied(const Error& error) { return IsServiceError(error, "AccessDeniedException"); }

Json IteratorAt(Api& api, const StreamName& stream, const std::string& shard, Json start) {
  start.update(Naming(stream));
  start["ShardId"] = shard;
  return api.Call("GetShardIterator", start).at("ShardIterator");
}

}  // namespace

int64_t LatestMillis(Api& api, const SourceOptions& options, const StreamName& stream,
                     const std::string& shard) {
  constexpr int64_t kPrecisionMillis = 8, kClockErrorMillisMax = 2000;
  const auto is_reached = [&](int64_t millis) {
    try {
      IteratorAt(api, stream, shard,
                 {{"ShardIteratorType", "AT_TIMESTAMP"},
                  {"Timestamp", static_cast<double>(millis) / 1000}});
      return true;
    } catch (const Error& error) {
      if (!IsStartAhead(error)) throw;
      return false;
    }
  };
  const int64_t now = options.clock->NowMillis();
  int64_t reached = now, ahead = now;
  try {
    for (int64_t step = kPrecisionMillis; reached > step && !is_reached(reached); step *= 2)
      ahead = std::exchange(reached, reached - step);
    while (ahead - reached > kPrecisionMillis) {
      const int64_t middle = (reached + ahead) / 2;
      (is_reached(middle) ? reached : ahead) = middle;
    }
  } catch (const Error& error) {
    if (!IsDenied(error)) throw;
    return now - kClockErrorMillisMax;
  }
  return reached;
}

std::optional<std::string> FindExpiry(Api& api, const StreamName& stream, int64_t until_millis,
                                      int64_t now_millis) {
  constexpr int64_t kRetentionHoursMin = 24;
  const int64_t hours = until_millis == 0 ? 0 : (now_millis - until_millis) / 3'600'000;
  if (hours < kRetentionHoursMin) return std::nullopt;
  const Json reply = api.Call("DescribeStreamSummary", Naming(stream));
  const int64_t kept = reply.at("StreamDescriptionSummary").at("RetentionPeriodHours");
  if (hours < kept) return std::nullopt;
  return fmt::format(
      "{} was read up to {} hours ago, and keeps records for {}: some may have expired",
      stream.text, hours, kept);
}

bool StillHolds(Api& api, const StreamName& stream, const std::string& shard,
                const std::string& number) {
  constexpr int kEmptyPagesMax = 100;
  try {
    Json request{
        {"ShardIterator", IteratorAt(api, stream, shard, {{"ShardIteratorType", "TRIM_HORIZON"}})},
        {"Limit", 1}};
    if (stream.is_arn) request["StreamARN"] = stream.text;
    for (int pages = 0; pages < kEmptyPagesMax && request["ShardIterator"].is_string(); ++pages) {
      Json reply = api.Call("GetRecords", request);
      if (!reply.at("Records").empty()) {
        const std::string oldest = reply["Records"][0].at("SequenceNumber");
        return std::pair(oldest.size(), oldest) <= std::pair(number.size(), number);
      }
      if (reply.value("MillisBehindLatest", int64_t{0}) == 0) break;
      request["ShardIterator"] = reply["NextShardIterator"];
    }
  } catch (const Error& error) {
    if (!IsDenied(error)) throw;
  }
  return false;
}

}  // namespace headrace::connectors::kinesis
