#include "incremental/cdc/cdc_merger.h"

#include <algorithm>

#include "base/cancel.h"
#include "base/scheduler.h"
#include "base/vectors.h"
#include "delta/row_changes.h"
#include "incremental/cdc/key_history.h"
#include "incremental/cdc/rows_by_key.h"
#include "incremental/changes/plans.h"

namespace headrace::incremental {
namespace {

using Kind = delta::RowChanges::Kind;

/// Writes rows of values to one part of a spool.
class PartWriter {
 public:
  PartWriter(state::Spool& spool, size_t part) : rows_(spool.types()), sink_(spool.Writer(part)) {}

  /// The row is `values`, then as many of `more` as there are further columns.
  void Add(const Value::Items& values, std::initializer_list<const Value*> more) {
    const size_t row = rows_.AddRow();
    for (size_t i = 0; i < rows_.columns(); ++i)
      rows_.column(i).SetValue(row,
                               i < values.size() ? values[i] : *more.begin()[i - values.size()]);
    if (rows_.full()) rows_.Flush(*sink_);
  }

  void Finish() {
    rows_.Flush(*sink_);
    sink_->Finish();
  }

 private:
  state::RowBuilder rows_;
  std::unique_ptr<kernel::BatchSink> sink_;
};

/// Merges the events of some keys, which it holds in memory, into one part of the result.
class CdcMerger {
 public:
  CdcMerger(const ChangePlan& plan, const EventLayout& layout, const Expiry& expiry,
            MergedEvents& result, size_t part);

  /// In any order.
  void Add(const kernel::Batch& batch, const state::KeyList& keys) { rows_.Add(batch, keys); }
  /// Takes the keys in order. `mutex` guards the result's marks.
  void Finish(std::mutex& mutex);

 private:
  struct Effects {
    PartWriter removed;
    PartWriter added_rows;
  };
  /// A row that is to be marked in `rows`.
  struct Mark {
    RowsByFile* rows;
    int32_t file;
    int64_t row;
  };

  ChangeEvent ReadEvent(const RowsByKey::Row& at) const;
  void MergeKey();
  void Replace(const RowVersion* before, const RowVersion* after);

  const ChangePlan& plan_;
  const EventLayout& layout_;
  const Expiry& expiry_;
  MergedEvents& result_;
  RowsByKey rows_;
  std::vector<Effects> effects_;
  std::vector<Mark> marks_;

