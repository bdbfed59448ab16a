#include "dataflow/operators/stateful/process.h"

#include <unordered_map>

#include "dataflow/operators/plans.h"
#include "state/store.h"

namespace headrace::dataflow {
namespace {

using kernel::Batch;
using state::Entry;

/// Its input is the row, the time and the key.
class Processor final : public KeyedOperator {
 public:
  Processor(KeyedProcess process, const DataType& key, const DataType& row, const DataType& output)
      : process_(std::move(process)),
        calls_({key, DataType::Array(row), TypeId::kBinary, TypeId::kLong, TypeId::kLong}),
        results_({DataType::Struct(
            {{"rows", output}, {"state", TypeId::kBinary}, {"timer", TypeId::kLong}})}),
        out_({output}) {}

  bool HasTimers() const override { return process_.clock == KeyedProcess::Clock::kProcessingTime; }

  bool RemembersRows() const override { return true; }

  void Push(size_t, Batch& batch, state::KeyList& keys, kernel::BatchSink& out) override {
    const state::RowEncoder rows(batch, 0, 1);
    for (const uint32_t row : InTime(batch.View(1), batch.rows())) {
      const std::string key(keys.key(row));
      if (clocks.real_time && positions_.contains(key)) CallWaiting(out);
      const auto [at, is_new] = positions_.try_emplace(key, waiting_.size());
      if (is_new) waiting_.push_back({key});
      rows.Append(row, waiting_[at->second].rows);
      ++waiting_[at->second].count;
    }
    if (clocks.real_time) CallWaiting(out);
  }

  void Advance(kernel::BatchSink& out) override {
    CallWaiting(out);
    if (process_.clock == KeyedProcess::Clock::kNone) return;
    // All are taken first: a timer that a call sets in the past waits for the next epoch.
    const int64_t time = HasTimers() ? clocks.now_micros / 1000 : clocks.watermark_millis;
    while (Entry* entry = store->FirstDue(time)) {
      waiting_.push_back({std::string(entry->key())});
      store->Changed(*entry, state::kNever);
      store->Trim();
    }
    CallWaiting(out);
  }

 private:
  /// With no rows, it stands for a timer.
  struct Waiting {
    std::string key;
    std::string rows;
    size_t count = 0;
  };

  void CallWaiting(kernel::BatchSink& out) {
    constexpr size_t kCallBytes = 8 << 20;
    size_t first = 0, bytes = 0;
    for (size_t i = 0; i < waiting_.size(); ++i) {
      bytes += AddCall(waiting_[i]);
      if (!calls_.full() && bytes < kCallBytes && i + 1 < waiting_.size()) continue;
      Call(std::span(waiting_).subspan(first, i + 1 - first), out);
      first = i + 1;
      bytes = 0;
    }
    for (const Waiting& done : std::exchange(waiting_, {})) positions_.erase(done.key);
  }

  size_t AddCall(const Waiting& call) {
    const size_t row = calls_.AddRow();
    std::string_view key = call.key, rows = call.rows;
    calls_.Take(key, 0, 1);
    kernel::ColumnWriter& list = calls_.column(1);
    size_t element = list.AddElements(call.count);
    list.Set(row, kernel::ListEntry{element, call.count});
    if (call.count == 0) list.SetNull(row);
    for (size_t i = 0; i < call.count; ++i) state::TakeCell(rows, list.child(0), element++);
    const Entry* entry = store->Find(call.key);
    const std::string_view stored = entry ? entry->value : std::string_view();
    stored.empty() ? calls_.column(2).SetNull(row) : calls_.column(2).SetString(row, stored);
    calls_.column(3).Set(row, clocks.watermark_millis);
    calls_.column(4).Set(row, clocks.now_micros / 1000);
    return call.rows.size() + stored.size();
  }

  void Call(std::span<const Waiting> calls, kernel::BatchSink& out) {
    const Batch& batch = calls_.Finish();
    std::vector<kernel::ColumnView> args;
    for (size_t i = 0; i < batch.columns(); ++i) args.push_back(batch.View(i));
    results_.Reset();
    kernel::ColumnWriter writer = results_.Writer(0);
    process_.step(args, calls.size(), writer);
    results_.SetRows(calls.size());
    const kernel::ColumnView result = results_.View(0);
    const kernel::ColumnView &states = result.child(1), &timers = result.child(2);
    for (size_t row = 0; row < calls.size(); ++row) {
      const size_t at = out_.AddRow();
      out_.column(0).Copy(at, result.child(0), row);
      Entry& entry = store->FindOrAdd(calls[row].key);
      if (states.IsNull(row) && timers.IsNull(row)) {
        counts.removed += !args[2].IsNull(row);
        store->Erase(entry);
        continue;
      }
      entry.value = states.IsNull(row) ? "" : states.Get<std::string_view>(row);
      store->Changed(entry, timers.IsNull(row) ? state::kNever : timers.Get<int64_t>(row));
    }
    out_.Flush(out);
    store->Trim();
  }

  KeyedProcess process_;
  state::RowBuilder calls_;
  Batch results_;
  state::RowBuilder out_;
  std::vector<Waiting> waiting_;
  std::unordered_map<std::string, size_t> positions_;
};

}  // namespace

OperatorPlan Processing(const kernel::Expr& call, const kernel::ExprPtr& time,
                        const kernel::Column& output) {
  const KeyedProcess& process = *ProcessOf(call);
  const kernel::ExprPtr &key = call.args[0], &row = call.args[1];
  const auto make = [=] {
    return std::make_unique<Processor>(process, key->type, row->type, output.type);
  };
  return {process.name,
          make,
          {1},
          {{row, time ? time : kernel::MakeLiteral({}, TypeId::kTimestamp), AsKey(key)}},
          {output}};
}

}  // namespace headrace::dataflow
