#pragma once

#include <memory>

#include "storage/objects/store_client.h"

namespace headrace::storage {

/// An SQS queue. Messages that were received and not acknowledged go back when it is destroyed.
/// One thread uses it at a time.
class Queue {
 public:
  /// An empty `region` is that of the environment.
  Queue(std::string url, const std::string& region, const std::string& certificates);
  ~Queue();

  /// How long a message is sure to be kept: the least that SQS allows, if it does not tell.
  int64_t RetentionMillis();
  /// Whether the last Drain left no message behind.
  bool is_dry() const { return is_dry_; }
  /// The bodies of the messages at hand, each once.
  std::vector<std::string> Drain();
  /// Deletes all that were received.
  void Acknowledge();

 private:
  std::vector<std::string> LastReceipts() const;

  std::string url_;
  std::unique_ptr<QueueClient> client_;
  std::vector<std::string> receipts_;
  bool is_dry_ = false;
};

}  // namespace headrace::storage
