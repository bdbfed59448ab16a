#include <algorithm>

#include "base/text.h"
#include "dataflow/operators/joins/stream_join.h"
#include "dataflow/operators/stage_logic.h"
#include "dataflow/operators/stateful/accumulator.h"
#include "dataflow/operators/stateful/aggregation.h"
#include "dataflow/operators/stateful/deduplication.h"
#include "dataflow/operators/stateful/process.h"
#include "dataflow/plan/key_padding.h"
#include "dataflow/plan/stage_planner.h"
#include "kernel/stream_marks.h"
#include "types/schema_json.h"

namespace headrace::dataflow {
namespace {

using kernel::Column;
using kernel::ExprPtr;
using kernel::Op;
using Kind = kernel::Join::Kind;
using Part = StagePlanner::Part;

constexpr std::string_view kWrongMode = "STREAMING_OUTPUT_MODE.UNSUPPORTED_OPERATION";
constexpr std::string_view kUnsupported = "UNSUPPORTED_STREAMING_OPERATION";

/// The rows that a stage emits. The run gives it a table for each epoch.
class StageOutput final : public kernel::Source {
 public:
  StageOutput(std::string name, std::span<const Column> columns, bool is_stream)
      : name_(std::move(name)), is_stream_(is_stream) {
    for (const Column& column : columns)
      schema_.push_back({fmt::format("c{}", schema_.size()), column.type});
  }

  const Schema& schema() const override { return schema_; }
  bool is_stream() const override { return is_stream_; }
  std::string Describe() const override { return name_; }
  kernel::TablePtr Snapshot() const override { return kernel::MemoryTable({}); }

 private:
  std::string name_;
  Schema schema_;
  bool is_stream_;
};

std::vector<ExprPtr> ColumnsIn(const kernel::Expr& expr, const kernel::Rel& input, ColumnIds also) {
  AddRefs(expr, also);
  return RefsOf(Among(input.output, also));
}

/// Notes the logic of the last stage of `plan`, whose output `part` reads.
Part WithLogic(Part part, decltype(StageLogic::of) logic, StreamPlan& plan) {
  StreamPlan::Stage& stage = plan.stages.back();
  std::vector<kernel::RelPtr> inputs;
  for (const kernel::RelPtr& input : stage.inputs) inputs.push_back(input->inputs[0]);
  stage.logic = std::make_shared<StageLogic>(std::move(logic), std::move(inputs), part.rel->output);
  return part;
}

}  // namespace

Part StagePlanner::AddStage(OperatorPlan made, Traits traits, std::span<const Part> inputs,
                            bool is_complete) {
  StreamPlan::Stage stage{made.name, made.make(), made.make, made.key, std::move(traits)};
  stage.feed = FeedOf(inputs);
  stage.filters = Digest(filters_);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].rel->is_stream) {
      throw Error(kUnsupported, "{} cannot follow an aggregate that no watermark closes",
                  stage.traits.at("operator"));
    }
    std::ranges::transform(made.inputs[i], made.inputs[i].begin(), kernel::WithoutMarks);
    stage.inputs.push_back(MakeProject(inputs[i].rel, made.inputs[i]));
  }
  if (std::ranges::any_of(stage.feed.from_stages,
                          [&](size_t i) { return updating_.contains(i); })) {
    throw Error(kWrongMode, "in update mode, {} cannot follow an aggregation",
                stage.traits.at("operator"))
        .Hint("use append mode, with a watermark");
  }
  stage.output = std::make_shared<StageOutput>(made.name, made.output, !is_complete);
  Part part{MakeRel(kernel::Scan{stage.output}, {}, std::move(made.output)),
            {false, {plan_.stages.size()}}};
  plan_.stages.push_back(std::move(stage));
  plan_.is_complete |= is_complete;
  return part;
}

StatePart& StagePlanner::NotePart(size_t input, const Column& column, std::string layout) {
  const ExprPtr value = column.Ref();
  return plan_.stages.back().parts.emplace_back(input, lineage_.Describe({&value, 1}),
                                                lineage_.FormulaOf(*value), std::move(layout),
                                                column.id);
}

