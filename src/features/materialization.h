#pragma once

#include "features/cron.h"
#include "features/online_feature.h"

namespace headrace::features {

using Clock = std::function<int64_t()>;

/// One feature in one store, and the trigger that refreshes it.
class Materialization {
 public:
  /// Throws unless the feature, the store and the trigger suit each other.
  Materialization(warehouse::Warehouse& warehouse, Json definition);

  bool is_online() const { return json_.contains("online_store_config"); }
  /// Writes the offline table.
  void WriteTable(const std::stop_token& stop) const;

  using Publish = std::function<void(std::shared_ptr<OnlineFeature>)>;
  /// Keeps the store up to date until the stop. An online one is published whenever it is loaded,
  /// and withdrawn if its maker loses a privilege that it takes.
  void Follow(const Clock& now, const Publish& publish, const std::stop_token& stop) const;

 private:
  /// Its queries run as whoever asked for it.
  warehouse::Scope MakersScope() const;
  std::unique_ptr<EventStore> NewStore() const;
  void FollowTable(const Clock& now, const Publish& publish, const std::stop_token& stop) const;
  void FollowStream(const Clock& now, const Publish& publish, const std::stop_token& stop) const;

  warehouse::Warehouse& warehouse_;
  Json json_;
  Feature feature_;
  std::optional<Cron> cron_;
};

}  // namespace headrace::features
