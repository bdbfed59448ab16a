#include "dataflow/checkpoint/padded_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "dataflow/plan/key_padding.h"
#include "state/journal.h"
#include "types/schema_json.h"
#include "types/sized_strings.h"

namespace headrace::dataflow {
namespace {

/// `prefix_bytes` come before the cells of each key.
bool HasShortKey(state::Journal journal, const Schema& keys, size_t prefix_bytes) {
  std::vector<int64_t> lengths;
  for (const Field& key : keys) lengths.push_back(StringSizes::CharLength(key.metadata));
  state::RowBuilder scratch(kernel::FieldTypes(keys));
  const auto is_short = [&](std::string_view cells) {
    bool found = false;
    if (scratch.full()) scratch.Finish();
    scratch.AddRow();
    for (size_t i = 0; i < keys.size(); ++i) {
      std::string_view cell = cells;
      scratch.Take(cells, i, 1);
      if (lengths[i] < 0 || state::TakeFixed<bool>(cell)) continue;
      const auto starts_character = [](char c) { return (c & 0xC0) != 0x80; };
      found |= std::ranges::count_if(state::TakeSized(cell), starts_character) < lengths[i];
    }
    return found;
  };
  std::unordered_set<std::string> short_keys;
  journal.Replay([&](const state::Record& entry) {
    if (!entry.value) {
      short_keys.erase(std::string(entry.key));
    } else if (is_short(entry.key.substr(prefix_bytes))) {
      short_keys.emplace(entry.key);
    }
  });
  return !short_keys.empty();
}

}  // namespace

std::string UnpaddedKeys(const StreamState& state, const StreamPlan& plan,
                         const kernel::Engine& engine, const std::string& folder) {
  for (size_t i = 0; i < state.operators.size(); ++i) {
    const StreamState::Operator& stored = state.operators[i];
    const StreamPlan::Stage& stage = plan.stages[i];
    const auto keys = stage.traits.find(kPaddedKeysTrait),
               was = stored.traits.find(kPaddedKeysTrait);
    if (keys == stage.traits.end() || (was != stored.traits.end() && *was == *keys)) continue;
    if (HasShortKey(state::Journal({engine, StateFolder(folder, i), stored.files, state.epoch}),
                    SchemaFromJson(keys->second), stage.key.is_tagged ? 1 : 0)) {
      return fmt::format(
          "its {} has keys that were stored without the padding that their CHAR column now gets",
          stage.traits.at("operator"));
    }
  }
  return "";
}

}  // namespace headrace::dataflow
