#include "connectors/kinesis/feed.h"

#include <algorithm>
#include <list>
#include <thread>

#include "base/log.h"
#include "base/uuid.h"
#include "connectors/kinesis/consumer.h"
#include "connectors/kinesis/page_queue.h"
#include "connectors/kinesis/shard_ends.h"

namespace headrace::connectors::kinesis {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int64_t kHourMillis = 3'600'000;

struct ShardPosition {
  /// The number of the last record that was taken whole.
  std::string after;
  /// How many parts of the next one, an aggregate, were taken.
  int64_t parts = 0;
  bool ended = false;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(ShardPosition, after, parts, ended)
};

struct StreamPosition {
  /// Where a shard starts if none of it has been taken.
  int64_t since_millis = 0;
  /// All that arrived before has been taken; 0 if that is not known.
  int64_t until_millis = 0;
  /// The name of its consumer, should the user give none.
  std::string consumer;
  std::map<std::string, ShardPosition> shards;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(StreamPosition, since_millis, until_millis, consumer, shards)
};

using Positions = std::map<std::string, StreamPosition>;
/// The parents of each shard that the service lists.
using Lineage = std::map<std::string, std::vector<std::string>>;

Lineage ListShards(Api& api, const StreamName& stream) {
  Lineage lineage;
  for (Json request = Naming(stream);;) {
    Json reply = api.Call("ListShards", request);
    for (const Json& shard : reply.at("Shards")) {
      std::vector<std::string>& parents = lineage[shard.at("ShardId")];
      for (const char* key : {"ParentShardId", "AdjacentParentShardId"}) {
        if (shard.contains(key) && shard[key].is_string()) parents.push_back(shard[key]);
      }
    }
    if (!reply["NextToken"].is_string()) return lineage;
    request.erase("StreamName");
    request["NextToken"] = reply["NextToken"];
  }
}

struct Reading {
  /// Parts of an aggregate that an earlier run took.
  int64_t skip = 0;
  int64_t until_millis = 0;
  std::jthread thread;
};

struct Stream {
  bool HasEnded(const std::string& shard) const {
    const auto found = position.shards.find(shard);
    return !lineage.contains(shard) || (found != position.shards.end() && found->second.ended);
  }

  /// The list of shards may lag behind the end of one.
  bool LacksChildren() const {
    return std::ranges::any_of(lineage, [&](const auto& shard) {
      return HasEnded(shard.first) && std::ranges::none_of(lineage, [&](const auto& other) {
               return std::ranges::count(other.second, shard.first) > 0;
             });
    });
  }

  /// As `position.until_millis`.
  int64_t Until() const {
    int64_t until = reading.empty() || list_due ? 0 : INT64_MAX;
    for (const auto& entry : reading) until = std::min(until, entry.second.until_millis);
    return std::max(until, position.until_millis);
  }

  const StreamName& name;
  StreamPosition position;
  Lineage lineage;
  std::optional<Clock::time_point> list_due;
  std::optional<Consumer> consumer;
  std::map<std::string, Reading> reading;
};

}  // namespace

class Feed::State {
 public:
  State(const SourceOptions& options, const std::optional<dataflow::Position>& position)
      : options_(options), api_(options, {}, false) {
    if (position) others_ = Json::parse(position->json).get<Positions>();
    for (const StreamName& name : options.streams) {
      Stream& stream = streams_.emplace_back(name);
      stream.lineage = ListShards(api_, name);
      if (auto stored = others_.extract(name.text)) {
        stream.position = std::move(stored.mapped());
        CheckForLoss(stream);
      } else if (options.start_millis || stream.lineage.empty()) {
        stream.position = {options.start_millis.value_or(0), 0, NewUuid()};
      } else {
        const int64_t since = LatestMillis(api_, options, name, stream.lineage.rbegin()->first);
        stream.position = {since, since, NewUuid()};
      }
    }
  }

  std::vector<Record> Take(size_t rows_max, std::chrono::milliseconds wait) {
    const bool first = !std::exchange(is_started_, true);
    for (Stream& stream : streams_) {
      if (first) Start(stream);
      if (stream.list_due && Clock::now() >= *stream.list_due) ListAgain(stream);
    }
    std::vector<Record> records;
    while (records.size() < rows_max) {
      if (!page_) {
        if (!(page_ = queue_.Pop(std::exchange(wait, 0ms)))) break;
        taken_ = 0;
        if (page_->loss) ReportLoss(*page_->loss);
      }
      TakeFromPage(rows_max, records);
    }
    return records;
  }

  bool HasReached(int64_t millis) const {
    return std::ranges::all_of(streams_, [&](const Stream& s) { return s.Until() >= millis; });
  }

  Positions Now() const {
    Positions positions = others_;
    for (const Stream& stream : streams_)
      (positions[stream.name.text] = stream.position).until_millis = stream.Until();
    return positions;
  }

