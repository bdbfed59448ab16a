#include "connectors/kinesis/shard_reader.h"

#include <cmath>

#include "connectors/kinesis/aggregation.h"
#include "connectors/kinesis/api.h"
#include "connectors/kinesis/event_stream.h"
#include "connectors/kinesis/shard_ends.h"
#include "types/base64.h"
#include "types/utf8.h"

namespace headrace::connectors::kinesis {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Empty for a member that is missing or null.
std::string TextOf(const Json& object, const char* key) {
  return object.contains(key) && !object[key].is_null() ? object[key].get<std::string>() : "";
}

class ShardReader {
 public:
  ShardReader(const SourceOptions& options, ShardRead read, const std::stop_token& stop,
              const std::function<void(Page)>& take)
      : options_(options),
        read_(std::move(read)),
        shard_(std::make_shared<const ShardName>(read_.stream.text, read_.shard_id)),
        stop_(stop),
        take_(take),
        api_(options, stop, true),
        probes_(options, stop, true) {}

  void Poll() {
    constexpr auto kPeriodMin = 200ms;  // A shard allows five calls a second.
    for (std::string iterator = NewIterator(); !iterator.empty();) {
      const Clock::time_point start = Clock::now();
      const int64_t asked_millis = NowMillis();
      Json request{{"ShardIterator", iterator}, {"Limit", options_.fetch_records_max}}, reply;
      if (read_.stream.is_arn) request["StreamARN"] = read_.stream.text;
      try {
        reply = api_.Call("GetRecords", request);
      } catch (const Error& error) {
        if (!IsServiceError(error, "ExpiredIteratorException")) throw;
        WaitUntil(start + kPeriodMin, stop_);
        iterator = NewIterator();
        continue;
      }
      iterator = TextOf(reply, "NextShardIterator");
      Page page = PageOf(reply, asked_millis, iterator.empty());
      const bool idle = page.until_millis == asked_millis && page.records.empty();
      double bytes = 0;
      for (const Record& record : page.records) bytes += static_cast<double>(record.data.size());
      take_(std::move(page));
      const auto paced = std::chrono::duration_cast<Clock::duration>(
          std::chrono::duration<double>(bytes / options_.fetch_bytes_per_second));
      const Clock::duration period = idle ? options_.idle_fetch_period : paced;
      if (!iterator.empty())
        WaitUntil(start + std::max<Clock::duration>(period, kPeriodMin), stop_);
    }
  }

  /// The service ends each subscription after five minutes.
  void Subscribe() {
    for (bool ended = false; !ended;) {
      const Clock::time_point start = Clock::now();
      const Json request{{"ConsumerARN", read_.consumer_arn},
                         {"ShardId", read_.shard_id},
                         {"StartingPosition", Start("Type", "SequenceNumber")}};
      EventStream events;
      try {
        api_.Stream("SubscribeToShard", request, [&](std::string_view bytes) {
          events.Append(bytes);
          while (auto message = ended ? std::nullopt : events.Next()) ended = Handle(*message);
          return !ended;
        });
      } catch (const Error& error) {
        IsStartAhead(error) ? take_({shard_, {}, NowMillis(), false}) : api_.BackOff(error);
      }
      if (!ended) WaitUntil(start + 1s, stop_);
    }
  }

 private:
  int64_t NowMillis() const { return options_.clock->NowMillis(); }

  /// The service passes over expired records without a word.
  std::optional<std::string> FindLoss() {
    auto expiry = FindExpiry(probes_, read_.stream, read_.until_millis, NowMillis());
    if (expiry && StillHolds(probes_, read_.stream, read_.shard_id, read_.after_number))
      expiry.reset();
    return expiry;
  }

  Json Start(const char* type, const char* number) const {
    if (!read_.after_number.empty())
      return {{type, "AFTER_SEQUENCE_NUMBER"}, {number, read_.after_number}};
    if (read_.since_millis == 0) return {{type, "TRIM_HORIZON"}};
    return {{type, "AT_TIMESTAMP"}, {"Timestamp", static_cast<double>(read_.since_millis) / 1000}};
  }

  std::string NewIterator() {
    Json request = Start("ShardIteratorType", "StartingSequenceNumber");
    request.update(Naming(read_.stream));
    request["ShardId"] = read_.shard_id;
    while (true) {
      try {
        return api_.Call("GetShardIterator", request).at("ShardIterator");
      } catch (const Error& error) {
        if (!IsStartAhead(error)) throw;
      }
      take_({shard_, {}, NowMillis(), false});
      WaitUntil(Clock::now() + 1s, stop_);
    }
  }

  /// Whether the shard has ended.
  bool Handle(EventStream::Message& message) {
    auto& headers = message.headers;
    if (headers[":message-type"] == "error")
      throw ServiceError(headers[":error-code"], headers[":error-message"]);
    const Json event = Json::parse(message.payload, nullptr, false);
    if (headers[":message-type"] == "exception")
      throw ServiceError(headers[":exception-type"], TextOf(event, "message"));
    if (headers[":event-type"] != "SubscribeToShardEvent") return false;
    api_.OnSuccess();
    const std::string continuation = TextOf(event, "ContinuationSequenceNumber");
    take_(PageOf(event, NowMillis(), continuation.empty()));
    read_.after_number = continuation;
    return continuation.empty();
  }

  Page PageOf(const Json& reply, int64_t asked_millis, bool ends_shard) {
    const int64_t reached_millis = asked_millis - reply.value("MillisBehindLatest", int64_t{0});
    Page page{shard_, {}, reached_millis, ends_shard, FindLoss()};
    for (const Json& entry : reply.at("Records")) {
      read_.after_number = entry.at("SequenceNumber");
      page.until_millis =
          std::llround(entry.at("ApproximateArrivalTimestamp").get<double>() * 1000);
      const auto data = DecodeBase64(entry.at("Data").get_ref<const std::string&>());
      if (!data) throw Error("KINESIS_ERROR", "the record {} is not Base64", read_.after_number);
      const std::string key = TextOf(entry, "PartitionKey");
      for (const UserRecord& part : Unpack(*data).value_or(std::vector<UserRecord>{{key, *data}})) {
        page.records.push_back({RepairUtf8(part.partition_key), std::string(part.data),
                                read_.after_number, page.until_millis, false, shard_});
      }
      page.records.back().ends_number = true;
    }
    read_.until_millis = page.until_millis = std::min(page.until_millis, reached_millis);
    return page;
  }

  const SourceOptions& options_;
  ShardRead read_;
  std::shared_ptr<const ShardName> shard_;
  const std::stop_token& stop_;
  const std::function<void(Page)>& take_;
  Api api_;
  Api probes_;  // A subscription keeps the other busy.
};

}  // namespace

void ReadShard(const SourceOptions& options, ShardRead read, const std::stop_token& stop,
               const std::function<void(Page)>& take) {
  const bool polls = read.consumer_arn.empty();
  const std::string name = fmt::format("{} of {}", read.shard_id, read.stream.text);
  try {
    ShardReader reader(options, std::move(read), stop, take);
    polls ? reader.Poll() : reader.Subscribe();
  } catch (const Json::exception& problem) {
    throw Error("KINESIS_ERROR", "{}: unexpected response: {}", name, problem.what());
  } catch (Error& error) {
    throw error.Within(name);
  }
}

}  // namespace headrace::connectors::kinesis
