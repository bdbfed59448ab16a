#pragma once

#include <array>

#include "delta/row_changes.h"
#include "pipeline/cdc/event_layout.h"
#include "pipeline/cdc/key_history.h"
#include "pipeline/changes/row_marks.h"

namespace headrace::pipeline {

/// Rows that are added one at a time.
class RowBuffer {
 public:
  explicit RowBuffer(std::vector<DataType> types) : types_(std::move(types)) {}
  void Add(Value::Items row);
  std::vector<kernel::Batch> Take();

 private:
  void Seal();

  std::vector<DataType> types_;
  std::vector<Value::Items> rows_;
  std::vector<kernel::Batch> batches_;
};

/// Takes the kept and the new events of the keys that an epoch touches, and works out what changes.
class EventFolder {
 public:
  /// The target's rows of one delta::RowChanges::Kind.
  struct Effects {
    /// The keys, and with history the start, of the rows that go.
    RowBuffer removed;
    /// The rows that come: staged events as they are, or else the payload and any start and end.
    RowsByFile added_events;
    RowBuffer added_rows;
  };

  /// Events up to `truncation`, which may be NULL, no longer count; nor do tombstones seen before
  /// `tombstones_since_micros`. `truncates` says that this epoch has moved the truncation.
  EventFolder(const ChangePlan& plan, const EventLayout& layout, Value truncation, bool truncates,
              int64_t tombstones_since_micros);

  /// Batches have the kept columns, whether the event is new, and its file and row. They are sorted
  /// by key, sequence and arrival.
  void Add(const kernel::Batch& batch);
  void Finish() { FoldKey(); }

  std::array<Effects, 2> effects;
  /// New events to keep, and kept ones to forget.
  RowsByFile kept;
  RowsByFile forgotten;

 private:
  ChangeEvent ReadEvent(const std::vector<kernel::ColumnView>& columns, size_t row) const;
  void FoldKey();
  void Replace(const RowVersion* before, const RowVersion* after);

  const ChangePlan& plan_;
  const EventLayout& layout_;
  Value truncation_;
  bool truncates_;
  int64_t tombstones_since_micros_;
  std::string key_bytes_;
  Value::Items key_;
  std::vector<ChangeEvent> events_;
  Timeline before_;
  Timeline after_;
};

}  // namespace headrace::pipeline
