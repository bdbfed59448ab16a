#include "dataflow/checkpoint/fit.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "dataflow/checkpoint/padded_keys.h"
#include "dataflow/plan/key_padding.h"

namespace headrace::dataflow {
namespace {

template <class Operators>
std::string NamesOf(const Operators& operators) {
  std::vector<std::string> names;
  for (const auto& each : operators) names.push_back(each.traits.at("operator"));
  return names.empty() ? "none" : JoinText(names, ", ");
}

std::string Change(std::string_view what, std::string_view from, std::string_view to) {
  return fmt::format("the {} changed from [{}] to [{}]", what, from, to);
}

bool IsAlike(const StatePart& a, const StatePart& b) {
  return a.input == b.input && a.name == b.name;
}

/// Entries that were made without a watermark are never due, and the other way round.
bool HasSameWatermarks(std::string_view delays, std::string_view others) {
  const auto count = [](std::string_view text) {
    return text == "none" ? 0 : text.find(" and ") == std::string_view::npos ? 1 : 2;
  };
  return count(delays) == count(others);
}

class Comparison {
 public:
  explicit Comparison(bool compares_delays) : compares_delays_(compares_delays) {}

  void Add(size_t number, const StreamState::Operator& stored, const StreamPlan::Stage& stage) {
    const std::string& name = stage.traits.at("operator");
    Traits traits = stored.traits;
    for (const auto& [trait, text] : stage.traits) {
      const std::string& was = traits[trait];
      if (was == text || trait == kPaddedKeysTrait) continue;
      const bool is_delay = trait == kDelayTrait;
      if (is_delay && !compares_delays_ && HasSameWatermarks(was, text)) continue;
      // For a deduplication, a key that is never due only takes room.
      const bool converts =
          is_delay ? HasSameWatermarks(was, text) || name == "deduplication"
                   : stored.parts && (trait == "aggregates" || trait.ends_with(" columns"));
      Note(Change(fmt::format("{} of its {}", trait, name), was, text), converts);
    }
    if (stored.parts) AddParts(number, *stored.parts, stage);
  }

  StateFit fit;

 private:
  void Note(const std::string& change, bool converts) {
    if (fit.incompatibility.empty()) fit.incompatibility = change;
    if (fit.obstacle.empty() && !converts) fit.obstacle = change;
  }

  void AddParts(size_t number, const std::vector<StatePart>& stored,
                const StreamPlan::Stage& stage) {
    const std::string& name = stage.traits.at("operator");
    const PartSources sources = MatchParts(stored, stage.parts);
    bool is_same = sources.size() == stored.size();
    for (size_t i = 0; i < sources.size(); ++i) {
      is_same &= sources[i] == i;
      if (sources[i]) continue;
      const StatePart& part = stage.parts[i];
      if (part.is_tested) {
        Note(fmt::format("the condition of its {} reads {}, which the waiting rows lack", name,
                         part.name),
             false);
      }
      for (size_t old = 0; old < stored.size(); ++old) {
        const bool is_retyped = stored[old].input == part.input &&
                                stored[old].formula == part.formula &&
                                std::ranges::count(sources, old) == 0;
        if (is_retyped) Note(Change("type in its " + name, stored[old].name, part.name), false);
      }
    }
    if (is_same) return;
    Note(fmt::format("its {} keeps its values in another order", name), true);
    fit.conversions[number] = sources;
  }

  bool compares_delays_;
};

}  // namespace

PartSources MatchParts(const std::vector<StatePart>& stored, const std::vector<StatePart>& wanted) {
  PartSources sources(wanted.size());
  std::vector<bool> is_taken(stored.size());
  const auto match = [&](bool by_formula) {
    for (size_t i = 0; i < wanted.size(); ++i) {
      for (size_t old = 0; old < stored.size() && !sources[i]; ++old) {
        if (is_taken[old] || !IsAlike(stored[old], wanted[i])) continue;
        if (by_formula && stored[old].formula != wanted[i].formula) continue;
        is_taken[old] = true;
        sources[i] = old;
      }
    }
  };
  match(/*by_formula=*/true);
  // As in Spark, a query whose state has kept its shape goes on with it, whatever its expressions.
  if (std::ranges::equal(stored, wanted, IsAlike)) match(/*by_formula=*/false);
  return sources;
}

StateFit FitOf(const StreamState& state, const StreamPlan& plan, bool compares_delays) {
  if (state.epoch == 0 && state.operators.empty()) return {};
  if (NamesOf(state.operators) != NamesOf(plan.stages)) {
    const std::string change =
        Change("stateful operators", NamesOf(state.operators), NamesOf(plan.stages));
    return {change, change};
  }
  Comparison comparison(compares_delays);
  for (size_t i = 0; i < plan.stages.size(); ++i)
    comparison.Add(i, state.operators[i], plan.stages[i]);
  return std::move(comparison.fit);
}

}  // namespace headrace::dataflow