void StagePlanner::NoteDelays(std::span<const ExprPtr> times, Traits& traits) {
  std::vector<std::string> delays;
  for (const ExprPtr& time : times) {
    if (time) delays.push_back(DurationText(*lineage_.DelayOf(*time)));
  }
  traits[kDelayTrait] = delays.empty() ? "none" : JoinText(delays, " and ");
  plan_.needs_watermark |= !delays.empty();
}

Part StagePlanner::Deduplicate(const kernel::Rel& rel, Part input, const ColumnIds& needed) {
  const kernel::Expr& mark = *rel.As<kernel::Filter>()->condition;
  const bool within = IsMark(mark, kernel::kWithinWatermark);
  const std::vector<ExprPtr>& marked = (within ? *mark.args[1] : mark).args;
  const std::vector<ExprPtr> keys(marked.begin() + 1, marked.end());
  const ExprPtr in_key = within ? nullptr : lineage_.EventTimeAmong(keys);
  const ExprPtr time =
      in_key ? in_key : lineage_.EventTimeAmong(ColumnsIn(mark, *input.rel, needed));
  if (within && !time) {
    throw Error(kUnsupported, "dropDuplicatesWithinWatermark needs a watermark")
        .Hint("call withWatermark before it");
  }
  const auto memory = within   ? lineage_.DelayOf(*time)
                      : in_key ? std::optional<int64_t>(0)
                               : std::nullopt;
  OperatorPlan made =
      Deduplication(keys, InstantOf(time), memory, Among(input.rel->output, needed));
  if (within) made.name = "dedupeWithinWatermark";
  Traits traits{{"operator", within ? "deduplication within the watermark" : "deduplication"},
                {"keys", lineage_.Describe(keys)}};
  NotePaddedKeys(lineage_, keys, traits);
  NoteDelays({&time, 1}, traits);
  const StageLogic::Deduplication logic{keys, RefsOf(made.output), InstantOf(time), memory};
  return WithLogic(AddStage(std::move(made), std::move(traits), {&input, 1}), logic, plan_);
}

Part StagePlanner::Aggregate(kernel::Group group, std::vector<Column> output, Part input) {
  const ExprPtr time = lineage_.EventTimeAmong(group.keys);
  const auto session = std::ranges::find_if(
      group.keys, [&](const ExprPtr& key) { return lineage_.IsSession(*key); });
  const bool has_sessions = session != group.keys.end();
  Traits traits{{"operator", "aggregation"},
                {"keys", lineage_.Describe(group.keys)},
                {"aggregates", lineage_.Describe(group.aggregates)}};
  std::vector<ExprPtr> stored_keys = group.keys;
  if (has_sessions) std::erase(stored_keys, *session);
  NotePaddedKeys(lineage_, stored_keys, traits);
  const std::vector<ExprPtr> values = kernel::ExprsOf({group});
  for (size_t i = 0; i < values.size(); ++i) lineage_.Note(output[i], *values[i]);

  OutputMode mode = mode_;
  if (mode == OutputMode::kTable && !time && !has_sessions && group.aggregates.empty()) {
    // The table has the same rows if each is appended when it is first seen.
    traits["operator"] = "DISTINCT";
    OperatorPlan made = Deduplication(group.keys, nullptr, std::nullopt, output);
    std::ranges::copy(group.keys, made.inputs[0].begin());
    return WithLogic(AddStage(std::move(made), std::move(traits), {&input, 1}),
                     StageLogic::Deduplication{group.keys, group.keys}, plan_);
  }
  if (mode == OutputMode::kTable) mode = time ? OutputMode::kAppend : OutputMode::kComplete;
  if (mode == OutputMode::kRealTime)
    mode = has_sessions ? OutputMode::kAppend : OutputMode::kUpdate;
  if (mode == OutputMode::kAppend && !time) {
    throw Error(kWrongMode, "in append mode, an aggregation needs a key that has a watermark")
        .Hint("group by a window of the watermark's column, or use update or complete mode");
  }
  if (has_sessions && mode == OutputMode::kUpdate)
    throw Error(kWrongMode, "session windows merge, and so have no update mode");
  if (has_sessions && group.keys.size() == 1)
    throw Error(kUnsupported, "on a stream, session_window needs another grouping key");
  const bool is_complete = mode == OutputMode::kComplete;
  NoteDelays(std::array{is_complete ? nullptr : time}, traits);
  OperatorPlan made = has_sessions ? SessionAggregation(group, session - group.keys.begin(), mode,
                                                        time != nullptr, output)
                                   : Aggregation(group, InstantOf(time), mode, output);
  Part part = AddStage(std::move(made), std::move(traits), {&input, 1}, is_complete);
  for (size_t i = group.keys.size(); const ExprPtr& aggregate : group.aggregates)
    NotePart(0, output[i++], AccumulatorLayout(*aggregate));
  if (mode == OutputMode::kUpdate) updating_.insert(plan_.stages.size() - 1);
  plan_.has_updates |= mode == OutputMode::kUpdate;
  StageLogic::Aggregation logic{group, InstantOf(time), mode};
  if (has_sessions) logic.session_key = session - group.keys.begin();
  return WithLogic(std::move(part), std::move(logic), plan_);
}