 private:
  void ReportLoss(const std::string& message) const {
    if (!options_.fail_on_data_loss)
      return Warn(message + "; going on, as failOnDataLoss is false");
    throw Error("KINESIS_DATA_LOSS", "{}", message)
        .Hint("to go on with what is left, set the option failOnDataLoss to false");
  }

  /// The service passes over expired records without a word, so only their age can tell.
  void CheckForLoss(const Stream& stream) {
    if (const auto expiry = FindExpiry(api_, stream.name, stream.position.until_millis,
                                       options_.clock->NowMillis()))
      return ReportLoss(*expiry);
    for (const auto& [shard, position] : stream.position.shards) {
      if (!position.ended && !stream.lineage.contains(shard))
        ReportLoss(fmt::format("{} of {} is gone, and was not all read", shard, stream.name.text));
    }
  }

  void Start(Stream& stream) {
    if (options_.fan_out) {
      const std::string& given = stream.name.consumer;
      const std::string prefix = options_.consumers_exist ? "" : options_.consumer_prefix;
      stream.consumer.emplace(options_, api_, stream.name,
                              prefix + (given.empty() ? stream.position.consumer : given));
    }
    ReadReadyShards(stream);
  }

  void ListAgain(Stream& stream) {
    stream.lineage = ListShards(api_, stream.name);
    ReadReadyShards(stream);
  }

  void ReadReadyShards(Stream& stream) {
    std::erase_if(stream.position.shards,
                  [&](const auto& entry) { return !stream.lineage.contains(entry.first); });
    const auto has_ended = [&](const std::string& shard) { return stream.HasEnded(shard); };
    for (const auto& [shard, parents] : stream.lineage) {
      if (has_ended(shard) || stream.reading.contains(shard)) continue;
      if (!std::ranges::all_of(parents, has_ended)) continue;
      const ShardPosition& position = stream.position.shards[shard];
      ShardRead read{stream.name,
                     shard,
                     position.after,
                     stream.position.since_millis,
                     stream.consumer ? stream.consumer->arn() : "",
                     stream.position.until_millis};
      stream.reading[shard] = {
          position.parts, 0, std::jthread([this, read](const std::stop_token& stop) {
            try {
              ReadShard(options_, read, stop,
                        [&](Page page) { queue_.Push(std::move(page), stop); });
            } catch (...) {
              queue_.Fail(std::current_exception());
            }
          })};
    }
    stream.list_due = stream.LacksChildren() ? std::optional(Clock::now() + 1s) : std::nullopt;
  }

  void TakeFromPage(size_t rows_max, std::vector<Record>& records) {
    const ShardName& shard = *page_->shard;
    Stream& stream = *std::ranges::find_if(
        streams_, [&](const Stream& one) { return one.name.text == shard.stream; });
    ShardPosition& position = stream.position.shards[shard.id];
    Reading& reading = stream.reading.at(shard.id);
    while (taken_ < page_->records.size() && records.size() < rows_max) {
      Record& record = page_->records[taken_++];
      if (reading.skip > 0 && !record.ends_number) {
        --reading.skip;
        continue;
      }
      reading.skip = 0;
      position.parts = record.ends_number ? 0 : position.parts + 1;
      if (record.ends_number) position.after = record.sequence_number;
      records.push_back(std::move(record));
    }
    if (taken_ < page_->records.size()) return;
    reading.until_millis = page_->until_millis;
    stream.position.until_millis = stream.Until();
    if (page_->ends_shard) {
      position = {.ended = true};
      stream.reading.erase(shard.id);
      stream.list_due = Clock::now();
    }
    page_.reset();
  }

  const SourceOptions& options_;
  Api api_;
  PageQueue queue_;
  std::list<Stream> streams_;
  Positions others_;  // Of streams that are no longer named, should they be again.
  bool is_started_ = false;
  std::optional<Page> page_;
  size_t taken_ = 0;  // Of `page_`.
};

Feed::Feed(const SourceOptions& options, const std::optional<dataflow::Position>& position)
    : state_(std::make_unique<State>(options, position)) {}

Feed::~Feed() = default;

std::vector<Record> Feed::Take(size_t rows_max, std::chrono::milliseconds wait) {
  return state_->Take(rows_max, wait);
}

bool Feed::HasReached(int64_t millis) const { return state_->HasReached(millis); }

dataflow::Position Feed::Tell() const { return {Json(state_->Now()).dump()}; }

bool Feed::HasMovedFrom(const dataflow::Position& stored) const {
  Positions before = Json::parse(stored.json).get<Positions>();
  return std::ranges::any_of(state_->Now(), [&](const auto& entry) {
    const auto found = before.find(entry.first);
    return found == before.end() ||
           entry.second.until_millis - found->second.until_millis >= kHourMillis;
  });
}

}  // namespace headrace::connectors::kinesis
