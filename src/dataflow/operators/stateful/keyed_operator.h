#pragma once

#include <map>
#include <memory>
#include <string>

#include "kernel/query.h"
#include "state/cells.h"
#include "state/entry.h"
#include "state/key_list.h"
#include "types/calendar.h"

namespace headrace::state {
struct Record;
class StoreView;
}  // namespace headrace::state

namespace headrace::dataflow {

/// What an operator's stored state depends on, in words: "keys" -> "store STRING".
using Traits = std::map<std::string, std::string>;

/// An aggregate of a group, or a column of the rows that wait in a join. A query may gain and lose
/// these, and keep the rest of its state.
struct StatePart {
  size_t input = 0;
  /// As Lineage has them.
  std::string name;
  std::string formula;
  /// Of an aggregate, as AccumulatorLayout; of a column, its type as JSON.
  std::string layout;

  // Only in a plan.
  kernel::ColumnId column{};
  /// Whether the join's condition reads it.
  bool is_tested = false;
};

/// What stays fixed while an operator takes the rows of an epoch, or of a tick in real time.
struct Clocks {
  /// A row is late if it is due at this watermark, which is that of the epoch before.
  int64_t late_millis = 0;
  /// State that is due at this one is emitted and evicted.
  int64_t watermark_millis = 0;
  int64_t now_micros = 0;
  /// Of `current_timestamp()`.
  int64_t query_time_micros = 0;
  bool real_time = false;
};

/// The least watermark that is at or past an event time.
inline int64_t DueAt(int64_t micros) { return FloorDiv(micros, 1000) + (micros % 1000 != 0); }
/// The same for a row of a column of times; a NULL is never due.
inline int64_t DueAt(const kernel::ColumnView& times, size_t row) {
  return times.IsNull(row) ? state::kNever : DueAt(times.Get<int64_t>(row));
}

/// An operator that keeps state between rows. One thread drives an instance at a time; several
/// instances may share a store, each with key groups of its own. After a throw the state is not to
/// be used or saved.
class KeyedOperator {
 public:
  struct Counts {
    void operator+=(const Counts& more) {
      updated += more.updated;
      removed += more.removed;
      late += more.late;
    }

    int64_t updated = 0;
    int64_t removed = 0;
    int64_t late = 0;
  };

  virtual ~KeyedOperator() = default;

  /// Takes rows of one of its inputs, in the layout that its maker asked for. The batch may lack
  /// the columns of the key, which are in `keys`.
  virtual void Push(size_t input, kernel::Batch& batch, state::KeyList& keys,
                    kernel::BatchSink& out) = 0;
  /// Ends an epoch or a tick: emits what it owes, and evicts what is due.
  virtual void Advance(kernel::BatchSink& out) = 0;

  /// The watermark of its output, given that of its input.
  virtual int64_t WatermarkAfter(int64_t millis) const { return millis; }
  /// Whether the instance that takes a key's rows must also be the next to advance. In real time
  /// none must.
  virtual bool RemembersRows() const { return false; }
  /// Whether its entries fall due by the clock, rather than by the watermark.
  virtual bool HasTimers() const { return false; }

  /// `entry`'s value, with each group or row in it as `change` makes it.
  using Reshape = std::function<std::string(size_t input, std::string_view parts)>;
  virtual std::string Reshaped(const state::Record& entry, const Reshape& change) const;

  state::StoreView* store = nullptr;
  Clocks clocks;
  Counts counts;

 protected:
  /// Returns whether the row is late, and counts it as dropped if so.
  bool IsLate(int64_t due) {
    counts.late += due <= clocks.late_millis;
    return due <= clocks.late_millis;
  }
  /// The rows of a batch that are not late.
  std::vector<uint32_t> InTime(const kernel::ColumnView& times, size_t rows) {
    std::vector<uint32_t> kept;
    kept.reserve(rows);
    for (uint32_t row = 0; row < rows; ++row) {
      if (!IsLate(DueAt(times, row))) kept.push_back(row);
    }
    return kept;
  }
  void Evict(state::Entry& entry);
};

using OperatorFactory = std::function<std::unique_ptr<KeyedOperator>()>;

/// The key of an operator's rows: the last columns of each of its inputs.
struct KeyLayout {
  size_t columns = 0;
  /// As in state::KeyList.
  bool is_tagged = false;
};

/// An operator, and the expressions whose values it takes from each of its inputs.
struct OperatorPlan {
  /// As Spark's progress reports have it.
  std::string name;
  OperatorFactory make;
  KeyLayout key;
  std::vector<std::vector<kernel::ExprPtr>> inputs;
  std::vector<kernel::Column> output;
};

}  // namespace headrace::dataflow
