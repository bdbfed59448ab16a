#include "dataflow/checkpoint/conversion.h"

#include "base/error.h"
#include "dataflow/checkpoint/fit.h"
#include "dataflow/operators/stateful/accumulator.h"
#include "state/journal.h"
#include "types/schema_json.h"

namespace headrace::dataflow {
namespace {

constexpr std::string_view kNullCell = "\1";

std::vector<std::string> LayoutsOf(const std::vector<StatePart>& parts) {
  std::vector<std::string> layouts;
  for (const StatePart& part : parts) layouts.push_back(part.layout);
  return layouts;
}

/// Takes the rows that wait in a join apart, and puts them together with the new columns.
class RowReshaper {
 public:
  RowReshaper(const std::vector<StatePart>& stored, const std::vector<StatePart>& wanted,
              const PartSources& sources)
      : stored_(stored), wanted_(wanted), sources_(sources), cells_(stored.size()) {
    for (const StatePart& part : stored)
      scratch_.emplace_back(std::vector{TypeFromJson(part.layout)});
  }

  std::string operator()(size_t input, std::string_view row) {
    for (size_t i = 0; i < stored_.size(); ++i) {
      if (stored_[i].input != input) continue;
      // Only reading a cell tells where it ends.
      const std::string_view start = row;
      scratch_[i].AddRow();
      scratch_[i].Take(row, 0, 1);
      if (scratch_[i].full()) scratch_[i].Finish();
      cells_[i] = start.substr(0, start.size() - row.size());
    }
    std::string reshaped;
    for (size_t i = 0; i < wanted_.size(); ++i) {
      if (wanted_[i].input == input) reshaped += sources_[i] ? cells_[*sources_[i]] : kNullCell;
    }
    return reshaped;
  }

 private:
  const std::vector<StatePart>& stored_;
  const std::vector<StatePart>& wanted_;
  const PartSources& sources_;
  std::vector<std::string_view> cells_;
  std::vector<state::RowBuilder> scratch_;
};

void Rewrite(StreamState::Operator& stored, const KeyedOperator& op,
             const KeyedOperator::Reshape& change, state::Journal from, state::Journal to) {
  constexpr size_t kAppendedBytes = 1 << 20;
  // The new files get no index, so the group does not matter, and the store reads them whole.
  std::string records;
  from.Replay([&](const state::Record& entry) {
    const auto value = entry.value ? std::optional(op.Reshaped(entry, change)) : std::nullopt;
    state::Record{entry.key, value, entry.due}.Encode(records);
    if (records.size() >= kAppendedBytes) to.Append(0, std::exchange(records, {}));
  });
  if (!records.empty()) to.Append(0, std::move(records));
  state::Saved saved = to.Seal({});
  saved.write();
  stored.files = std::move(saved.files);
}

}  // namespace

bool ConvertState(StreamState& state, const StreamPlan& plan, const kernel::Engine& engine,
                  const std::string& folder) {
  const StateFit fit = FitOf(state, plan);
  Check(fit.obstacle.empty(), "the stored state was checked");
  for (const auto& [number, sources] : fit.conversions) {
    const StreamPlan::Stage& stage = plan.stages[number];
    StreamState::Operator& stored = state.operators[number];
    std::optional<RowReshaper> rows;
    KeyedOperator::Reshape change;
    if (stage.inputs.size() == 2) {
      change = std::ref(rows.emplace(*stored.parts, stage.parts, sources));
    } else {
      change = [&sources, before = LayoutsOf(*stored.parts), after = LayoutsOf(stage.parts)](
                   size_t, std::string_view group) {
        return ReshapeGroup(group, before, after, sources);
      };
    }
    const std::string home = StateFolder(folder, number);
    Rewrite(stored, *stage.op, change, state::Journal({engine, home, stored.files, state.epoch}),
            state::Journal({engine, home, {}, state.epoch}));
  }
  return !fit.incompatibility.empty();
}

}  // namespace headrace::dataflow
