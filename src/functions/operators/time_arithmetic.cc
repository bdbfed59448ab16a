#include "functions/operators/time_arithmetic.h"

#include <cmath>

#include "functions/casts/scalar.h"
#include "functions/implicit_casts.h"
#include "functions/operators/operands.h"
#include "functions/time/shift.h"

namespace headrace::functions {
namespace {

using enum Operator;
using enum TypeId;

constexpr const char* kIntervalOverflow = "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION";

void SwapOperands(Call& call) {
  std::swap(call.args[0], call.args[1]);
  std::swap(call.given[0], call.given[1]);
}

[[noreturn]] void ThrowByZero() {
  throw Error("INTERVAL_DIVIDED_BY_ZERO", "division by zero; try_divide gives NULL instead");
}

ExprPtr MoveTime(Call& call, int64_t sign) {
  const DataType start = call.type(0);
  const DataType& step = call.type(1);
  const bool day_time = step.Is(kDayTimeInterval);
  const bool stays_date = start.Is(kDate) && (!day_time || step.end_field() == IntervalField::kDay);
  const bool as_text = start.Is(kString) && !step.Is(kYearMonthInterval);
  if (!IsDatetime(start) && !as_text && !start.Is(kVoid)) throw WrongOperands(call);
  call.text = fmt::format("{} {} {}", call.given[0].text, sign > 0 ? '+' : '-', call.given[1].text);
  if (stays_date && day_time) {
    const std::string days = fmt::format("extractansiintervaldays({})", call.given[1].text);
    call.text =
        fmt::format("date_add({}, {})", call.given[0].text, sign > 0 ? days : "(- " + days + ")");
  }
  if (stays_date) {
    return call.Map(kDate, [sign](Row& row, int64_t day, Cell interval) {
      const CalendarInterval by = PartsOf(interval);
      if (by.micros != 0) {
        row.Fail("INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION",
                 "cannot add hours, minutes or seconds to a date");
      }
      return Exactly(kDate, AddMonths(day, sign * by.months) + sign * by.days +
                                FloorDiv(sign * by.micros, kMicrosPerDay));
    });
  }
  const DataType type = start.Is(kTimestampNtz) ? start : kTimestamp;
  call.args[0] = call.Cast(call.args[0], type);
  const ExprPtr moved = call.Map(type, [sign](Row& row, int64_t micros, Cell interval) {
    const CalendarInterval by = PartsOf(interval);
    return ShiftTimestamp(micros, sign * by.months, sign * by.days, sign * by.micros,
                          ZoneOf(row.out.type(), row.settings));
  });
  return as_text ? call.Cast(moved, kString) : moved;
}

ExprPtr AddIntervals(Call& call, int64_t sign) {
  UnifyOperands(call);
  const DataType type = *TightestType(call.type(0), call.type(1), call.settings);
  if (IsAnsiInterval(type)) {
    return call.Map(type, [sign](Row& row, int64_t a, int64_t b) {
      return Exactly(row.out.type().id(), a + Int128{sign} * b, kIntervalOverflow);
    });
  }
  return call.Map(type, [sign](CalendarInterval a, CalendarInterval b) {
    return CalendarInterval{static_cast<int32_t>(Exactly(kInt, a.months + sign * b.months)),
                            static_cast<int32_t>(Exactly(kInt, a.days + sign * b.days)),
                            Exactly(kLong, a.micros + Int128{sign} * b.micros)};
  });
}

ExprPtr SubtractTimes(Call& call) {
  for (const ExprPtr& arg : call.args) {
    const DataType& type = arg->type;
    if (!IsDatetime(type) && !type.Is(kString) && !type.Is(kVoid)) throw WrongOperands(call);
  }
  const auto has = [&](TypeId id) { return call.type(0).Is(id) || call.type(1).Is(id); };
  const TypeId type = has(kTimestampNtz) ? kTimestampNtz : has(kTimestamp) ? kTimestamp : kDate;
  if (type == kDate && call.type(1).Is(kString) && !call.settings.ansi) throw WrongOperands(call);
  for (ExprPtr& arg : call.args) arg = call.Cast(arg, type);
  if (type == kDate) {
    return call.Map(
        DataType::Interval(IntervalField::kDay, IntervalField::kDay),
        [](int64_t a, int64_t b) { return Exactly(kLong, Int128{a - b} * kMicrosPerDay); });
  }
  return call.Map(DefaultOfClass("DAY_TIME"), [](Row& row, int64_t a, int64_t b) {
    const TimeZone& zone = ZoneOf(row.args[0].type(), row.settings);
    return Exactly(kLong, Int128{zone.ToLocal(a)} - zone.ToLocal(b));
  });
}

ExprPtr AddOrSubtract(Call& call, int64_t sign) {
  const bool subtracts = sign < 0;
  for (const size_t side : {0, 1}) {
    const DataType other = call.type(1 - side);
    if (!call.type(side).Is(kVoid)) continue;
    if (IsAnsiInterval(other)) call.args[side] = NullOf(other);
    if (!subtracts && IsDatetime(other)) call.args[side] = NullOf(DefaultOfClass("DAY_TIME"));
  }
  if (IsInterval(call.type(0)) && IsInterval(call.type(1))) return AddIntervals(call, sign);
  if (!subtracts && (IsInterval(call.type(0)) || call.type(1).Is(kDate))) SwapOperands(call);
  if (IsInterval(call.type(1))) return MoveTime(call, sign);
  if (call.type(0).Is(kDate) && call.type(1).IsNumeric()) {
    const Text function = subtracts ? "date_sub" : "date_add";
    call.text = call.Print(function);
    return call.Apply(function, {call.args[0], call.args[1]});
  }
  if (!subtracts) throw WrongOperands(call);
  return SubtractTimes(call);
}

ExprPtr ScaleCalendarInterval(Call& call, bool divides) {
  call.text = call.Print(divides ? "divide_interval" : "multiply_interval");
  call.args[1] = call.Cast(call.args[1], kDouble);
  return call.Map(
      kCalendarInterval,
      [divides](Row& row, CalendarInterval value, double by) -> std::optional<CalendarInterval> {
        if (divides && by == 0) return row.Fail("INTERVAL_DIVIDED_BY_ZERO", "division by zero");
        const auto scaled = [&](auto part) {
          return divides ? static_cast<double>(part) / by : static_cast<double>(part) * by;
        };
        const auto days = static_cast<int32_t>(Exactly(kInt, SaturateToLong(scaled(value.days))));
        const double micros = scaled(value.micros) + kMicrosPerDay * (scaled(value.days) - days);
        return CalendarInterval{
            static_cast<int32_t>(Exactly(kInt, SaturateToLong(scaled(value.months)))), days,
            SaturateToLong(std::floor(micros + 0.5))};
      });
}

ExprPtr ScaleInterval(Call& call, Operator op) {
  if (op == kMultiply && !IsInterval(call.type(0))) SwapOperands(call);
  if (call.type(1).Is(kString) || call.type(1).Is(kVoid))
    call.args[1] = call.Cast(call.args[1], kDouble);
  if (!IsInterval(call.type(0)) || !call.type(1).IsNumeric()) throw WrongOperands(call);
  if (call.type(0).Is(kCalendarInterval)) return ScaleCalendarInterval(call, op == kDivide);
  PrintInfix(call, op == kDivide ? "/" : "*");
  const DataType type =
      DefaultOfClass(call.type(0).Is(kDayTimeInterval) ? "DAY_TIME" : "YEAR_MONTH");
  if (call.type(1).IsFloating()) {
    return call.Map(type, [op](Row& row, int64_t value, double by) {
      if (op == kDivide && by == 0) ThrowByZero();
      const auto real = static_cast<double>(value);
      const double scaled = std::round(op == kDivide ? real / by : real * by);
      return Exactly(row.out.type().id(),
                     std::abs(scaled) < 0x1p64 ? static_cast<Int128>(scaled) : Int128{1} << 64);
    });
  }
  call.args[1] = call.Cast(call.args[1], DecimalFor(call.type(1)));
  const DataType wide = DataType::Decimal(kDecimalPrecisionMax, 0);
  const DecimalOperation operation(op, wide, call.type(1), wide);
  return call.Map(type, [op, operation](Row& row, int64_t value, Int128 by) {
    if (op == kDivide && by == 0) ThrowByZero();
    return Exactly(row.out.type().id(), operation(value, by).value_or(Int128{1} << 64));
  });
}

}  // namespace

ExprPtr TimeArithmetic(Call& call, Operator op) {
  const auto is_time = [](const DataType& type) { return IsDatetime(type) || IsInterval(type); };
  if (!is_time(call.type(0)) && !is_time(call.type(1))) return nullptr;
  if (op == kAdd || op == kSubtract) return AddOrSubtract(call, op == kAdd ? 1 : -1);
  if (op == kMultiply || op == kDivide) return ScaleInterval(call, op);
  if (op != kQuotient || !IsAnsiInterval(call.type(0)) || !call.type(1).Is(call.type(0).id())) {
    throw WrongOperands(call);
  }
  return call.Apply("div", {Convert(call.args[0], kLong), Convert(call.args[1], kLong)});
}

}  // namespace headrace::functions
