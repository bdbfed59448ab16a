#pragma once

#include <list>
#include <vector>

#include "incremental/cdc/change_target.h"
#include "types/value.h"

// What the events of one key mean. The result depends only on the set of events, and so not on the
// order or the batches in which they came.
namespace headrace::incremental {

struct ChangeEvent {
  Value sequence;
  ChangeOp op = ChangeOp::kUpsert;
  /// Empty unless the rules need values.
  Value::Items values;
  /// Empty unless events list their columns.
  std::vector<bool> sets;

  /// Whether it came in this epoch, and where it lies.
  bool is_new = false;
  int32_t file = 0;
  int64_t row = 0;
  /// A tombstone past its time, or an event before a truncation.
  bool lapsed = false;
};

/// In order of their sequences, which are distinct.
using Timeline = std::vector<const ChangeEvent*>;

/// A row of the target.
struct RowVersion {
  /// The last event that went into it.
  const ChangeEvent* event = nullptr;
  Value::Items values;
  Value start;  ///< NULL without history, as is `end`.
  Value end;
};

/// For each column of the payload, whether an event that lists `names` sets it.
std::vector<bool> ColumnsSet(const Value& names, const ChangeTarget& target);

/// In order of their starts.
std::vector<RowVersion> VersionsOf(const Timeline& events, const ChangeRules& rules,
                                   const Schema& payload);

/// For sequences of text. Those of Debezium's MySQL connector sort by when it sent the events. This
/// orders the events of one server by their place in its log, as the connector's clock may step
/// back, and takes out those that it has sent again. An event that needs another sequence for that
/// is replaced by a copy in `moved`.
void PutInLogOrder(Timeline& events, std::list<ChangeEvent>& moved);

/// Those of `events` that can still matter, whatever comes later.
Timeline WorthKeeping(const Timeline& events, const ChangeRules& rules, const Schema& payload);

}  // namespace headrace::incremental
