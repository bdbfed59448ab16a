#include "dataflow/operators/stateful/partial_aggregation.h"

#include "dataflow/operators/stateful/keyed_operator.h"
#include "state/entry_table.h"
#include "state/key_hash.h"

namespace headrace::dataflow {
namespace {

class PartialAggregator final : public kernel::BatchSink {
 public:
  PartialAggregator(Accumulators accumulators, size_t keys, int64_t late_millis, SinkPtr rows,
                    SinkPtr partial_rows)
      : accumulators_(std::move(accumulators)),
        keys_(keys),
        late_millis_(late_millis),
        rows_(std::move(rows)),
        partial_rows_(std::move(partial_rows)) {}

  void Push(kernel::Batch& batch) override {
    if (is_full_) return rows_->Push(batch);
    const size_t first_key = batch.columns() - keys_;
    if (groups_.empty()) {
      types_ = TakesPartialRows::Types();
      std::ranges::copy(std::span(batch.types()).last(keys_), std::back_inserter(types_));
    }
    const state::RowEncoder keys(batch, first_key, keys_);
    const kernel::ColumnView times = batch.View(0);
    taken_.clear();
    std::vector<uint32_t> passing;
    for (uint32_t row = 0, count = batch.rows(); row < count; ++row) {
      const bool passes = is_full_ || DueAt(times, row) <= late_millis_;
      state::Entry* group = passes ? nullptr : FindOrAdd(keys.Of(row), times, row);
      group ? taken_.push_back({row, &group->value}) : passing.push_back(row);
    }
    accumulators_.Add(batch, taken_);
    if (passing.empty()) return;
    batch.Select(passing);
    rows_->Push(batch);
  }

  void Finish() override {
    state::RowBuilder out(types_);
    for (const auto& [entry, time] : groups_) {
      const size_t row = out.AddRow();
      time ? out.column(0).Set(row, *time) : out.column(0).SetNull(row);
      out.column(1).SetString(row, entry->value);
      std::string_view key = entry->key();
      out.Take(key, 2, keys_);
    }
    out.Flush(*partial_rows_);
    partial_rows_->Finish();
    rows_->Finish();
  }

 private:
  struct Group {
    const state::Entry* entry;
    std::optional<int64_t> time;
  };

  /// Null if there is no room for another key.
  state::Entry* FindOrAdd(std::string_view key, const kernel::ColumnView& times, size_t row) {
    const size_t hash = state::KeyHash(key);
    if (state::Entry* found = table_.Find(key, hash)) return found;
    is_full_ = groups_.size() == kernel::kBatchRowsMax;
    if (is_full_) return nullptr;
    state::Entry& entry = table_.Add(key, hash);
    entry.value = accumulators_.empty();
    Group& group = groups_.emplace_back(&entry);
    if (!times.IsNull(row)) group.time = times.Get<int64_t>(row);
    return &entry;
  }

  Accumulators accumulators_;
  size_t keys_;
  int64_t late_millis_;
  SinkPtr rows_;
  SinkPtr partial_rows_;
  std::vector<DataType> types_;
  state::EntryTable table_;
  std::vector<Group> groups_;
  std::vector<Accumulator::Row> taken_;
  bool is_full_ = false;
};

}  // namespace

SinkPtr PartialAggregation(Accumulators accumulators, size_t keys, int64_t late_millis,
                           SinkPtr rows, SinkPtr partial_rows) {
  return std::make_unique<PartialAggregator>(std::move(accumulators), keys, late_millis,
                                             std::move(rows), std::move(partial_rows));
}

}  // namespace headrace::dataflow
