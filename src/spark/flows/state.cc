#include <algorithm>

#include "base/vectors.h"
#include "dataflow/operators/stage_logic.h"
#include "spark/flows/flows.h"
#include "spark/flows/gates.h"
#include "spark/sql/calls.h"

// A stateful operator as a batch. Each epoch saves the live rows of the last state together with
// its own; its output and the next epoch both read that. A row's `due` is the time, in
// microseconds, at which the watermark evicts it, so an evicted row is one that the next epoch does
// not read.
namespace headrace::spark {
namespace {

using dataflow::StageLogic;
using kernel::Column;
using kernel::ExprPtr;
using Kind = kernel::Join::Kind;

const std::string kNever = fmt::format("{}L", INT64_MAX), kAtOnce = fmt::format("{}L", INT64_MIN);

/// Columns of an operator's input, under names of its choosing.
struct Taken {
  Texts Add(std::string_view prefix, std::span<const ExprPtr> more) {
    const Texts names = Numbered(prefix, more.size());
    for (size_t i = 0; i < more.size(); ++i) Add(names[i], more[i]);
    return names;
  }
  void Add(const std::string& name, const ExprPtr& value) {
    exprs.push_back(value);
    columns.push_back({name, value->type});
  }

  std::vector<ExprPtr> exprs;
  Schema columns;
};

/// The aggregate that merges the partial results of `aggregate` in the column `part`.
std::string MergeSql(const kernel::Expr& aggregate, const std::string& part) {
  const std::string& name = aggregate.As<kernel::Aggregate>()->name;
  return fmt::format("{}({})", name.starts_with("count") ? "sum" : name, part);
}

class Epoch {
 public:
  Epoch(Work& work, const dataflow::StreamPlan::Stage& stage, const Texts& files)
      : work_(work),
        logic_(*stage.logic),
        files_(files),
        late_(ValueSql(stage.op->clocks.late_millis * 1000, TypeId::kLong)),
        watermark_(ValueSql(stage.op->clocks.watermark_millis * 1000, TypeId::kLong)) {}

  /// Each gives a SELECT of the output's columns, by position.
  std::string operator()(const StageLogic::Deduplication& of) {
    Taken taken;
    const Texts keys = taken.Add("key", of.keys), values = taken.Add("value", of.values);
    const std::string due = of.memory_micros
                                ? fmt::format("try_add(unix_micros(time), {}L)", *of.memory_micros)
                                : "NULL";
    const Schema columns =
        Concat(taken.columns, {{"due", TypeId::kLong}, {"is_new", TypeId::kBoolean}});
    Texts old = keys;
    for (const ExprPtr& value : of.values) old.push_back(ValueSql({}, value->type));
    const std::string all =
        UnionSql({Select(Concat(FieldNames(columns), {kArrival}),
                         Extended(Input(0, taken, of.time, true), {Due(due), "true AS is_new"})),
                  Select(Concat(old, {"due", "false", "NULL"}), State(0, columns))});
    const std::string ranked = Extended(
        all, {fmt::format("row_number() OVER ({} ORDER BY is_new, arrival) AS rank", By(keys))});
    return Select(values, Keep({Select({"*"}, ranked, "WHERE rank = 1"), columns}), "WHERE is_new");
  }

