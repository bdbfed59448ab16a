#include "dataflow/operators/stateful/accumulator.h"

#include <algorithm>

#include "base/error.h"
#include "dataflow/operators/plans.h"
#include "dataflow/operators/stage_logic.h"
#include "formats/cell_numbers.h"
#include "state/cells.h"

namespace headrace::dataflow {
namespace {

constexpr size_t kSegmentHeadBytes = 2 * sizeof(uint32_t);

std::unique_ptr<Accumulator> AccumulatorOf(const kernel::Expr& expr) {
  const auto& aggregate = *expr.As<kernel::Aggregate>();
  // The operator is made, to keep the watermark, but is given no rows.
  if (aggregate.name.starts_with(kRemoteAggregate))
    return NumberAccumulator(*MakeExpr(kernel::Aggregate{"count_star"}, TypeId::kLong, false));
  std::unique_ptr<Accumulator> accumulator = NumberAccumulator(expr);
  if (!accumulator) accumulator = ValueAccumulator(expr);
  if (!accumulator || !aggregate.order.empty())
    throw Unsupported(fmt::format("the aggregate {} on a stream", aggregate.name));
  return accumulator;
}

std::string_view TakeSegment(std::string_view& bytes) {
  std::string_view head = bytes;
  return state::TakeBytes(bytes, kSegmentHeadBytes + state::TakeFixed<uint32_t>(head));
}

}  // namespace

std::string AccumulatorLayout(const kernel::Expr& aggregate) {
  const std::unique_ptr<Accumulator> accumulator = AccumulatorOf(aggregate);
  return fmt::format("{}{}", accumulator->FixedBytes(), accumulator->HasSegment() ? "+" : "");
}

std::string ReshapeGroup(std::string_view group, std::span<const std::string> before,
                         std::span<const std::string> after,
                         std::span<const std::optional<size_t>> sources) {
  std::vector<std::string_view> old_fixed, old_segments;
  for (const std::string& layout : before)
    old_fixed.push_back(state::TakeBytes(group, std::stoul(layout)));
  for (const std::string& layout : before)
    old_segments.push_back(layout.ends_with('+') ? TakeSegment(group) : "");

  std::string fixed, segments, unknown;
  for (size_t i = 0; i < after.size(); ++i) {
    if (const std::optional<size_t>& from = sources[i]) {
      fixed += old_fixed[*from];
      segments += old_segments[*from];
      unknown += *from < group.size() ? group[*from] : '\0';
    } else {
      fixed.append(std::stoul(after[i]), '\0');
      segments.append(after[i].ends_with('+') ? kSegmentHeadBytes : 0, '\0');
      unknown += '\1';
    }
  }
  return fixed + segments + (unknown.find('\1') == std::string::npos ? "" : unknown);
}

Int128 WholeOf(const kernel::ColumnView& column, size_t row) {
  if (column.type().Is(TypeId::kDecimal)) return column.GetDecimal(row);
  return column.type().Is(TypeId::kBoolean) ? column.Get<int8_t>(row)
                                            : formats::WholeAt(column, row);
}

Accumulators::Accumulators(std::span<const kernel::ExprPtr> aggregates, size_t first_column) {
  for (const kernel::ExprPtr& expr : aggregates) {
    const auto& aggregate = *expr->As<kernel::Aggregate>();
    std::unique_ptr<Accumulator> accumulator = AccumulatorOf(*expr);
    accumulator->place = {empty_.size(), 0, segments_};
    empty_.append(accumulator->FixedBytes(), '\0');
    segments_ += accumulator->HasSegment();
    parts_.push_back({std::move(accumulator), first_column + arguments_.size(), expr->args.size(),
                      aggregate.has_filter});
    for (const kernel::ExprPtr& arg : expr->args)
      arguments_.push_back(aggregate.distinct ? AsKey(arg) : arg);
  }
  for (const Part& part : parts_) part.accumulator->place.segments_offset = empty_.size();
  empty_.append(segments_ * kSegmentHeadBytes, '\0');
}

bool Accumulators::DependOnOrder() const {
  return std::ranges::any_of(parts_,
                             [](const Part& part) { return part.accumulator->DependsOnOrder(); });
}

void Accumulators::Add(const kernel::Batch& batch, std::span<const Accumulator::Row> rows) {
  std::vector<kernel::ColumnView> args;
  for (const Part& part : parts_) {
    args.clear();
    for (size_t i = 0; i < part.columns; ++i) args.push_back(batch.View(part.first_column + i));
    filtered_.clear();
    for (const Accumulator::Row& at : part.has_filter ? rows : rows.first(0)) {
      if (!args.back().IsNull(at.row) && args.back().Get<bool>(at.row)) filtered_.push_back(at);
    }
    part.accumulator->Add(args, part.has_filter ? filtered_ : rows);
  }
}

void Accumulators::Merge(std::string& group, std::string_view later) const {
  for (const Part& part : parts_) part.accumulator->Merge(group, later);
  const std::string_view unknown = Unknown(later);
  if (unknown.empty()) return;
  if (Unknown(group).empty()) group.append(parts_.size(), '\0');
  char* own = &group[group.size() - parts_.size()];
  for (const char is_unknown : unknown) *own++ |= is_unknown;
}

std::string_view Accumulators::Unknown(std::string_view group) const {
  if (group.size() == empty_.size()) return {};
  state::TakeBytes(group, empty_.size() - segments_ * kSegmentHeadBytes);
  for (size_t i = 0; i < segments_; ++i) TakeSegment(group);
  return group;
}

void Accumulators::Write(std::string_view group, kernel::ColumnWriter* out, size_t row) const {
  const std::string_view unknown = Unknown(group);
  for (size_t i = 0; i < parts_.size(); ++i) {
    i < unknown.size() && unknown[i] ? out[i].SetNull(row)
                                     : parts_[i].accumulator->Write(group, out[i], row);
  }
}

}  // namespace headrace::dataflow
