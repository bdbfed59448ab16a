#include "dataflow/operators/joins/stream_join.h"

#include <algorithm>
#include <numeric>

#include "dataflow/operators/joins/pairing.h"
#include "state/store.h"

namespace headrace::dataflow {
namespace {

using kernel::Batch;
using state::Entry;
using Kind = kernel::Join::Kind;

// An entry holds the rows of one side and key; the side is the key's tag. Each is its due time,
// whether it has matched, and its sized bytes.
struct Stored {
  static Stored Take(std::string_view& bytes) {
    return {state::TakeFixed<int64_t>(bytes), state::TakeFixed<bool>(bytes),
            state::TakeSized(bytes)};
  }
  void Append(std::string& bytes) const {
    state::AppendFixed(due, bytes);
    state::AppendFixed(matched, bytes);
    state::AppendSized(row, bytes);
  }
  /// The flag of the row whose bytes these are, within `entry`.
  static char& FlagOf(std::string_view row, Entry& entry) {
    return entry.value[row.data() - entry.value.data() - sizeof(uint32_t) - 1];
  }

  int64_t due;
  bool matched;
  std::string_view row;
};

/// What follows a side's columns in its input; the keys come last.
enum Extra : size_t { kPasses, kCanMatch, kEventTime, kEvictionTime };

class Joiner final : public KeyedOperator {
 public:
  Joiner(Kind kind, const std::vector<kernel::ExprPtr>& conditions,
         const std::array<JoinSide, 2>& sides, const std::vector<kernel::Column>& output)
      : kind_(kind) {
    for (size_t i = 0; i < 2; ++i) {
      sides_.push_back({{sides[i].columns, sides[1 - i].columns, conditions, output},
                        sides[i].eviction_offset_millis,
                        state::RowBuilder(ColumnTypes(sides[i].columns))});
    }
  }

  int64_t WatermarkAfter(int64_t millis) const override {
    return millis + std::min({int64_t{0}, sides_[0].offset_millis, sides_[1].offset_millis});
  }

  void Push(size_t side, Batch& batch, state::KeyList& keys, kernel::BatchSink& out) override {
    const size_t width = sides_[side].layout.probing.size();
    const kernel::ColumnView passes = batch.View(width + kPasses);
    const kernel::ColumnView event_times = batch.View(width + kEventTime);
    std::vector<uint32_t> rows, failing;
    for (const uint32_t row : InTime(event_times, batch.rows())) {
      (!passes.IsNull(row) && passes.Get<bool>(row) ? rows : failing).push_back(row);
    }
    if (KeepsUnmatched(kind_, side)) PairingOf(side).EmitAlone(batch, failing, out);
    Keep(side, batch, keys, rows, Probe(side, batch, keys, rows, out));
  }

  void Advance(kernel::BatchSink& out) override {
    while (Entry* entry = store->FirstDue(clocks.watermark_millis)) {
      const size_t side = entry->key()[0] == 1;
      std::string kept;
      int64_t due = state::kNever;
      for (std::string_view left = entry->value; !left.empty();) {
        const Stored stored = Stored::Take(left);
        if (stored.due > clocks.watermark_millis) {
          stored.Append(kept);
          due = std::min(due, stored.due);
          continue;
        }
        ++counts.removed;
        if (!stored.matched && KeepsUnmatched(kind_, side)) EmitUnmatched(side, stored.row, out);
      }
      entry->value = std::move(kept);
      entry->value.empty() ? store->Erase(*entry) : store->Changed(*entry, due);
      store->Trim();
    }
    for (size_t side = 0; side < 2; ++side) FlushUnmatched(side, out);
  }

  std::string Reshaped(const state::Record& entry, const Reshape& change) const override {
    std::string rows;
    for (std::string_view left = *entry.value; !left.empty();) {
      const Stored stored = Stored::Take(left);
      const std::string row = change(entry.key[0] == 1, stored.row);
      Stored{stored.due, stored.matched, row}.Append(rows);
    }
    return rows;
  }

 private:
  struct Side {
    Pairing::Layout layout;
    int64_t offset_millis;
    state::RowBuilder unmatched;
    std::optional<Pairing> pairing;
    int64_t bound_at_micros = 0;
  };

  Pairing& PairingOf(size_t index) {
    Side& side = sides_[index];
    if (!side.pairing || side.bound_at_micros != clocks.query_time_micros)
      side.pairing.emplace(side.layout, side.bound_at_micros = clocks.query_time_micros);
    return *side.pairing;
  }

