#include "dataflow/operators/joins/lookup_join.h"

#include <algorithm>
#include <unordered_map>

#include "dataflow/operators/joins/pairing.h"
#include "dataflow/operators/joins/terms.h"
#include "kernel/fingerprint.h"

namespace headrace::dataflow {
namespace {

using kernel::Batch;
using kernel::ExprPtr;
using Kind = kernel::Join::Kind;

/// The same only if the rows of `rel` are; empty if that cannot be told.
std::string VersionOf(const kernel::Rel& rel, const kernel::RunContext& context) {
  bool known = IsRepeatable(rel);
  std::string all = kernel::Fingerprint(rel);
  ForEachRel(rel, [&](const kernel::Rel& part) {
    const auto* scan = part.As<kernel::Scan>();
    if (!scan) return;
    const std::string version = context.tables.at(scan->source.get())->Version();
    known &= !version.empty();
    all += "\n" + version;
  });
  return known ? all : "";
}

std::vector<ExprPtr> Concatenated(std::vector<ExprPtr> first, std::span<const ExprPtr> second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

struct LookupJoins::Rows {
  std::string version;
  /// Each value is the sized rows of its key.
  std::unordered_map<std::string, std::string> by_key;
};

/// Its input is the stream's columns, whether the row can match, then the keys.
class LookupJoins::Lookup final : public kernel::BatchSink {
 public:
  Lookup(Kind kind, const Pairing::Layout& layout, std::shared_ptr<const Rows> rows,
         int64_t time_micros, SinkPtr next)
      : kind_(kind),
        width_(layout.probing.size()),
        pairing_(layout, time_micros),
        rows_(std::move(rows)),
        next_(std::move(next)) {}

  void Push(Batch& batch) override {
    const kernel::ColumnView can_match = batch.View(width_);
    const state::RowEncoder keys(batch, width_ + 1, batch.columns() - width_ - 1);
    std::vector<bool> matched(batch.rows());
    const bool only_tests = kind_ == Kind::kSemi || kind_ == Kind::kAnti;
    const Pairing::Judge judge = [&](const Pairing::Pair& pair) {
      matched[pair.row] = true;
      return !only_tests;
    };
    std::string key;
    for (uint32_t row = 0; row < batch.rows(); ++row) {
      if (can_match.IsNull(row) || !can_match.Get<bool>(row)) continue;
      key.clear();
      keys.Append(row, key);
      const auto found = rows_->by_key.find(key);
      if (found == rows_->by_key.end()) continue;
      for (std::string_view left = found->second; !left.empty();)
        pairing_.Add(batch, {row, state::TakeSized(left), 0}, judge, *next_);
    }
    pairing_.Flush(batch, judge, *next_);
    if (kind_ == Kind::kInner) return;
    std::vector<uint32_t> alone;
    for (uint32_t row = 0; row < batch.rows(); ++row) {
      if (matched[row] == (kind_ == Kind::kSemi)) alone.push_back(row);
    }
    pairing_.EmitAlone(batch, alone, *next_);
  }

  void Finish() override { next_->Finish(); }

 private:
  Kind kind_;
  size_t width_;
  Pairing pairing_;
  std::shared_ptr<const Rows> rows_;
  SinkPtr next_;
};

bool LookupJoins::Takes(const kernel::Rel& join) {
  const size_t stream = join.inputs[1]->is_stream;
  ColumnIds used;
  ForEachRel(*join.inputs[1], [&](const kernel::Rel& part) {
    for (const ExprPtr& expr : ExprsOf(part)) AddRefs(*expr, used);
  });
  return join.inputs[stream]->is_stream && !join.inputs[1 - stream]->is_stream &&
         Among(join.inputs[0]->output, used).empty();
}

LookupJoins::Bound LookupJoins::Bind(const kernel::Rel& join, const ColumnIds& needed,
                                     const kernel::RunContext& context) {
  const auto& [kind, condition] = *join.As<kernel::Join>();
  const size_t stream = join.inputs[1]->is_stream, other = 1 - stream;
  const JoinTerms terms(condition, IdsOf(join.inputs[0]->output), IdsOf(join.inputs[1]->output));
  ColumnIds paired = needed, used = needed;
  for (const ExprPtr& term : terms.rest) AddRefs(*term, paired);
  if (condition) AddRefs(*condition, used);
  const Pairing::Layout layout{Among(join.inputs[stream]->output, paired),
                               Among(join.inputs[other]->output, paired), terms.rest,
                               Among(join.output, needed)};
  const auto exprs_of = [&](size_t side, const std::vector<kernel::Column>& columns) {
    std::vector<ExprPtr> exprs = RefsOf(columns);
    exprs.push_back(Conjunction(Concatenated(terms.one_sided[side], terms.key_tests[side])));
    std::ranges::transform(terms.keys[side], std::back_inserter(exprs), AsKey);
    return exprs;
  };
  const auto rows = Read(join, MakeProject(join.inputs[other], exprs_of(other, layout.stored)),
                         layout.stored.size(), context);
  const int64_t time = context.query_time_micros;
  Bound bound{Among(join.inputs[stream]->output, used), layout.output};
  bound.steps = {ProjectStep(bound.input, exprs_of(stream, layout.probing), time),
                 [kind, layout, rows, time](SinkPtr next) {
                   return std::make_unique<Lookup>(kind, layout, rows, time, std::move(next));
                 }};
  return bound;
}

std::shared_ptr<const LookupJoins::Rows> LookupJoins::Read(const kernel::Rel& join,
                                                           const kernel::RelPtr& table,
                                                           size_t columns,
                                                           const kernel::RunContext& context) {
  auto rows = std::make_shared<Rows>(Rows{VersionOf(*table, context)});
  std::shared_ptr<const Rows>& last = read_[&join];
  if (last && !rows->version.empty() && last->version == rows->version) return last;
  last = nullptr;
  RunOrdered(engine_, table, context, [&](Batch& batch) {
    const kernel::ColumnView can_match = batch.View(columns);
    state::RowEncoder values(batch, 0, columns);
    state::RowEncoder keys(batch, columns + 1, batch.columns() - columns - 1);
    for (size_t row = 0; row < batch.rows(); ++row) {
      if (!can_match.IsNull(row) && can_match.Get<bool>(row))
        state::AppendSized(values.Of(row), rows->by_key[std::string(keys.Of(row))]);
    }
  });
  return last = rows;
}

}  // namespace headrace::dataflow
