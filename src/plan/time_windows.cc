#include "plan/time_windows.h"

#include <algorithm>

#include "kernel/stream_marks.h"
#include "plan/binder.h"
#include "plan/rules.h"
#include "plan/structs.h"
#include "types/calendar.h"
#include "types/interval_text.h"

namespace headrace::plan {
namespace {

using functions::Apply;
using kernel::ExprPtr;
using kernel::Op;

constexpr int64_t kWindowsPerRowMax = 100'000;

bool IsSession(const sql::Expr& expr) {
  return EqualsIgnoreCase(expr.As<sql::Call>()->name, "session_window");
}

void FindCalls(std::span<const sql::ExprPtr> exprs, std::vector<sql::ExprPtr>& calls) {
  for (const sql::ExprPtr& expr : exprs) {
    const auto* call = expr->As<sql::Call>();
    if (call && (EqualsIgnoreCase(call->name, "window") || IsSession(*expr))) {
      calls.push_back(expr);
    } else if (expr->depth > 1) {
      FindCalls(ChildrenOf(*expr), calls);
    }
  }
}

bool IsTimestamp(const DataType& type) {
  return type.Is(TypeId::kTimestamp) || type.Is(TypeId::kTimestampNtz);
}

ExprPtr As(const DataType& type, const ExprPtr& value) {
  return MakeExpr(Op::kConvert, type, value->nullable, {value});
}

ExprPtr Long(int64_t value) { return kernel::MakeLiteral(value, TypeId::kLong); }

ExprPtr TimeOf(const ExprPtr& value, const Settings& settings) {
  const DataType& type = value->type;
  if (type.Is(TypeId::kStruct)) return LastInstantOf(value);
  if (IsTimestamp(type)) return value;
  if (type.Is(TypeId::kDate) || type.Is(TypeId::kString) || type.Is(TypeId::kVoid)) {
    return Coerce(value, TypeId::kTimestamp, settings);
  }
  throw Error("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "a time window needs a TIMESTAMP, not {}",
              type.ToSql());
}

int64_t MicrosOf(const sql::Literal& duration) {
  if (duration.value.is_null()) throw Error("CANNOT_PARSE_INTERVAL", "a window's duration is NULL");
  if (duration.type.IsIntegral() || duration.type.Is(TypeId::kDayTimeInterval)) {
    return duration.value.integer();
  }
  const std::string text =
      duration.type.Is(TypeId::kString) ? duration.value.text() : duration.type.ToSql();
  const auto units = ParseIntervalUnits(text);
  int64_t micros = 0;
  if (!units || units->value.months != 0 ||
      __builtin_mul_overflow(units->value.days, IntervalUnit(IntervalField::kDay), &micros) ||
      __builtin_add_overflow(micros, units->value.micros, &micros)) {
    throw Error("CANNOT_PARSE_INTERVAL", "'{}' is no duration of fixed length", Excerpt(text))
        .Hint("write it as in '10 minutes'; months and years vary in length");
  }
  return micros;
}

ExprPtr Span(const DataType& type, const ExprPtr& start, const ExprPtr& end) {
  const DataType span = DataType::Struct({{"start", type}, {"end", type}});
  return MakeExpr(Op::kMakeStruct, span, false, {As(type, start), As(type, end)});
}

/// The start of the last window that covers `micros`, plus `shift`.
ExprPtr LastStart(const ExprPtr& micros, int64_t slide, int64_t first, int64_t shift) {
  const auto body = [=, phase = FloorMod(first, slide)](std::span<const kernel::ColumnView> args,
                                                        size_t rows, kernel::ColumnWriter& out) {
    Int128 start = Int128{INT64_MAX} + 1;  // Neighbouring rows mostly share it.
    for (size_t row = 0; row < rows; ++row) {
      if (args[0].IsNull(row)) {
        out.SetNull(row);
        continue;
      }
      const auto time = args[0].Get<int64_t>(row);
      if (time < start || time - start >= slide) {
        start = Int128{time} - FloorMod(FloorMod(time, slide) - phase, slide);
        if (start + shift != static_cast<int64_t>(start + shift))
          throw Error("ARITHMETIC_OVERFLOW", "a window reaches past the range of timestamps");
      }
      out.Set(row, static_cast<int64_t>(start + shift));
    }
  };
  return kernel::MakeCall(
      {"window_start", {std::to_string(slide), std::to_string(first), std::to_string(shift)}}, body,
      TypeId::kLong, micros->nullable, {micros});
}

/// `durations` are the length, the slide and the first start. Gives the window; `draft` its rows.
ExprPtr FixedWindow(const ExprPtr& time, std::vector<int64_t> durations, DraftPtr& draft) {
  if (durations.size() == 1) durations.push_back(durations[0]);
  durations.resize(3);
  const int64_t length = durations[0], slide = durations[1], first = durations[2];
  if (length <= 0 || slide <= 0) {
    throw Error("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "a window's length and slide are positive");
  }
  if (slide > length || first >= slide || first <= -slide) {
    throw Error("DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION",
                "a window's slide is at most its length, and more than its start time");
  }
  const int64_t count = (length - 1) / slide + 1;
  if (count > kWindowsPerRowMax) {
    throw Unsupported(fmt::format("more than {} windows over one instant", kWindowsPerRowMax));
  }
  const ExprPtr micros = As(TypeId::kLong, time);
  ExprPtr start = LastStart(micros, slide, first, 0);
  if (count > 1) {
    Value::Items steps;
    for (int64_t i = 0; i < count; ++i) steps.emplace_back(i * slide);
    const auto step = kernel::Column::New(TypeId::kLong, false);
    const ExprPtr all = kernel::MakeLiteral(std::move(steps), DataType::Array(step.type, false));
    draft = MakeDraft(kernel::Generate{all}, {draft}, {step});
    start = Apply("-", {start, step.Ref()}, {});
  }
  const ExprPtr end =
      count > 1 ? Apply("+", {start, Long(length)}, {}) : LastStart(micros, slide, first, length);
  if (length % slide != 0)
    draft = MakeDraft(kernel::Filter{MakeTest(Op::kLess, {micros, end})}, {draft});
  const ExprPtr span = Span(time->type, start, end);
  return draft->is_stream ? kernel::Mark(kernel::kTimeWindow,
                                         {span, time, Long(length), Long(slide), Long(first)})
                          : span;
}

/// Rows that agree on `keys` share a session while each starts no later than the others end.
ExprPtr SessionWindow(const ExprPtr& time, ExprPtr gap, const std::vector<ExprPtr>& keys,
                      const Settings& settings, DraftPtr& draft) {
  using Bound = kernel::Frame::Bound;
  if (gap->type.Is(TypeId::kString)) gap = Coerce(gap, TypeId::kCalendarInterval, settings);
  const auto compute = [&](const ExprPtr& value) {
    draft = Extend(draft, {value});
    return draft->added[0].Ref();
  };
  const auto over = [&](const char* name, const ExprPtr& value, const ExprPtr& last_key,
                        const kernel::Window& shape, std::vector<ExprPtr> args = {}) {
    kernel::Window window = shape;
    window.name = name;
    window.partition_count = keys.size() + (shape.order.empty() ? 1 : 0);
    args.insert(args.begin(), last_key);
    args.insert(args.begin(), keys.begin(), keys.end());
    args.insert(args.begin(), value);
    return compute(MakeExpr(std::move(window), TypeId::kLong, true, std::move(args)));
  };
  const ExprPtr start = As(TypeId::kLong, time);
  const ExprPtr end = compute(As(TypeId::kLong, Apply("+", {time, gap}, settings)));
  draft = MakeDraft(kernel::Filter{MakeTest(Op::kGreater, {end, start})}, {draft});
  if (draft->is_stream)
    return kernel::Mark(kernel::kSessionWindow, {Span(time->type, start, end), time});
  const kernel::Window earlier{.order = {{}}, .frame = {.end = Bound::kPreceding}};
  const ExprPtr reach = over("max", end, start, earlier, {Long(1)});
  const ExprPtr opens =
      MakeTest(Op::kOr, {MakeTest(Op::kIsNull, {reach}), MakeTest(Op::kGreater, {start, reach})});
  const ExprPtr opened = over("max", OnlyIf(opens, start), start, {.order = {{}}});
  const ExprPtr closed = over("max", end, opened, {.frame = {.end = Bound::kUnboundedFollowing}});
  return Span(time->type, opened, closed);
}

/// The keys that call no time window, with positions looked up.
std::vector<ExprPtr> OtherKeys(std::span<const sql::ExprPtr> keys,
                               std::span<const sql::ExprPtr> items, Binder& binder) {
  std::vector<ExprPtr> others;
  for (sql::ExprPtr key : keys) {
    if (const auto position = PositionOf(*key, items.size(), "GROUP")) key = items[*position];
    std::vector<sql::ExprPtr> calls;
    FindCalls({&key, 1}, calls);
    if (calls.empty()) others.push_back(binder.Bind(*key).expr);
  }
  return others;
}

}  // namespace

ExprPtr LastInstantOf(const ExprPtr& window) {
  const Schema& fields = window->type.fields();
  if (FieldNames(fields) != std::vector<std::string>{"start", "end"} ||
      !IsTimestamp(fields[1].type)) {
    throw Error("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", "{} is no time window",
                window->type.ToSql());
  }
  const ExprPtr end = As(TypeId::kLong, kernel::MakeGetField(window, 1));
  return kernel::Mark(kernel::kWindowTime,
                      {As(fields[1].type, Apply("-", {end, Long(1)}, {})), window});
}

RelationPtr WithTimeWindow(const RelationPtr& input, std::span<const sql::ExprPtr> items,
                           std::span<const sql::ExprPtr> keys, const Context& context) {
  std::vector<sql::ExprPtr> calls;
  FindCalls(keys, calls);
  FindCalls(items, calls);
  if (calls.empty()) return input;
  const sql::Expr& call = *calls[0];
  return At(call.place, [&] {
    Binder binder(context, *input, {"a time window"});
    const std::vector<Term> args = binder.BindAll(call.args);
    const auto same = [](const Term& a, const Term& b) { return SameExpr(*a.expr, *b.expr); };
    for (const sql::ExprPtr& other : calls) {
      if (IsSession(*other) != IsSession(call) ||
          !std::ranges::equal(args, binder.BindAll(other->args), same)) {
        throw Error("MULTIPLE_TIME_WINDOWS", "one select can have only one time window");
      }
    }
    const std::string name = IsSession(call) ? "session_window" : "window";
    if (args.size() < 2 || args.size() != call.args.size() ||
        args.size() > (IsSession(call) ? 2U : 4U)) {
      throw Error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "{} takes a time and a duration", name);
    }
    const ExprPtr time = TimeOf(args[0].expr, context.settings);
    DraftPtr draft = MakeDraft(kernel::Filter{MakeTest(Op::kIsNotNull, {time})}, {input->draft});
    ExprPtr window;
    if (!IsSession(call)) {
      std::vector<int64_t> durations;
      for (const sql::ExprPtr& arg : std::span(call.args).subspan(1)) {
        durations.push_back(MicrosOf(
            EvaluateConstant(*arg, context, name, "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT")));
      }
      window = FixedWindow(time, std::move(durations), draft);
    } else if (!keys.empty()) {
      window = SessionWindow(time, args[1].expr, OtherKeys(keys, items, binder), context.settings,
                             draft);
    } else {
      throw Unsupported("session_window without GROUP BY");
    }
    Relation windowed = Above(input, Extend(draft, {window}));
    std::erase_if(windowed.hidden, [&](const Attribute& old) { return old.name == name; });
    windowed.hidden.push_back({name, windowed.draft->added[0]});
    return std::make_shared<const Relation>(std::move(windowed));
  });
}

}  // namespace headrace::plan