  /// Emits the matches of `rows`, and says of each row of the batch whether it had one.
  std::vector<bool> Probe(size_t side, const Batch& batch, state::KeyList& keys,
                          std::span<const uint32_t> rows, kernel::BatchSink& out) {
    const kernel::ColumnView can_match = batch.View(sides_[side].layout.probing.size() + kCanMatch);
    keys.SetTags(static_cast<char>(1 - side));
    const bool is_semi = kind_ == Kind::kSemi;
    const bool flags_other = KeepsUnmatched(kind_, 1 - side) || (is_semi && side == 1);
    std::vector<bool> matched(batch.rows());
    std::vector<Entry*> entries;
    const Pairing::Judge judge = [&](const Pairing::Pair& pair) {
      bool is_first = !matched[pair.row];
      matched[pair.row] = true;
      if (flags_other) {
        Entry& entry = *entries[pair.tag];
        is_first = !std::exchange(Stored::FlagOf(pair.stored, entry), true);
        if (is_first) store->Changed(entry, entry.due());
      }
      return is_first || !is_semi;
    };
    Pairing& pairing = PairingOf(side);
    for (const uint32_t row : rows) {
      Entry* entry = can_match.Get<bool>(row) ? store->Find(keys, row) : nullptr;
      if (!entry) continue;
      entries.push_back(entry);
      for (std::string_view left = entry->value; !left.empty();)
        pairing.Add(batch, {row, Stored::Take(left).row, entries.size() - 1}, judge, out);
    }
    pairing.Flush(batch, judge, out);
    return matched;
  }

  void Keep(size_t side, const Batch& batch, state::KeyList& keys, std::span<const uint32_t> rows,
            const std::vector<bool>& matched) {
    const size_t width = sides_[side].layout.probing.size();
    const kernel::ColumnView can_match = batch.View(width + kCanMatch);
    const kernel::ColumnView times = batch.View(width + kEvictionTime);
    keys.SetTags(static_cast<char>(side));
    state::RowEncoder columns(batch, 0, width);
    for (const uint32_t row : rows) {
      if (kind_ == Kind::kSemi && side == 0 && matched[row]) continue;
      if (!can_match.Get<bool>(row) && !KeepsUnmatched(kind_, side)) continue;
      const int64_t due =
          times.IsNull(row) ? state::kNever : DueAt(times, row) - sides_[side].offset_millis;
      Entry& entry = store->FindOrAdd(keys, row);
      Stored{due, matched[row], columns.Of(row)}.Append(entry.value);
      store->Changed(entry, std::min(due, entry.due()));
    }
  }

  void EmitUnmatched(size_t side, std::string_view row, kernel::BatchSink& out) {
    state::RowBuilder& unmatched = sides_[side].unmatched;
    unmatched.AddRow();
    unmatched.Take(row, 0, sides_[side].layout.probing.size());
    if (unmatched.full()) FlushUnmatched(side, out);
  }

  void FlushUnmatched(size_t side, kernel::BatchSink& out) {
    if (sides_[side].unmatched.empty()) return;
    const Batch& batch = sides_[side].unmatched.Finish();
    std::vector<uint32_t> all(batch.rows());
    std::iota(all.begin(), all.end(), 0);
    PairingOf(side).EmitAlone(batch, all, out);
  }

  Kind kind_;
  std::vector<Side> sides_;
};

}  // namespace

OperatorPlan StreamJoin(Kind kind, const JoinTerms& terms, const std::array<JoinSide, 2>& sides,
                        std::vector<kernel::Column> output) {
  const auto make = [=, conditions = terms.rest] {
    return std::make_unique<Joiner>(kind, conditions, sides, output);
  };
  OperatorPlan plan{"symmetricHashJoin", make, {terms.keys[0].size(), /*is_tagged=*/true}};
  plan.output = std::move(output);
  for (size_t i = 0; i < 2; ++i) {
    std::vector<kernel::ExprPtr>& input = plan.inputs.emplace_back(RefsOf(sides[i].columns));
    input.push_back(Conjunction(terms.one_sided[i]));
    input.push_back(Conjunction(terms.key_tests[i]));
    for (const kernel::ExprPtr& time : {sides[i].event_time, sides[i].eviction_time})
      input.push_back(time ? time : kernel::MakeLiteral({}, TypeId::kTimestamp));
    std::ranges::transform(terms.keys[i], std::back_inserter(input), AsKey);
  }
  return plan;
}

}  // namespace headrace::dataflow
