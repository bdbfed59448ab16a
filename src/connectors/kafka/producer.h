#pragma once

#include <atomic>
#include <span>

#include "connectors/kafka/client.h"

namespace headrace::connectors::kafka {

/// Sends records through one bounded queue, in order for each partition. Safe to share.
class Producer {
 public:
  /// Returns once a broker has answered. `topic` may be empty.
  Producer(const ClientSettings& settings, const std::string& topic, std::stop_token stop);
  ~Producer();

  rd_kafka_topic_t* Topic(const std::string& name) { return client_->Topic(name); }

 private:
  friend class Deliveries;

  std::unique_ptr<Client> client_;
  std::stop_token stop_;
  /// Whether the user has said how long records are to wait.
  bool has_linger_;
};

/// The records of one writer, until the brokers have acknowledged them.
class Deliveries {
 public:
  explicit Deliveries(std::shared_ptr<Producer> producer);
  ~Deliveries();
  Deliveries(const Deliveries&) = delete;
  Deliveries& operator=(const Deliveries&) = delete;

  /// Queues a copy of a record, and waits while the queue is full. It adds fields of its own.
  void Send(rd_kafka_topic_t* topic, std::vector<rd_kafka_vu_t>& fields);
  /// Takes the reports that have come, and throws if a record was not delivered.
  void Collect(int wait_ms = 0);
  /// Cuts short the wait of the last `count` records for company, if they can be sent now.
  void Hurry(size_t count);
  /// Waits for all reports.
  void Finish();

  static void OnReport(rd_kafka_t*, const rd_kafka_message_t* message, void*);

 private:
  struct Tally;

  std::shared_ptr<Producer> producer_;
  Tally* tally_;  // Shared with the records under way, which may outlive the writer.
};

}  // namespace headrace::connectors::kafka
