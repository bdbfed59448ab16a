#include "dataflow/operators/stateful/aggregation.h"

#include <deque>
#include <unordered_set>

#include "dataflow/operators/plans.h"
#include "dataflow/operators/stateful/partial_aggregation.h"
#include "state/store.h"

namespace headrace::dataflow {
namespace {

using kernel::Batch;
using state::Entry;

/// Its input is the time, the arguments of the aggregates, then the keys.
class Aggregator final : public KeyedOperator, public TakesPartialRows {
 public:
  Aggregator(size_t keys, Accumulators accumulators, OutputMode mode, std::vector<DataType> types)
      : keys_(keys), accumulators_(std::move(accumulators)), mode_(mode), out_(std::move(types)) {}

  bool RemembersRows() const override { return mode_ == OutputMode::kUpdate; }

  SinkPtr BeforeExchange(SinkPtr rows, SinkPtr partial_rows) const override {
    if (accumulators_.DependOnOrder()) return rows;
    return PartialAggregation(accumulators_, keys_, clocks.late_millis, std::move(rows),
                              std::move(partial_rows));
  }

  void Push(size_t input, Batch& batch, state::KeyList& keys, kernel::BatchSink& out) override {
    const kernel::ColumnView times = batch.View(0);
    rows_.clear();
    entries_.clear();
    for (const uint32_t row : InTime(times, batch.rows())) {
      Entry& entry = store->FindOrAdd(keys, row);
      if (entry.value.empty()) Begin(entry, DueAt(times, row));
      rows_.push_back({row, &entry.value});
      entries_.push_back(&entry);
    }
    input == kInput ? Merge(batch.View(1)) : accumulators_.Add(batch, rows_);
    for (Entry* entry : entries_) store->Changed(*entry, entry->due());
    if (mode_ != OutputMode::kUpdate) return;
    for (const Entry* entry : entries_) NoteChange(entry->key());
    if (clocks.real_time) EmitChanged(out);
  }

  void Advance(kernel::BatchSink& out) override {
    // Without keys it has its one row even before any input.
    if (keys_ == 0 && !clocks.real_time && store->Owns("")) {
      if (Entry& entry = store->FindOrAdd(""); entry.value.empty()) Begin(entry, state::kNever);
      if (mode_ == OutputMode::kUpdate) NoteChange("");
    }
    EmitChanged(out);
    if (mode_ == OutputMode::kComplete)
      store->ForEach([&](const state::Record& group) { Emit(group.key, *group.value, out); });
    while (Entry* entry = store->FirstDue(clocks.watermark_millis)) {
      if (mode_ == OutputMode::kAppend) Emit(entry->key(), entry->value, out);
      Evict(*entry);
    }
    out_.Flush(out);
  }

 private:
  void Begin(Entry& group, int64_t due) {
    group.value = accumulators_.empty();
    store->Changed(group, due);
  }

  void Merge(const kernel::ColumnView& partial_groups) {
    for (const auto [row, group] : rows_)
      accumulators_.Merge(*group, partial_groups.Get<std::string_view>(row));
  }

  void NoteChange(std::string_view key) {
    if (!is_changed_.contains(key)) is_changed_.insert(changed_.emplace_back(key));
  }

  void EmitChanged(kernel::BatchSink& out) {
    for (const std::string& key : changed_) {
      Emit(key, store->Find(key)->value, out);
      if (out_.empty()) store->Trim();
      is_changed_.erase(key);
    }
    changed_.clear();
    out_.Flush(out);
  }

  void Emit(std::string_view key, std::string_view group, kernel::BatchSink& out) {
    const size_t row = out_.AddRow();
    out_.Take(key, 0, keys_);
    if (!accumulators_.empty().empty()) accumulators_.Write(group, &out_.column(keys_), row);
    if (out_.full()) out_.Flush(out);
  }

  size_t keys_;
  Accumulators accumulators_;
  OutputMode mode_;
  state::RowBuilder out_;
  std::vector<Accumulator::Row> rows_;
  std::vector<Entry*> entries_;
  std::deque<std::string> changed_;
  std::unordered_set<std::string_view> is_changed_;
};

}  // namespace

OperatorPlan Aggregation(const kernel::Group& group, const kernel::ExprPtr& time, OutputMode mode,
                         std::vector<kernel::Column> output) {
  const bool expires = time && mode != OutputMode::kComplete;
  const Accumulators accumulators(group.aggregates, /*first_column=*/1);
  std::vector<kernel::ExprPtr> input = {expires ? time
                                                : kernel::MakeLiteral({}, TypeId::kTimestamp)};
  std::ranges::copy(accumulators.arguments(), std::back_inserter(input));
  std::ranges::transform(group.keys, std::back_inserter(input), AsKey);
  const auto make = [=, keys = group.keys.size(), types = ColumnTypes(output)] {
    return std::make_unique<Aggregator>(keys, accumulators, mode, types);
  };
  return {"stateStoreSave", make, {group.keys.size()}, {std::move(input)}, std::move(output)};
}

}  // namespace headrace::dataflow