/// Repeats each row for each set, with the set's number as one more key.
Part StagePlanner::AggregateSets(const kernel::Rel& rel, Part input) {
  kernel::Group group = *rel.As<kernel::Group>();
  const size_t count = group.keys.size();
  const Column number = Column::New(TypeId::kLong, false);
  Value::Items numbers;
  std::vector<std::vector<ExprPtr>> holders(count, {number.Ref()});
  for (const std::vector<size_t>& set : std::exchange(group.sets, {})) {
    int64_t omitted = 0;
    for (size_t key = 0; key < count; ++key) omitted = omitted << 1 | !std::ranges::count(set, key);
    if (std::ranges::count(numbers, Value(omitted))) throw NotOnStreams("a repeated grouping set");
    numbers.emplace_back(omitted);
    for (const size_t key : set) holders[key].push_back(kernel::MakeLiteral(omitted, number.type));
  }
  for (size_t i = 0; i < count; ++i) {
    const DataType type = group.keys[i]->type;
    group.keys[i] =
        MakeExpr(Op::kCase, type, true,
                 {MakeTest(Op::kIn, holders[i]), group.keys[i], kernel::MakeLiteral({}, type)});
  }
  group.keys.push_back(number.Ref());
  std::vector<Column> repeated = input.rel->output, output = rel.output;
  repeated.push_back(number);
  const ExprPtr all = kernel::MakeLiteral(std::move(numbers), DataType::Array(number.type, false));
  input.rel = MakeRel(kernel::Generate{all}, {input.rel}, std::move(repeated));
  std::rotate(output.begin() + static_cast<ptrdiff_t>(count), output.end() - 1, output.end());
  return Aggregate(std::move(group), std::move(output), std::move(input));
}

Part StagePlanner::Process(const kernel::Expr& call, const Column& output, Part input) {
  ExprPtr time;
  if (ProcessOf(call)->clock == KeyedProcess::Clock::kEventTime) {
    time = lineage_.EventTimeAmong(ColumnsIn(call, *input.rel, {}));
    if (!time) {
      throw Error(kUnsupported, "timers on event time need a watermark")
          .Hint("call withWatermark before grouping");
    }
  }
  Traits traits{{"operator", ProcessOf(call)->name},
                {"keys", lineage_.Describe({call.args.data(), 1})}};
  NoteDelays({&time, 1}, traits);
  return AddStage(Processing(call, InstantOf(time), output), std::move(traits), {&input, 1});
}

Part StagePlanner::Limit(const kernel::Limit& limit, Part input, const ColumnIds& needed) {
  if (!limit.count || limit.offset > 0) throw NotOnStreams("OFFSET");
  if (mode_ == OutputMode::kUpdate) throw Error(kWrongMode, "LIMIT has no update mode");
  return AddStage(StreamLimit(*limit.count, Among(input.rel->output, needed)),
                  {{"operator", "LIMIT"}}, {&input, 1});
}

