#include "pipeline/cdc/event_folder.h"

#include <algorithm>

#include "kernel/row_key.h"
#include "pipeline/changes/plans.h"

namespace headrace::pipeline {
namespace {

using Kind = delta::RowChanges::Kind;

EventFolder::Effects NoEffects(const ChangePlan& plan, const EventLayout& layout) {
  std::vector<DataType> identity = kernel::FieldTypes(layout.kept),
                        row = kernel::FieldTypes(plan.payload);
  identity.resize(layout.key_count + plan.rules.history);
  if (plan.rules.history) row.insert(row.end(), 2, plan.sequence->type);
  return {RowBuffer(identity), {}, RowBuffer(row)};
}

}  // namespace

void RowBuffer::Add(Value::Items row) {
  rows_.push_back(std::move(row));
  if (rows_.size() == kernel::kBatchRowsMax) Seal();
}

void RowBuffer::Seal() {
  std::ranges::move(kernel::BatchesOf(types_, std::exchange(rows_, {})),
                    std::back_inserter(batches_));
}

std::vector<kernel::Batch> RowBuffer::Take() {
  Seal();
  return std::exchange(batches_, {});
}

EventFolder::EventFolder(const ChangePlan& plan, const EventLayout& layout, Value truncation,
                         bool truncates, int64_t tombstones_since_micros)
    : effects{NoEffects(plan, layout), NoEffects(plan, layout)},
      plan_(plan),
      layout_(layout),
      truncation_(std::move(truncation)),
      truncates_(truncates),
      tombstones_since_micros_(tombstones_since_micros) {}

ChangeEvent EventFolder::ReadEvent(const std::vector<kernel::ColumnView>& columns,
                                   size_t row) const {
  const size_t end = layout_.kept.size();
  ChangeEvent event{columns[layout_.sequence].GetValue(row),
                    columns[layout_.op].Get<ChangeOp>(row),
                    {},
                    {},
                    columns[end].Get<bool>(row),
                    columns[end + 1].Get<int32_t>(row),
                    columns[end + 2].Get<int64_t>(row)};
  // A row that a statement added may have no sequence, or one from before an earlier truncation.
  const bool is_truncated = (event.is_new || truncates_) && !truncation_.is_null() &&
                            event.sequence.Compare(truncation_) <= 0;
  event.lapsed =
      is_truncated || (event.op == ChangeOp::kDelete && !event.is_new &&
                       columns[layout_.seen].Get<int64_t>(row) < tombstones_since_micros_);
  for (size_t i = layout_.payload; i < end; ++i) event.values.push_back(columns[i].GetValue(row));
  if (plan_.rules.lists_columns)
    event.sets = ColumnsSet(columns[layout_.listed].GetValue(row), plan_);
  return event;
}

void EventFolder::Add(const kernel::Batch& batch) {
  std::vector<kernel::ColumnView> columns;
  for (size_t i = 0; i < batch.columns(); ++i) columns.push_back(batch.View(i));
  std::string bytes;
  for (size_t row = 0; row < batch.rows(); ++row) {
    bytes.clear();
    for (size_t i = 0; i < layout_.key_count; ++i) AppendKey(columns[i], row, bytes);
    if (bytes != key_bytes_) {
      FoldKey();
      key_bytes_ = bytes;
      key_.clear();
      for (size_t i = 0; i < layout_.key_count; ++i) key_.push_back(columns[i].GetValue(row));
    }
    events_.push_back(ReadEvent(columns, row));
  }
}

void EventFolder::FoldKey() {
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
    if (stays == event.is_new) (stays ? kept : forgotten)[event.file].Add(event.row);
  }

  const std::vector<RowVersion> was = VersionsOf(before_, plan_.rules, plan_.payload);
  const std::vector<RowVersion> is = VersionsOf(keep, plan_.rules, plan_.payload);
  for (size_t i = 0, j = 0; i < was.size() || j < is.size();) {
    const int order = i == was.size() ? 1 : j == is.size() ? -1 : was[i].start.Compare(is[j].start);
    const RowVersion* old_row = order <= 0 ? &was[i++] : nullptr;
    Replace(old_row, order >= 0 ? &is[j++] : nullptr);
  }
  events_.clear();
}

void EventFolder::Replace(const RowVersion* before, const RowVersion* after) {
  const bool by_value = layout_.kept.size() > layout_.payload;
  if (before && after &&
      (by_value ? before->values == after->values && before->end == after->end
                : before->event == after->event)) {
    return;
  }
  Effects& out = effects[static_cast<size_t>(before && after ? Kind::kUpdate : Kind::kPlain)];
  if (before) out.removed.Add(plan_.rules.history ? Joined(key_, {before->start}) : key_);
  if (!after) return;
  if (!by_value) return out.added_events[after->event->file].Add(after->event->row);
  out.added_rows.Add(plan_.rules.history ? Joined(after->values, {after->start, after->end})
                                         : after->values);
}

}  // namespace headrace::pipeline