  std::string operator()(const StageLogic::Aggregation& of) {
    Taken taken;
    const Texts keys = taken.Add("key", of.group.keys);
    Texts aggregates;
    for (const ExprPtr& aggregate : of.group.aggregates) {
      std::vector<ExprPtr> args = aggregate->args;
      for (ExprPtr& arg : args) {
        if (IsFoldable(*arg)) continue;
        const Column column = Column::For(*arg);
        taken.Add(NameOf(column), std::exchange(arg, column.Ref()));
      }
      aggregates.push_back(work_.sql.Of(WithArgs(*aggregate, std::move(args))));
    }
    const bool is_complete = of.mode == dataflow::OutputMode::kComplete;
    const std::string group = keys.empty() ? "" : "GROUP BY " + List(keys);
    const std::string is_emitted = is_complete ? "" : "WHERE due <= " + watermark_;
    const Field due{"due", TypeId::kLong};
    if (of.session_key) {
      const std::string& span = keys[*of.session_key];
      const ExprPtr end =
          of.time ? kernel::MakeGetField(of.group.keys[*of.session_key], 1) : nullptr;
      const Schema columns = Concat(taken.columns, {due});
      const std::string all =
          UnionSql({Select(FieldNames(columns), Extended(Input(0, taken, end), {"0L AS due"})),
                    State(0, columns)});
      const std::string kept =
          Keep({Sessions(all, taken.columns, keys, span, is_complete), columns});
      return Select(Concat(keys, aggregates), kept, is_emitted + " " + group);
    }

    const std::string input =
        Extended(Input(0, taken, is_complete ? nullptr : of.time), {Due("unix_micros(time)")});
    if (!std::ranges::all_of(of.group.aggregates,
                             [](const ExprPtr& each) { return Merges(*each); })) {
      const Schema columns = Concat(taken.columns, {due});
      const std::string all = UnionSql({Select(FieldNames(columns), input), State(0, columns)});
      return Select(Concat(keys, aggregates), Keep({all, columns}), is_emitted + " " + group);
    }
    Schema columns(taken.columns.begin(), taken.columns.begin() + std::ssize(keys));
    Texts merged = keys;
    for (const ExprPtr& aggregate : of.group.aggregates) {
      const Field& part =
          columns.emplace_back(fmt::format("part{}", columns.size()), aggregate->type);
      merged.push_back(CastSql(MergeSql(*aggregate, part.name), part.type));
    }
    const Texts output = FieldNames(columns),
                last = {fmt::format("coalesce(max(due), {})", kNever)};
    columns.push_back(due);
    const Texts names = FieldNames(columns);
    const std::string all =
        UnionSql({Select(Aliased(Concat(Concat(keys, aggregates), last), names), input, group),
                  State(0, columns)});
    return Select(output, Keep({Select(Aliased(Concat(merged, last), names), all, group), columns}),
                  is_emitted);
  }

  std::string operator()(const StageLogic::Join& of) {
    std::array<Rows, 2> sides = {JoinSide(of, 0), JoinSide(of, 1)};
    const Texts keys = Numbered("key", of.terms.keys[0].size());
    const Texts tests =
        Concat({"l.can_match", "r.can_match", SameSql(Qualified("l", keys), Qualified("r", keys))},
               work_.sql.Of(of.terms.rest));
    const auto joined = [&](const std::array<std::string, 2>& rows, const char* kind) {
      return fmt::format("FROM ({}) l {} JOIN ({}) r ON {}", rows[0], kind, rows[1],
                         JoinText(tests, " AND "));
    };
    std::array<std::string, 2> kept;
    for (size_t side = 0; side < 2; ++side) {
      Rows rows = sides[side];
      if (dataflow::KeepsUnmatched(of.kind, side) || (of.kind == Kind::kSemi && side == 0)) {
        Texts items = Qualified("l", rows.names()), selects;
        for (const bool matches : {true, false}) {
          items.back() = matches ? "true AS has_matched" : "l.has_matched";
          selects.push_back(fmt::format(
              "SELECT {} {}", List(items),
              joined({rows.sql, sides[1 - side].sql}, matches ? "LEFT SEMI" : "LEFT ANTI")));
        }
        rows.sql = UnionSql(selects);
      }
      kept[side] = Keep(rows);
    }

    const Texts output = NamesOf(logic_.output);
    if (of.kind == Kind::kSemi)
      return Select(output, kept[0], "WHERE has_matched AND NOT had_matched");
    Texts selects = {fmt::format("SELECT {} {} WHERE l.is_new OR r.is_new",
                                 List(Concat(output, {"0"})), joined(kept, ""))};
    for (size_t side = 0; side < 2; ++side) {
      if (!dataflow::KeepsUnmatched(of.kind, side)) continue;
      Texts padded;
      for (const Column& column : logic_.output)
        padded.push_back(FindField(sides[side].columns, NameOf(column))
                             ? NameOf(column)
                             : ValueSql({}, column.type));
      selects.push_back(Select(Concat(padded, {"0"}), kept[side],
                               "WHERE NOT has_matched AND due <= " + watermark_));
    }
    return Select(output, UnionSql(selects));
  }

  std::vector<Saved> state;

 private:
  static std::string Due(const std::string& micros) {
    return fmt::format("coalesce({}, {}) AS due", micros, kNever);
  }
  static std::string By(const Texts& keys) {
    return keys.empty() ? "" : "PARTITION BY " + List(keys);
  }

  /// The columns of `taken`, and `time`, of the input's rows that are not late.
  std::string Input(size_t input, Taken taken, const ExprPtr& time, bool arrival = false) {
    taken.Add("time", time ? time : kernel::MakeLiteral({}, TypeId::kTimestamp));
    const Rows rows = work_.Of(MakeProject(logic_.inputs[input], taken.exprs), arrival);
    if (arrival) taken.columns.push_back(rows.columns.back());
    return Select({"*"}, Select(Aliased(rows.names(), FieldNames(taken.columns)), rows.sql),
                  fmt::format("WHERE coalesce(unix_micros(time) > {}, true)", late_));
  }

