#pragma once

#include <vector>

#include "pipeline/cdc/change_target.h"
#include "types/value.h"

// What the events of one key mean. The result depends only on the set of events, and so not on the
// order or the batches in which they came.
namespace headrace::pipeline {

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

/// Takes out the events that Debezium's MySQL connector has sent again after a restart. They have a
/// later sequence than at first, and the same place in their server's log. For sequences of text.
void DropResent(Timeline& events);

/// Those of `events` that can still matter, whatever comes later.
Timeline WorthKeeping(const Timeline& events, const ChangeRules& rules, const Schema& payload);

}  // namespace headrace::pipeline
