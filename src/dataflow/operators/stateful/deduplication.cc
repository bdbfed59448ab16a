#include "dataflow/operators/stateful/deduplication.h"

#include <numeric>

#include "dataflow/operators/plans.h"
#include "state/store.h"

namespace headrace::dataflow {
namespace {

using kernel::Batch;

/// Its input is the columns to pass on, the time, then the keys.
class Deduplicator final : public KeyedOperator {
 public:
  Deduplicator(std::vector<DataType> types, std::optional<int64_t> memory_micros)
      : memory_micros_(memory_micros), out_(std::move(types)) {}

  void Push(size_t, Batch& batch, state::KeyList& keys, kernel::BatchSink& out) override {
    const size_t width = out_.columns();
    const kernel::ColumnView times = batch.View(width);
    kept_.clear();
    for (const uint32_t row : InTime(times, batch.rows())) {
      state::Entry& entry = store->FindOrAdd(keys, row);
      if (!entry.is_new()) continue;
      int64_t end = 0;
      const bool expires = memory_micros_ && !times.IsNull(row) &&
                           !__builtin_add_overflow(times.Get<int64_t>(row), *memory_micros_, &end);
      store->Changed(entry, expires ? DueAt(end) : state::kNever);
      kept_.push_back(row);
    }
    if (kept_.empty()) return;
    counts.updated += std::ssize(kept_);
    out_.Reset();
    for (size_t i = 0; i < width; ++i) out_.Share(i, batch, i, kept_);
    out_.SetRows(kept_.size());
    out.Push(out_);
  }

  void Advance(kernel::BatchSink&) override {
    while (state::Entry* entry = store->FirstDue(clocks.watermark_millis)) Evict(*entry);
  }

 private:
  std::optional<int64_t> memory_micros_;
  Batch out_;
  std::vector<uint32_t> kept_;
};

class Limiter final : public KeyedOperator {
 public:
  explicit Limiter(int64_t count) : count_(count) {}

  void Push(size_t, Batch& batch, state::KeyList&, kernel::BatchSink& out) override {
    state::Entry& entry = store->FindOrAdd("");
    entry.value.resize(sizeof(int64_t));
    const auto passed = state::LoadFixed<int64_t>(entry.value.data());
    std::vector<uint32_t> rows(std::clamp<int64_t>(count_ - passed, 0, batch.rows()));
    state::StoreFixed<int64_t>(passed + std::ssize(rows), entry.value.data());
    store->Changed(entry, state::kNever);
    if (rows.empty()) return;
    ++counts.updated;
    std::iota(rows.begin(), rows.end(), 0);
    batch.Select(rows);
    out.Push(batch);
  }

  void Advance(kernel::BatchSink&) override {}

 private:
  int64_t count_;
};

}  // namespace

OperatorPlan Deduplication(const std::vector<kernel::ExprPtr>& keys, const kernel::ExprPtr& time,
                           std::optional<int64_t> memory_micros,
                           std::vector<kernel::Column> columns) {
  std::vector<kernel::ExprPtr> input = RefsOf(columns);
  input.push_back(time ? time : kernel::MakeLiteral({}, TypeId::kTimestamp));
  std::ranges::transform(keys, std::back_inserter(input), AsKey);
  const auto make = [=, types = ColumnTypes(columns)] {
    return std::make_unique<Deduplicator>(types, memory_micros);
  };
  return {"dedupe", make, {keys.size()}, {std::move(input)}, std::move(columns)};
}

OperatorPlan StreamLimit(int64_t count, std::vector<kernel::Column> columns) {
  const auto make = [=] { return std::make_unique<Limiter>(count); };
  return {"globalLimit", make, {}, {RefsOf(columns)}, std::move(columns)};
}

}  // namespace headrace::dataflow
