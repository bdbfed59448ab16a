#include "dataflow/checkpoint/matching.h"

#include <algorithm>

#include "base/error.h"
#include "dataflow/checkpoint/branches.h"

namespace headrace::dataflow {
namespace {

constexpr std::string_view kAmbiguous = "STREAM_POSITION_AMBIGUOUS";

/// `key` without the number that tells several streams of one key apart.
std::string_view Unnumbered(std::string_view key) {
  const size_t end = key.find_last_not_of("0123456789") + 1;
  return end < key.size() && key.substr(0, end).ends_with(" #") ? key.substr(0, end - 2) : key;
}

/// Format 1 has only positions, under keys that were numbered in the order of the plan.
std::vector<StreamMark> MarksOf(const StreamState& state) {
  if (!state.marks.empty()) return state.marks;
  std::vector<StreamMark> marks;
  for (const auto& [key, position] : state.positions) marks.push_back({key});
  std::ranges::stable_sort(marks, {}, [](const StreamMark& mark) { return mark.key.size(); });
  return marks;
}

class Matcher {
 public:
  Matcher(std::vector<StreamInput>& inputs, const StreamState& state, const std::string& folder)
      : inputs_(inputs), state_(state), folder_(folder), marks_(MarksOf(state)) {}

  void Run() {
    for (StreamInput& input : inputs_) {
      for (const StreamMark* mark : Free(input, Kinship::kSame)) {
        if (input.key.empty() && mark->branch == input.branch) input.key = mark->key;
      }
    }
    for (const Kinship kinship : {Kinship::kSame, Kinship::kOverlapping, Kinship::kSameKind}) {
      for (StreamInput& input : inputs_) MatchEdited(input, kinship);
    }
    for (StreamInput& input : inputs_) {
      if (input.key.empty()) Start(input);
    }
  }

 private:
  using Marks = std::vector<const StreamMark*>;

  bool IsTaken(const std::string& key) const {
    return std::ranges::count(inputs_, key, &StreamInput::key) > 0;
  }

  Kinship Between(const StreamInput& input, const StreamMark& mark) {
    const auto [known, is_new] = kinships_.try_emplace({&input, &mark});
    if (is_new) known->second = KinshipOf(*input.source, state_, mark.key, folder_);
    return known->second;
  }

  /// The marks of that kinship that no stream has taken; none if `input` has its own.
  Marks Free(const StreamInput& input, Kinship kinship) {
    Marks free;
    for (const StreamMark& mark : marks_) {
      if (input.key.empty() && !IsTaken(mark.key) && Between(input, mark) == kinship)
        free.push_back(&mark);
    }
    return free;
  }

  bool HaveOnePosition(const Marks& marks) const {
    const auto position = [&](const StreamMark* mark) {
      const Position at = state_.PositionOf(mark->key).value_or(Position());
      return std::pair{at.json, at.files};
    };
    return std::ranges::all_of(marks, [&](auto* it) { return position(it) == position(marks[0]); });
  }

  /// For a stream whose branch, or whose spelling, is not that of any mark.
  void MatchEdited(StreamInput& input, Kinship kinship) {
    Marks free = Free(input, kinship);
    const auto has_left = [](const StreamMark* mark) { return !mark->is_read; };
    if (kinship == Kinship::kSameKind || !std::ranges::all_of(free, has_left))
      std::erase_if(free, has_left);
    if (free.empty()) return;
    const auto rivals = std::ranges::count_if(inputs_, [&](const StreamInput& other) {
      return other.key.empty() && Between(other, *free[0]) == kinship;
    });
    // As many branches as before were each edited in place. A branch that has left the query is
    // known again only if it is unedited, and nothing else reads its source.
    const bool is_unedited = free[0]->branch.empty() || free[0]->branch == input.branch;
    const bool is_alone = std::ranges::count_if(marks_, [&](const StreamMark& mark) {
                            return Between(input, mark) >= kinship;
                          }) == 1;
    const bool keep_order = kinship == Kinship::kSame || state_.marks.empty() || rivals == 1;
    const bool is_clear =
        has_left(free[0]) ? is_alone && rivals == 1 && is_unedited
        : rivals == std::ssize(free)
            ? keep_order
            : rivals < std::ssize(free) && (state_.marks.empty() || HaveOnePosition(free));
    if (!is_clear) {
      throw Error(kAmbiguous,
                  "the branches that read {} have changed so that it is not clear which of them "
                  "has read what",
                  input.source->Describe())
          .Hint(
              "add, remove, bring back and edit branches one run at a time, or give a new one a "
              "flow of its own");
    }
    input.key = free[0]->key;
  }

  /// A new stream starts afresh, unless it takes the place of one whose rows it may have.
  void Start(StreamInput& input) {
    const std::string name = input.source->Describe(), key = input.source->Key();
    const StreamMark* replaced = nullptr;
    for (const StreamMark& mark : marks_) {
      if (IsTaken(mark.key) || !state_.positions.contains(mark.key)) continue;
      const bool is_namesake = Unnumbered(mark.key) == key;
      if (is_namesake || (mark.is_read && !replaced)) replaced = &mark;
    }
    if (replaced && Between(input, *replaced) == Kinship::kReplacement) {
      const bool is_namesake = Unnumbered(replaced->key) == key;
      throw Error("DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE",
                  "{} is not the table that this flow has been reading{}", name,
                  is_namesake ? ", which was dropped" : ", " + replaced->Name())
          .Hint("to keep the rows and add all of the new table's, read that in a new flow");
    }
    if (replaced && replaced->is_read) {
      throw Error("STREAM_SOURCE_REPLACED", "it reads {} in place of {}, and may repeat its rows",
                  name, replaced->Name())
          .Hint("to keep the rows and add all of the new source's, read that in a new flow");
    }
    std::string unused = key;
    for (int n = 2; IsTaken(unused) || std::ranges::count(marks_, unused, &StreamMark::key); ++n)
      unused = fmt::format("{} #{}", key, n);
    input.key = unused;
  }

