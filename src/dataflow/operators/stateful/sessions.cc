#include <algorithm>
#include <unordered_map>

#include "dataflow/operators/plans.h"
#include "dataflow/operators/stateful/accumulator.h"
#include "dataflow/operators/stateful/aggregation.h"
#include "state/store.h"

namespace headrace::dataflow {
namespace {

using kernel::Batch;
using state::Entry;

struct Session {
  int64_t end = 0;
  std::string group;
};
/// Of one key, by start. No two touch.
using Sessions = std::map<int64_t, Session>;

Sessions Decode(std::string_view bytes) {
  Sessions sessions;
  while (!bytes.empty()) {
    Session& session = sessions[state::TakeFixed<int64_t>(bytes)];
    session.end = state::TakeFixed<int64_t>(bytes);
    session.group = state::TakeSized(bytes);
  }
  return sessions;
}

void Encode(const Sessions& sessions, std::string& bytes) {
  bytes.clear();
  for (const auto& [start, session] : sessions) {
    state::AppendFixed(start, bytes);
    state::AppendFixed(session.end, bytes);
    state::AppendSized(session.group, bytes);
  }
}

/// Its input is the session, the arguments of the aggregates, then the other keys.
class SessionAggregator final : public KeyedOperator {
 public:
  SessionAggregator(size_t keys, size_t session_key, Accumulators accumulators, bool complete,
                    bool drops_late, std::vector<DataType> types)
      : keys_(keys),
        session_key_(session_key),
        accumulators_(std::move(accumulators)),
        complete_(complete),
        drops_late_(drops_late),
        out_(std::move(types)) {}

  void Push(size_t, Batch& batch, state::KeyList& keys, kernel::BatchSink&) override {
    const kernel::ColumnView spans = batch.View(0);
    const auto bound = [&](size_t field, size_t row) {
      return spans.child(field).Get<int64_t>(row);
    };
    std::unordered_map<Entry*, Sessions> touched;
    std::vector<Entry*> entries;
    std::vector<std::pair<uint32_t, Sessions*>> taken;
    for (uint32_t row = 0; row < batch.rows(); ++row) {
      if (drops_late_ && IsLate(DueAt(bound(1, row)))) continue;
      const auto [at, is_first] = touched.try_emplace(&store->FindOrAdd(keys, row));
      if (is_first) at->second = Decode(entries.emplace_back(at->first)->value);
      Cover(at->second, bound(0, row), bound(1, row));
      taken.emplace_back(row, &at->second);
    }
    std::vector<Accumulator::Row> rows;
    for (const auto& [row, sessions] : taken)
      rows.push_back({row, &std::prev(sessions->upper_bound(bound(0, row)))->second.group});
    accumulators_.Add(batch, rows);
    for (Entry* entry : entries) Keep(*entry, touched[entry]);
  }

  void Advance(kernel::BatchSink& out) override {
    if (complete_) {
      store->ForEach([&](const state::Record& record) {
        for (const auto& [start, session] : Decode(*record.value))
          Emit(record.key, start, session, out);
      });
    }
    while (Entry* entry = store->FirstDue(clocks.watermark_millis)) {
      Sessions sessions = Decode(entry->value);
      counts.removed += std::erase_if(sessions, [&](const auto& each) {
        const bool is_over = DueAt(each.second.end) <= clocks.watermark_millis;
        if (is_over) Emit(entry->key(), each.first, each.second, out);
        return is_over;
      });
      Keep(*entry, sessions);
      store->Trim();
    }
    out_.Flush(out);
  }

  std::string Reshaped(const state::Record& entry, const Reshape& change) const override {
    Sessions sessions = Decode(*entry.value);
    for (auto& [start, session] : sessions) session.group = change(0, session.group);
    std::string bytes;
    Encode(sessions, bytes);
    return bytes;
  }

 private:
  /// Makes one session of the span and those that it touches.
  void Cover(Sessions& sessions, int64_t start, int64_t end) const {
    auto at = sessions.upper_bound(start);
    if (at == sessions.begin() || (--at)->second.end < start)
      at = sessions.emplace(start, Session{end, accumulators_.empty()}).first;
    Session& merged = at->second;
    merged.end = std::max(merged.end, end);
    for (++at; at != sessions.end() && at->first <= merged.end; at = sessions.erase(at)) {
      merged.end = std::max(merged.end, at->second.end);
      accumulators_.Merge(merged.group, at->second.group);
    }
  }

  void Keep(Entry& entry, const Sessions& sessions) {
    if (sessions.empty()) return store->Erase(entry);
    Encode(sessions, entry.value);
    store->Changed(entry, complete_ ? state::kNever : DueAt(sessions.begin()->second.end));
  }

  void Emit(std::string_view key, int64_t start, const Session& session, kernel::BatchSink& out) {
    const size_t row = out_.AddRow();
    out_.Take(key, 0, session_key_);
    out_.column(session_key_).SetValue(row, Value::Items{start, session.end});
    out_.Take(key, session_key_ + 1, keys_ - session_key_ - 1);
    if (!session.group.empty()) accumulators_.Write(session.group, &out_.column(keys_), row);
    if (out_.full()) out_.Flush(out);
  }

  size_t keys_;
  size_t session_key_;
  Accumulators accumulators_;
  bool complete_;
  bool drops_late_;  // As in Spark, also in complete mode.
  state::RowBuilder out_;
};

}  // namespace

OperatorPlan SessionAggregation(const kernel::Group& group, size_t session_key, OutputMode mode,
                                bool has_watermark, std::vector<kernel::Column> output) {
  const Accumulators accumulators(group.aggregates, /*first_column=*/1);
  const size_t keys = group.keys.size();
  std::vector<kernel::ExprPtr> input = {group.keys[session_key]};
  std::ranges::copy(accumulators.arguments(), std::back_inserter(input));
  for (size_t i = 0; i < keys; ++i) {
    if (i != session_key) input.push_back(AsKey(group.keys[i]));
  }
  const auto make = [=, types = ColumnTypes(output)] {
    return std::make_unique<SessionAggregator>(keys, session_key, accumulators,
                                               mode == OutputMode::kComplete, has_watermark, types);
  };
  return {
      "sessionWindowStateStoreSaveExec", make, {keys - 1}, {std::move(input)}, std::move(output)};
}

}  // namespace headrace::dataflow
