#pragma once

#include <functional>
#include <memory>
#include <mutex>

namespace headrace::connectors {

/// Tells a continuous flow that its source may have more. Safe to share among threads.
class Notifier {
 public:
  /// An empty `listener` ends the listening; once this returns, the last one is not called again.
  void SetListener(std::function<void()> listener) {
    const std::lock_guard lock(mutex_);
    listener_ = std::move(listener);
  }
  bool HasListener() {
    const std::lock_guard lock(mutex_);
    return listener_ != nullptr;
  }
  void Notify() {
    const std::lock_guard lock(mutex_);
    if (listener_) listener_();
  }

 private:
  std::mutex mutex_;
  std::function<void()> listener_;
};

/// A stream source whose cursors notify of new data, if the notifier has a listener when they are
/// opened. They may miss an arrival, so the flow still polls now and then.
struct NotifyingSource {
  const std::shared_ptr<Notifier> notifier = std::make_shared<Notifier>();
};

}  // namespace headrace::connectors
