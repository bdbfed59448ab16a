#pragma once

#include <array>

#include "incremental/cdc/event_layout.h"
#include "incremental/changes/row_marks.h"
#include "state/exchange.h"
#include "state/spool.h"

namespace headrace::incremental {

/// Which of the events no longer count.
struct Expiry {
  /// Those up to this sequence, unless it is NULL; and whether this epoch has moved it.
  Value truncation;
  bool truncates = false;
  /// Tombstones that were seen before this.
  int64_t tombstones_since_micros = INT64_MIN;
};

/// What an epoch's events change.
struct MergedEvents {
  /// The target's rows of one delta::RowChanges::Kind.
  struct Effects {
    /// The keys, and with history the start, of the rows that go.
    std::shared_ptr<state::Spool> removed;
    /// The rows that come: staged events as they are, or else the payload and any start and end.
    RowsByFile added_events;
    std::shared_ptr<state::Spool> added_rows;
  };

  std::array<Effects, 2> effects;
  /// New events to keep, and kept ones to forget.
  RowsByFile kept;
  RowsByFile forgotten;
};

/// Merges the kept and the new events of the keys that an epoch touches, on all cores if there are
/// many. A row of `events` has the kept columns, whether it is new, its file and its row, and then
/// its key again.
MergedEvents MergeEvents(const ChangePlan& plan, const EventLayout& layout, const Expiry& expiry,
                         const state::Exchange& events, state::Budget& budget,
                         const std::stop_token& stop);

}  // namespace headrace::incremental
