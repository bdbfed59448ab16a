#pragma once

#include "dataflow/operators/stateless.h"
#include "features/event_store.h"
#include "features/feature.h"

namespace headrace::features {

/// A feature that can be looked up. It keeps events and not values, so that a value is right at any
/// instant and for any order of arrival. Safe to share among threads.
class OnlineFeature {
 public:
  /// Takes the events that may still count from `table`, a name in `scope`.
  OnlineFeature(warehouse::Warehouse& warehouse, Feature feature, std::unique_ptr<EventStore> store,
                const warehouse::Scope& scope, const std::string& table, int64_t now_micros,
                const std::stop_token& stop);

  /// A query of the events among `rows`, for a sink that Adding gives.
  std::string QueryOver(const std::string& rows) const;
  dataflow::SinkPtr Adding();
  /// Drops the events that no instant from this one on counts.
  void Forget(int64_t now_micros);

  /// The value for each of `records`, which have the entities' leaf names.
  std::vector<Json> Look(const std::vector<Fields>& records, int64_t micros) const;

 private:
  bool IsLatestValue() const { return feature_.window.kind.empty(); }
  std::string KeyOf(const Fields& record) const;

  const kernel::Engine& engine_;
  Feature feature_;
  std::unique_ptr<EventStore> store_;
  /// The rows of a lookup: the record's number, t and v.
  kernel::SourcePtr chosen_;
  kernel::RelPtr values_;
  Json without_events_;
};

}  // namespace headrace::features
