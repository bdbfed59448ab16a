#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "warehouse/warehouse.h"

namespace headrace::features {

class OnlineFeature;

/// While it lives, runs the ingestion of the warehouse's Streams and keeps its materialized
/// features up to date. It follows the catalog, and starts again whatever fails. One process hosts
/// a warehouse at a time; another waits its turn.
class Host {
 public:
  /// `shift` is added to the clock that schedules and backfills go by.
  Host(warehouse::Warehouse& warehouse, std::chrono::seconds shift);
  ~Host();

  /// Whether any process hosts the warehouse.
  static bool IsRunning(warehouse::Warehouse& warehouse);

  int64_t NowMicros() const;
  /// By the id of its materialization; null until it is loaded. Any thread may call it.
  std::shared_ptr<OnlineFeature> Online(const std::string& id) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace headrace::features