  // Of the key at hand.
  Value::Items key_;
  std::vector<ChangeEvent> events_;
  Timeline before_;
  Timeline after_;
};

CdcMerger::CdcMerger(const ChangePlan& plan, const EventLayout& layout, const Expiry& expiry,
                     MergedEvents& result, size_t part)
    : plan_(plan), layout_(layout), expiry_(expiry), result_(result), rows_(layout.key_count) {
  for (const MergedEvents::Effects& all : result.effects)
    effects_.push_back({{*all.removed, part}, {*all.added_rows, part}});
}

ChangeEvent CdcMerger::ReadEvent(const RowsByKey::Row& at) const {
  const auto& [columns, row] = at;
  const size_t end = layout_.kept.size();
  ChangeEvent event{columns[layout_.sequence].GetValue(row),
                    columns[layout_.op].Get<ChangeOp>(row),
                    {},
                    {},
                    columns[end].Get<bool>(row),
                    columns[end + 1].Get<int32_t>(row),
                    columns[end + 2].Get<int64_t>(row)};
  // A row that a statement added may have no sequence, or one from before an earlier truncation.
  const bool is_truncated = (event.is_new || expiry_.truncates) && !expiry_.truncation.is_null() &&
                            event.sequence.Compare(expiry_.truncation) <= 0;
  event.lapsed =
      is_truncated || (event.op == ChangeOp::kDelete && !event.is_new &&
                       columns[layout_.seen].Get<int64_t>(row) < expiry_.tombstones_since_micros);
  event.values.reserve(end - std::min(end, layout_.payload));
  for (size_t i = layout_.payload; i < end; ++i) event.values.push_back(columns[i].GetValue(row));
  if (plan_.rules.lists_columns)
    event.sets = ColumnsSet(columns[layout_.listed].GetValue(row), plan_);
  return event;
}

void CdcMerger::Finish(std::mutex& mutex) {
  rows_.ForEachKey([&](std::span<const RowsByKey::Row> rows) {
    key_.clear();
    for (size_t i = 0; i < layout_.key_count; ++i)
      key_.push_back(rows[0].columns[i].GetValue(rows[0].row));
    events_.clear();
    for (const RowsByKey::Row& row : rows) events_.push_back(ReadEvent(row));
    std::ranges::sort(events_, [](const ChangeEvent& a, const ChangeEvent& b) {
      if (const int order = a.sequence.Compare(b.sequence)) return order < 0;
      return std::tie(a.is_new, a.file, a.row) < std::tie(b.is_new, b.file, b.row);
    });
    MergeKey();
  });
  for (auto& [removed, added_rows] : effects_) {
    removed.Finish();
    added_rows.Finish();
  }
  const std::lock_guard lock(mutex);
  for (const auto& [rows, file, row] : marks_) (*rows)[file].Add(row);
}

void CdcMerger::MergeKey() {
  before_.clear();
  after_.clear();
  for (const ChangeEvent& event : events_) {
    if (!event.is_new) before_.push_back(&event);
    if (event.lapsed) continue;
    // Of two with one sequence, the later arrival wins.
    if (!after_.empty() && after_.back()->sequence.Compare(event.sequence) == 0) after_.pop_back();
    after_.push_back(&event);
  }
  std::list<ChangeEvent> moved;
  if (plan_.sequence_type.Is(TypeId::kString)) {
    PutInLogOrder(before_, moved);
    PutInLogOrder(after_, moved);
  }
  const Timeline keep = WorthKeeping(after_, plan_.rules, plan_.payload);
  for (auto next = keep.begin(); const ChangeEvent& event : events_) {
    const auto is_it = [&](const ChangeEvent* one) {
      return one->is_new == event.is_new && one->file == event.file && one->row == event.row;
    };
    const bool stays =
        moved.empty() ? next != keep.end() && *next == &event : std::ranges::any_of(keep, is_it);
    next += stays;
    if (stays == event.is_new)
      marks_.push_back({stays ? &result_.kept : &result_.forgotten, event.file, event.row});
  }

  const std::vector<RowVersion> was = VersionsOf(before_, plan_.rules, plan_.payload);
  const std::vector<RowVersion> is = VersionsOf(keep, plan_.rules, plan_.payload);
  for (size_t i = 0, j = 0; i < was.size() || j < is.size();) {
    const int order = i == was.size() ? 1 : j == is.size() ? -1 : was[i].start.Compare(is[j].start);
    const RowVersion* old_row = order <= 0 ? &was[i++] : nullptr;
    Replace(old_row, order >= 0 ? &is[j++] : nullptr);
  }
}

void CdcMerger::Replace(const RowVersion* before, const RowVersion* after) {
  const bool by_value = layout_.kept.size() > layout_.payload;
  if (before && after &&
      (by_value ? before->values == after->values && before->end == after->end
                : before->event == after->event)) {
    return;
  }
  const auto kind = static_cast<size_t>(before && after ? Kind::kUpdate : Kind::kPlain);
  if (before) effects_[kind].removed.Add(key_, {&before->start});
  if (after && by_value) {
    effects_[kind].added_rows.Add(after->values, {&after->start, &after->end});
  } else if (after) {
    marks_.push_back({&result_.effects[kind].added_events, after->event->file, after->event->row});
  }
}

}  // namespace

MergedEvents MergeEvents(const ChangePlan& plan, const EventLayout& layout, const Expiry& expiry,
                         const state::Exchange& events, state::Budget& budget,
                         const std::stop_token& stop) {
  const std::vector<DataType> kept = kernel::FieldTypes(layout.kept);
  std::vector<DataType> identity = kept, row = kernel::FieldTypes(plan.payload);
  identity.resize(layout.key_count + plan.rules.history);
  if (plan.rules.history) row.insert(row.end(), 2, plan.sequence->type);
  MergedEvents result;
  for (MergedEvents::Effects& effects : result.effects) {
    effects.removed = std::make_shared<state::Spool>(identity, budget);
    effects.added_rows = std::make_shared<state::Spool>(row, budget);
  }
  const size_t parts = events.rows() < state::kExchangedRowsMin ? 1 : state::kKeyGroups;
  std::mutex mutex;
  ParallelFor(parts, [&](size_t part) {
    ThrowIfCanceled(stop);
    CdcMerger merger(plan, layout, expiry, result, part);
    state::RowBuilder rows(Concat(kept, {TypeId::kBoolean, TypeId::kInt, TypeId::kLong}));
    state::KeyList keys(/*is_tagged=*/false);
    for (size_t group = part; group < state::kKeyGroups; group += parts)
      events.Read(group, rows, keys, std::bind_front(&CdcMerger::Add, &merger));
    merger.Finish(mutex);
  });
  return result;
}

}  // namespace headrace::incremental
