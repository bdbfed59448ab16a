#include "functions/binding/function.h"
#include "functions/implicit_casts.h"
#include "functions/time/shift.h"

namespace headrace::functions {
namespace {

using enum TypeId;

/// The number of steps that fit, each about `step` long.
Int128 StepsBetween(Int128 start, Int128 stop, Int128 step) {
  if (start == stop) return 0;
  if (step == 0 || (step > 0) != (stop > start)) {
    throw Error("ILLEGAL_SEQUENCE_BOUNDARIES",
                "a sequence's step must lead from its start to its stop");
  }
  CheckElementCount((stop - start) / step + 1);
  return (stop - start) / step;
}

void Wholes(Row& row, int64_t start, int64_t stop, std::optional<int64_t> given) {
  if (row.args.size() > 2 && !given) return row.out.SetNull();
  const Int128 step = given.value_or(start <= stop ? 1 : -1);
  const Int128 steps = StepsBetween(start, stop, step);
  ListWriter out(row.out);
  for (Int128 i = 0; i <= steps; ++i) out.Add().Set(static_cast<int64_t>(start + i * step));
}

void Times(Row& row, int64_t start, int64_t stop, std::optional<Cell> given) {
  if (row.args.size() > 2 && !given) return row.out.SetNull();
  const bool dates = row.args[0].type().Is(kDate);
  const TimeZone zone = dates ? TimeZone() : ZoneOf(row.args[0].type(), row.settings);
  const int64_t unit = dates ? kMicrosPerDay : 1;
  start = Exactly(kLong, Int128{start} * unit);
  stop = Exactly(kLong, Int128{stop} * unit);
  const CalendarInterval step =
      given ? PartsOf(*given) : CalendarInterval{0, start <= stop ? 1 : -1};
  const Int128 about = (Int128{step.months} * 28 + step.days) * kMicrosPerDay + step.micros;
  if (dates && step.months == 0 && step.days == 0) {
    throw Error("ILLEGAL_SEQUENCE_BOUNDARIES", "a sequence of dates needs a step of a day or more");
  }
  StepsBetween(start, stop, about);
  ListWriter out(row.out);
  for (int64_t i = 0; i == 0 || start != stop; ++i) {
    const int64_t time = ShiftTimestamp(start, i * step.months, i * step.days,
                                        Exactly(kLong, Int128{i} * step.micros), zone);
    if (about > 0 ? time > stop : time < stop) break;
    out.Add().Set(FloorDiv(time, unit));
  }
}

ExprPtr Sequence(Call& call) {
  const bool by_interval = call.args.size() > 2 && IsInterval(call.type(2));
  const DataType type = call.Unify(std::span(call.args).first(by_interval ? 2 : call.args.size()));
  const DataType array = DataType::Array(type, false);
  if (type.IsIntegral() && !by_interval) return call.Map(array, Wholes);
  if (IsDatetime(type) && (by_interval || call.args.size() == 2)) return call.Map(array, Times);
  throw call.Mismatch("SEQUENCE_WRONG_INPUT_TYPES",
                      "it takes whole numbers, or dates or timestamps and an interval");
}

constexpr Function kFunctions[] = {
    {"sequence(start ANY, stop ANY, [step ANY])",
     "The whole numbers, dates or timestamps from start to stop, both included.", Sequence},
};

}  // namespace

extern constexpr FunctionGroup kSequences = {"Arrays, maps and structs", kFunctions};

}  // namespace headrace::functions
