#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/options.h"

namespace headrace::features {

/// The events of one feature that may still count. Safe to share among threads.
class EventStore {
 public:
  struct Event {
    std::string entity;
    int64_t micros = 0;
    std::string row;
  };

  virtual ~EventStore() = default;
  virtual void Add(std::span<const Event> events) = 0;
  /// The rows of the entity from `start` to just before `end`; if `only_last`, of the last instant.
  virtual std::vector<std::string> Between(const std::string& entity, int64_t start, int64_t end,
                                           bool only_last) = 0;
  /// If `keeps_last`, each entity's last instant before that time stays.
  virtual void DropBefore(int64_t micros, bool keeps_last) = 0;
};

std::unique_ptr<EventStore> EventsInMemory();
/// In a temporary table of this name, which no crash leaves behind. `login` is that of a
/// connection.
std::unique_ptr<EventStore> EventsInPostgres(const Options& login, const std::string& table);

}  // namespace headrace::features
