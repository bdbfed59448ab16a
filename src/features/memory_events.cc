#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "features/event_store.h"

namespace headrace::features {
namespace {

class MemoryEvents final : public EventStore {
 public:
  void Add(std::span<const Event> events) override {
    const std::lock_guard lock(mutex_);
    for (const auto& [entity, micros, row] : events) {
      Rows& rows = by_entity_[entity];
      rows.emplace_hint(rows.end(), micros, row);
    }
  }

  std::vector<std::string> Between(const std::string& entity, int64_t start, int64_t end,
                                   bool only_last) override {
    const std::lock_guard lock(mutex_);
    const auto found = by_entity_.find(entity);
    if (found == by_entity_.end()) return {};
    const Rows& rows = found->second;
    std::vector<std::string> chosen;
    for (auto at = rows.lower_bound(only_last ? LastBefore(rows, end) : start);
         at != rows.end() && at->first < end; ++at)
      chosen.push_back(at->second);
    return chosen;
  }

  void DropBefore(int64_t micros, bool keeps_last) override {
    const std::lock_guard lock(mutex_);
    for (auto at = by_entity_.begin(); at != by_entity_.end();) {
      Rows& rows = at->second;
      rows.erase(rows.begin(), rows.lower_bound(keeps_last ? LastBefore(rows, micros) : micros));
      at = rows.empty() ? by_entity_.erase(at) : std::next(at);
    }
  }

 private:
  using Rows = std::multimap<int64_t, std::string>;

  static int64_t LastBefore(const Rows& rows, int64_t micros) {
    const auto after = rows.lower_bound(micros);
    return after == rows.begin() ? micros : std::prev(after)->first;
  }

  std::mutex mutex_;
  std::unordered_map<std::string, Rows> by_entity_;
};

}  // namespace

std::unique_ptr<EventStore> EventsInMemory() { return std::make_unique<MemoryEvents>(); }

}  // namespace headrace::features
