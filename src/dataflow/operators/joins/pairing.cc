#include "dataflow/operators/joins/pairing.h"

#include <algorithm>

#include "dataflow/operators/plans.h"

namespace headrace::dataflow {
namespace {

std::vector<kernel::Column> BothSides(const Pairing::Layout& layout) {
  std::vector<kernel::Column> columns = layout.probing;
  columns.insert(columns.end(), layout.stored.begin(), layout.stored.end());
  return columns;
}

}  // namespace

Pairing::Pairing(const Layout& layout, int64_t time_micros)
    : probing_(layout.probing.size()),
      stored_(ColumnTypes(layout.stored)),
      both_(ColumnTypes(BothSides(layout))),
      out_(ColumnTypes(layout.output)) {
  const std::vector<kernel::Column> both = BothSides(layout);
  for (const kernel::Column& column : layout.output)
    sources_.push_back(std::ranges::find(both, column.id, &kernel::Column::id) - both.begin());
  if (layout.conditions.empty()) return;
  const kernel::ExprPtr condition = Conjunction(layout.conditions);
  condition_.emplace(kernel::BoundExprs(both, {&condition, 1}, time_micros));
}

void Pairing::Add(const kernel::Batch& batch, const Pair& pair, const Judge& judge,
                  kernel::BatchSink& out) {
  pairs_.push_back(pair);
  if (pairs_.size() == kernel::kBatchRowsMax) Flush(batch, judge, out);
}

void Pairing::Flush(const kernel::Batch& batch, const Judge& judge, kernel::BatchSink& out) {
  if (pairs_.empty()) return;
  rows_.clear();
  for (const Pair& pair : pairs_) {
    std::string_view bytes = pair.stored;
    stored_.AddRow();
    stored_.Take(bytes, 0, both_.columns() - probing_);
    rows_.push_back(pair.row);
  }
  const kernel::Batch& stored = stored_.Finish();
  both_.Reset();
  for (size_t i = 0; i < probing_; ++i) both_.Share(i, batch, i, rows_);
  for (size_t i = 0; i < stored.columns(); ++i) both_.Share(probing_ + i, stored, i);
  both_.SetRows(pairs_.size());

  rows_.clear();
  const auto consider = [&](uint32_t pair) {
    if (judge(pairs_[pair])) rows_.push_back(pair);
  };
  if (condition_) std::ranges::for_each(condition_->Select(both_), consider);
  for (uint32_t pair = 0; !condition_ && pair < pairs_.size(); ++pair) consider(pair);
  pairs_.clear();
  if (rows_.empty()) return;
  out_.Reset();
  for (size_t i = 0; i < sources_.size(); ++i) out_.Share(i, both_, sources_[i], rows_);
  out_.SetRows(rows_.size());
  out.Push(out_);
}

void Pairing::EmitAlone(const kernel::Batch& batch, std::span<const uint32_t> rows,
                        kernel::BatchSink& out) {
  if (rows.empty()) return;
  out_.Reset();
  for (size_t i = 0; i < sources_.size(); ++i) {
    sources_[i] < probing_ ? out_.Share(i, batch, sources_[i], rows) : out_.SetConstant(i, {});
  }
  out_.SetRows(rows.size());
  out.Push(out_);
}

}  // namespace headrace::dataflow