Part StagePlanner::JoinStreams(const kernel::Rel& rel, const ExprPtr& condition,
                               std::vector<Part> inputs, const ColumnIds& needed) {
  const Kind kind = rel.As<kernel::Join>()->kind;
  if (kind == Kind::kAnti) throw NotOnStreams("an anti join with another stream");
  const JoinTerms terms(condition, IdsOf(inputs[0].rel->output), IdsOf(inputs[1].rel->output));
  if (terms.keys[0].empty())
    throw Error(kUnsupported, "a join of two streams needs an equality between their columns");
  if (!IsRowWise(condition)) throw NotOnStreams("a subquery in the condition of a join");
  ColumnIds tested, paired = needed;
  for (const ExprPtr& term : terms.rest) AddRefs(*term, tested);
  paired.insert(tested.begin(), tested.end());

  std::array<ExprPtr, 2> times;
  std::array<JoinSide, 2> sides;
  for (size_t i = 0; i < 2; ++i) {
    times[i] = lineage_.EventTimeAmong(ColumnsIn(*condition, *inputs[i].rel, needed));
    sides[i] = {Among(inputs[i].rel->output, paired), InstantOf(times[i])};
  }
  for (size_t i = 0; i < 2; ++i) {
    for (size_t key = 0; key < terms.keys[i].size() && !sides[i].eviction_time; ++key) {
      if (lineage_.DelayOf(*terms.keys[0][key]) || lineage_.DelayOf(*terms.keys[1][key]))
        sides[i].eviction_time = InstantOf(terms.keys[i][key]);
    }
    if (sides[i].eviction_time || !times[0] || !times[1]) continue;
    const auto id = [&](size_t side) { return times[side]->As<kernel::ColumnRef>()->id; };
    if (const auto offset = EvictionOffset(terms.rest, id(i), id(1 - i))) {
      sides[i].eviction_time = sides[i].event_time;
      sides[i].eviction_offset_millis = *offset;
    }
  }
  if (kind != Kind::kInner && !sides[kind == Kind::kRight].eviction_time &&
      !(kind == Kind::kFull && sides[1].eviction_time)) {
    throw Error(kUnsupported,
                "an outer or semi join of two streams needs watermarks, and either event times "
                "that are equal or a bound on how far apart they are")
        .Hint("add a condition such as b.time BETWEEN a.time AND a.time + INTERVAL 1 HOUR");
  }
  constexpr std::array kKinds = {"inner", "left outer", "right outer", "full outer", "left semi"};
  Traits traits{{"operator", fmt::format("{} join", kKinds.at(static_cast<size_t>(kind)))},
                {"left keys", lineage_.Describe(terms.keys[0])},
                {"right keys", lineage_.Describe(terms.keys[1])},
                {"left columns", lineage_.Describe(RefsOf(sides[0].columns))},
                {"right columns", lineage_.Describe(RefsOf(sides[1].columns))},
                {"time bounds", fmt::format("{} ms and {} ms", sides[0].eviction_offset_millis,
                                            sides[1].eviction_offset_millis)}};
  NotePaddedKeys(lineage_, terms.keys[0], traits, terms.keys[1]);
  const bool needed_watermark = plan_.needs_watermark;
  NoteDelays(times, traits);
  plan_.needs_watermark = needed_watermark || sides[0].eviction_time || sides[1].eviction_time;
  filters_ += lineage_.FormulaOf(*condition);
  Part part = AddStage(StreamJoin(kind, terms, sides, Among(rel.output, needed)), std::move(traits),
                       inputs);
  for (size_t i = 0; i < 2; ++i) {
    for (const Column& column : sides[i].columns)
      NotePart(i, column, TypeToJson(column.type)).is_tested = tested.contains(column.id);
  }
  return WithLogic(std::move(part), StageLogic::Join{kind, terms, sides}, plan_);
}

}  // namespace headrace::dataflow