  std::string State(size_t part, Schema columns) {
    Texts paths;
    const std::string prefix = fmt::format("{} ", part);
    for (const std::string& file : files_) {
      if (file.starts_with(prefix))
        paths.push_back(Work::FolderOf(work_.run) + "/" + file.substr(prefix.size()));
    }
    return Select({"*"}, work_.Restore(std::move(paths), std::move(columns)).sql,
                  "WHERE due > " + late_);
  }

  std::string Keep(Rows rows) { return state.emplace_back(work_.Save(std::move(rows))).rows.sql; }

  /// `rows`, each with the whole session that its `span` is part of in place of that.
  static std::string Sessions(const std::string& rows, const Schema& columns, Texts keys,
                              const std::string& span, bool is_complete) {
    const std::string start = span + ".start", end = span + ".end";
    std::erase(keys, span);
    const std::string by = By(keys), ordered = fmt::format("{} ORDER BY {}", by, start);
    const std::string reached = Extended(
        rows,
        {fmt::format("max({}) OVER ({} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reach",
                     end, ordered)});
    const std::string opened = Extended(
        reached,
        {fmt::format("max(IF({0} <= reach, NULL, {0})) OVER ({1}) AS opened", start, ordered)});
    const std::string closed =
        Extended(opened, {fmt::format("max({}) OVER ({}, opened) AS closed", end, by)});
    Texts items = FieldNames(columns);
    std::ranges::replace(items, span, "named_struct('start', opened, 'end', closed) AS " + span);
    return Select(Concat(items, {Due(is_complete ? "NULL" : "unix_micros(closed)")}), closed);
  }

  /// The live rows of one side, old and new. Its last column is `has_matched`.
  Rows JoinSide(const StageLogic::Join& of, size_t index) {
    const dataflow::JoinSide& side = of.sides[index];
    Taken taken;
    for (const Column& column : side.columns) taken.Add(NameOf(column), column.Ref());
    taken.Add("key", of.terms.keys[index]);
    taken.Add("can_match",
              dataflow::Conjunction(Concat(of.terms.one_sided[index], of.terms.key_tests[index])));
    const Texts own = FieldNames(taken.columns);
    Schema columns = Concat(taken.columns, {{"due", TypeId::kLong}});
    for (const char* flag : {"is_new", "had_matched", "has_matched"})
      columns.push_back({flag, TypeId::kBoolean});
    taken.Add("passes", dataflow::Conjunction(of.terms.one_sided[index]));
    taken.Add("evicted", side.eviction_time ? side.eviction_time
                                            : kernel::MakeLiteral({}, TypeId::kTimestamp));
    const std::string due = Due(fmt::format("IF(passes, unix_micros(evicted) - ({}L), {})",
                                            side.eviction_offset_millis * 1000, kAtOnce));
    const bool keeps_all = dataflow::KeepsUnmatched(of.kind, index);
    const std::string fresh =
        Select(Concat(own, {due, "true AS is_new", "false AS had_matched", "false AS has_matched"}),
               Input(index, taken, side.event_time), keeps_all ? "" : "WHERE can_match");
    return {UnionSql({fresh, Select(Concat(own, {"due", "false", "has_matched", "has_matched"}),
                                    State(index, columns))}),
            columns};
  }

  Work& work_;
  const StageLogic& logic_;
  const Texts& files_;
  std::string late_;
  std::string watermark_;
};

}  // namespace

bool Merges(const kernel::Expr& aggregate) {
  const kernel::Aggregate& node = *aggregate.As<kernel::Aggregate>();
  const std::string& name = node.name;
  return !node.distinct && (name == "count" || name == "count_star" || name == "sum" ||
                            name == "min" || name == "max");
}

std::vector<Saved> RunStage(Work& work, const dataflow::StreamPlan::Stage& stage,
                            const Texts& state) {
  const StageLogic& logic = *stage.logic;
  for (const kernel::RelPtr& input : logic.inputs) Observe(work, *input);
  Epoch epoch(work, stage, state);
  Rows output{std::visit(epoch, logic.of), stage.output->schema()};
  if (!output.columns.empty())
    output.sql = Select({"*"}, output.sql, fmt::format("emitted({})", List(output.names())));
  work.context.tables[stage.output.get()] = TableOf(std::move(output));
  return std::move(epoch.state);
}

}  // namespace headrace::spark