  std::vector<StreamInput>& inputs_;
  const StreamState& state_;
  const std::string& folder_;
  std::vector<StreamMark> marks_;
  std::map<std::pair<const StreamInput*, const StreamMark*>, Kinship> kinships_;
};

/// Puts the plan, and with it the inputs, in the order of the last query.
void RestoreOrder(MatchedQuery& matched, const StreamState& state) {
  std::map<const kernel::Source*, size_t> ranks;
  std::map<const kernel::Source*, StreamInput> inputs;
  for (const StreamInput& input : matched.inputs) {
    const auto mark = std::ranges::find(state.marks, input.key, &StreamMark::key);
    if (mark != state.marks.end() && mark->is_read)
      ranks[input.source] = mark - state.marks.begin();
    inputs[input.source] = input;
  }
  matched.query = Reordered(matched.query, ranks);
  matched.inputs = BranchesOf(*matched.query);
  for (StreamInput& input : matched.inputs) input = inputs.at(input.source);
}

void CheckSameOperators(const MatchedQuery& matched, OutputMode mode, const StreamState& state) {
  const StreamPlan plan(matched.query, mode);
  if (plan.stages.size() != state.operators.size()) return;  // FitOf tells of that.
  for (size_t stage = 0; stage < plan.stages.size(); ++stage) {
    const auto& before = state.operators[stage].streams;
    const auto now = StreamsInto(plan, stage, matched.inputs);
    for (const StreamInput& input : matched.inputs) {
      const auto mark = std::ranges::find(state.marks, input.key, &StreamMark::key);
      if (mark == state.marks.end() || !mark->is_read || before.size() != now.size()) continue;
      const auto has = [&](const std::set<std::string>& keys) { return keys.contains(input.key); };
      // A stream that has come since the state was stored is in none of its operators.
      const bool was_there = std::ranges::any_of(
          state.operators, [&](const auto& op) { return std::ranges::any_of(op.streams, has); });
      if (!was_there || std::ranges::equal(before, now, {}, has, has)) continue;
      throw Error("STREAMING_STATE_INCOMPATIBLE", "the rows of {} reach another part of its {}",
                  input.source->Describe(), plan.stages[stage].traits.at("operator"))
          .Hint("undo the change");
    }
  }
}

}  // namespace

Kinship KinshipOf(const StreamSource& source, const StreamState& state, const std::string& key,
                  const std::string& folder) {
  const auto mark = std::ranges::find(state.marks, key, &StreamMark::key);
  const Kinship by_name =
      Unnumbered(key) != source.Key() ? Kinship::kNone
      : mark == state.marks.end() || mark->reads.empty() || mark->reads == source.Describe()
          ? Kinship::kSame
          : Kinship::kSameKind;
  const auto* recognizer = dynamic_cast<const RecognizesPositions*>(&source);
  const std::optional<Position> position = state.PositionOf(key);
  if (!recognizer || !position) return by_name;
  const Kinship by_data = recognizer->KinshipWith(*position, SourceFolder(folder, key));
  return by_data <= Kinship::kReplacement ? by_data : std::max(by_data, by_name);
}

MatchedQuery MatchStreams(const kernel::RelPtr& query, OutputMode mode, const StreamState& state,
                          const std::string& folder) {
  MatchedQuery matched{query, BranchesOf(*query)};
  Matcher(matched.inputs, state, folder).Run();
  if (matched.inputs.size() < 2 || state.operators.empty()) return matched;
  RestoreOrder(matched, state);
  CheckSameOperators(matched, mode, state);
  return matched;
}

std::vector<StreamMark> MarksAfter(const StreamState& state, std::span<const StreamInput> inputs) {
  std::vector<StreamMark> marks;
  for (const auto& [key, source, branch] : inputs)
    marks.push_back({key, source->Describe(), branch});
  for (StreamMark& mark : MarksOf(state)) {
    mark.is_read = false;
    if (state.positions.contains(mark.key) &&
        std::ranges::count(inputs, mark.key, &StreamInput::key) == 0)
      marks.push_back(std::move(mark));
  }
  return marks;
}

std::vector<std::set<std::string>> StreamsInto(const StreamPlan& plan, size_t stage,
                                               std::span<const StreamInput> inputs) {
  std::vector<std::set<std::string>> sides;
  for (const kernel::RelPtr& side : plan.stages[stage].inputs) {
    std::set<std::string>& keys = sides.emplace_back();
    ForEachRel(*side, [&](const kernel::Rel& rel) {
      const auto* scan = rel.As<kernel::Scan>();
      if (!scan) return;
      for (const StreamInput& input : inputs) {
        if (input.source == scan->source.get()) keys.insert(input.key);
      }
      for (size_t below = 0; below < stage; ++below) {
        if (plan.stages[below].output != scan->source) continue;
        for (std::set<std::string>& more : StreamsInto(plan, below, inputs)) keys.merge(more);
      }
    });
  }
  return sides;
}

}  // namespace headrace::dataflow
