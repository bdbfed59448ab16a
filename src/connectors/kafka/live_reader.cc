#include "connectors/kafka/live_reader.h"

#include <atomic>
#include <condition_variable>
#include <thread>

#include "connectors/kafka/consumers.h"
#include "connectors/kafka/positions.h"

namespace headrace::connectors::kafka {
namespace {

/// Looks for new partitions and for outages, away from the thread that reads.
class Watch {
 public:
  explicit Watch(Cluster& cluster)
      : thread_([this, &cluster](const std::stop_token& stop) { Run(cluster, stop); }) {}

  /// The cluster's ends, if they were listed since the last call. Throws what the listing threw.
  std::optional<TopicOffsets> TakeNews() {
    if (!has_news_.load(std::memory_order_relaxed)) return std::nullopt;
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    has_news_ = false;
    return std::exchange(ends_, {});
  }

 private:
  void Run(Cluster& cluster, const std::stop_token& stop) {
    constexpr std::chrono::seconds kInterval{1};
    std::unique_lock lock(mutex_);
    std::condition_variable_any timer;
    while (!failure_ &&
           !timer.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
      lock.unlock();
      try {
        std::optional<TopicOffsets> ends = cluster.TryEnds();
        lock.lock();
        ends_ = std::move(ends);
      } catch (...) {
        lock.lock();
        failure_ = std::current_exception();
      }
      has_news_ = true;
    }
  }

  std::mutex mutex_;
  std::optional<TopicOffsets> ends_;
  std::exception_ptr failure_;
  std::atomic<bool> has_news_ = false;
  std::jthread thread_;
};

/// All partitions feed one queue, on which the reading thread waits.
class Reader final : public dataflow::LiveReader {
 public:
  Reader(const std::shared_ptr<const SourceOptions>& options,
         const std::optional<dataflow::Position>& position, const std::vector<size_t>& columns)
      : cluster_(options),
        next_(StartOf(cluster_, position, cluster_.Ends())),
        client_(options->client, ConsumerDefaults({{"fetch.max.bytes", "8388608"},
                                                   {"fetch.queue.backoff.ms", "5"},
                                                   {"fetch.wait.max.ms", "100"},
                                                   {"queued.max.messages.kbytes", "16384"},
                                                   {"queued.min.messages", "65536"}})),
        queue_(rd().queue_new(client_.handle()), rd().queue_destroy),
        batch_(columns),
        watch_(cluster_) {
    FetchAll();
  }

  ~Reader() override {
    for (const auto& [key, offset] : fetching_) rd().consume_stop(key.first, key.second);
  }

  kernel::Batch* Poll(std::chrono::milliseconds wait) override {
    if (const std::optional<TopicOffsets> ends = watch_.TakeNews()) Follow(*ends);
    batch_.Reset();
    times_.clear();
    const auto consume = [&](int timeout_ms, rd_kafka_message_t** out, size_t most) {
      return rd().consume_batch_queue(queue_.get(), timeout_ms, out, most);
    };
    const int wait_ms = static_cast<int>(std::clamp<int64_t>(wait.count(), 0, INT32_MAX));
    std::vector<Key> lost;
    for (const rd_kafka_message_t* message :
         messages_.Take(kernel::kBatchRowsMax, wait_ms, consume))
      Handle(*message, lost);
    for (const Key& key : lost) Restart(key);
    return batch_.rows() > 0 ? &batch_.Finish() : nullptr;
  }

  std::span<const int64_t> AppendTimes() const override { return times_; }
  dataflow::Position Tell() const override { return {FormatPosition(next_)}; }

 private:
  using Key = std::pair<rd_kafka_topic_t*, int32_t>;

  void Handle(const rd_kafka_message_t& message, std::vector<Key>& lost) {
    const auto found = fetching_.find({message.rkt, message.partition});
    if (found == fetching_.end()) return CheckFetch(client_, message);
    int64_t& next = *found->second;
    if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      next = std::max(next, message.offset);
    } else if (IsOutOfRange(message.err)) {
      lost.push_back(found->first);
    } else if (message.err) {
      CheckFetch(client_, message);
    } else if (message.offset >= next) {
      batch_.Append(message);
      times_.push_back(rd().message_timestamp(&message, nullptr));
      next = message.offset + 1;
    }
  }

  void Restart(const Key& key) {
    const Partition partition{rd().topic_name(key.first), key.second};
    int64_t& next = next_.offsets.at(partition);
    next = cluster_.Remaining({partition, next, next}).from;
    rd().consume_stop(key.first, key.second);
    fetching_.erase(key);
    FetchAll();
  }

  void Follow(const TopicOffsets& ends) {
    rd().poll(client_.handle(), 0);
    std::erase_if(fetching_, [&](const auto& entry) {
      const auto& [topic, number] = entry.first;
      const std::string name = rd().topic_name(topic);
      if (ends.offsets.contains({name, number}) && !IsReplaced(name, ends, next_)) return false;
      rd().consume_stop(topic, number);
      return true;
    });
    FollowPartitions(cluster_, ends, next_);
    if (fetching_.size() < next_.offsets.size()) FetchAll();
  }

  void FetchAll() {
    for (auto& [partition, offset] : next_.offsets) {
      const Key key{client_.Topic(partition.topic), partition.number};
      if (fetching_.contains(key)) continue;
      Check(rd().consume_start_queue(key.first, key.second, offset, queue_.get()) == 0,
            "a partition can be fetched from any offset");
      fetching_[key] = &offset;
    }
  }

  Cluster cluster_;
  TopicOffsets next_;
  Client client_;
  std::unique_ptr<rd_kafka_queue_t, void (*)(rd_kafka_queue_t*)> queue_;
  std::map<Key, int64_t*> fetching_;  // Into `next_`.
  Messages messages_;
  RecordBatch batch_;
  std::vector<int64_t> times_;
  Watch watch_;
};

}  // namespace

std::unique_ptr<dataflow::LiveReader> OpenLiveReader(
    const std::shared_ptr<const SourceOptions>& options,
    const std::optional<dataflow::Position>& position, const std::vector<size_t>& columns) {
  return std::make_unique<Reader>(options, position, columns);
}

}  // namespace headrace::connectors::kafka
