#include "storage/objects/queue.h"

#include <algorithm>
#include <set>

#include "base/library.h"
#include "storage/objects/requests.h"

namespace headrace::storage {

Queue::Queue(std::string url, const std::string& region, const std::string& certificates)
    : url_(std::move(url)) {
  auto* open = Library(kAwsModule).Find<OpenQueue>("HeadraceOpenQueue");
  WithRetries("open", url_, [&] { client_.reset(open(url_, region, certificates)); });
}

Queue::~Queue() {
  try {
    for (; !receipts_.empty(); receipts_.resize(receipts_.size() - LastReceipts().size()))
      client_->Release(LastReceipts());
  } catch (const StoreFailure&) {  // They come back after the queue's visibility timeout.
  }
}

std::vector<std::string> Queue::LastReceipts() const {
  return {receipts_.end() - std::min<std::ptrdiff_t>(std::ssize(receipts_), 10), receipts_.end()};
}

int64_t Queue::RetentionMillis() {
  constexpr int64_t kSecondsMin = 60;
  try {
    return std::max(client_->RetentionSeconds(), kSecondsMin) * 1000;
  } catch (const StoreFailure&) {
    return kSecondsMin * 1000;
  }
}

std::vector<std::string> Queue::Drain() {
  // A queue that never runs dry must not hold up the stream.
  constexpr size_t kMessagesMax = 100'000;
  std::set<std::string> bodies;
  for (bool more = true; more && bodies.size() < kMessagesMax;) {
    std::vector<QueueMessage> messages;
    WithRetries("read", url_, [&] { messages = client_->Receive(); });
    more = false;
    for (auto& [body, receipt] : messages) {
      more |= bodies.insert(std::move(body)).second;
      receipts_.push_back(std::move(receipt));
    }
  }
  is_dry_ = bodies.size() < kMessagesMax;
  return {bodies.begin(), bodies.end()};
}

void Queue::Acknowledge() {
  for (; !receipts_.empty(); receipts_.resize(receipts_.size() - LastReceipts().size()))
    WithRetries("delete from", url_, [&] { client_->Delete(LastReceipts()); });
}

}  // namespace headrace::storage
