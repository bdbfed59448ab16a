#include <algorithm>

#include "functions/binding/function.h"
#include "functions/implicit_casts.h"
#include "functions/time/shift.h"
#include "types/interval_text.h"
#include "types/pattern_program.h"

namespace headrace::functions {
namespace {

using enum TypeId;

int64_t Year(int64_t day) { return CivilDate::FromDays(day).year; }
int64_t Month(int64_t day) { return CivilDate::FromDays(day).month; }
int64_t Quarter(int64_t day) { return (Month(day) + 2) / 3; }
int64_t Day(int64_t day) { return CivilDate::FromDays(day).day; }
int64_t FromSunday(int64_t day) { return Weekday(day + 1) + 1; }
int64_t FromMonday(int64_t day) { return Weekday(day) + 1; }
int64_t InYear(int64_t day) { return DayOfYear(day); }
// A week belongs to the year of its Thursday.
int64_t YearOfWeek(int64_t day) { return Year(day - Weekday(day) + 3); }
int64_t Week(int64_t day) { return (DayOfYear(day - Weekday(day) + 3) + 6) / 7; }

ExprPtr ClockField(Call& call, const DataType& type, const ExprPtr& time, int64_t within,
                   int64_t unit) {
  return call.Map(type, {time}, [within, unit](Row& row, int64_t micros) {
    const int64_t part =
        FloorMod(ZoneOf(row.args[0].type(), row.settings).ToLocal(micros), within) / unit;
    row.out.type().Is(kInt) ? row.out.Set(part) : row.out.Set(Int128{part});
  });
}

template <int64_t within, int64_t unit>
ExprPtr Clock(Call& call) {
  return ClockField(call, kInt, call.args[0], within, unit);
}

bool IsOneOf(Text word, Text words) { return std::ranges::count(SplitText(words, ' '), word) > 0; }

std::optional<IntervalField> FieldNamed(Text name) {
  constexpr Text kNames[] = {
      "YEAR Y YEARS YR YRS", "MONTH MON MONS MONTHS",     "DAY D DAYS",
      "HOUR H HOURS HR HRS", "MINUTE M MIN MINS MINUTES", "SECOND S SEC SECONDS SECS"};
  for (size_t i = 0; i < std::size(kNames); ++i) {
    if (IsOneOf(name, kNames[i])) return static_cast<IntervalField>(i);
  }
  return std::nullopt;
}

ExprPtr FieldOfInterval(Call& call, IntervalField field, const ExprPtr& source) {
  using enum IntervalField;
  const DataType& type = source->type;
  if (IsAnsiInterval(type) && (field < type.start_field() || field > type.end_field()))
    return nullptr;
  const DataType result = field == kSecond                  ? DataType::Decimal(8, 6)
                          : field == kYear || field == kDay ? DataType(kInt)
                                                            : DataType(kByte);
  return call.Map(result, {source}, [field](Row& row, Cell interval) {
    const bool calendar = interval.type().Is(kCalendarInterval);
    if (calendar && field == kDay) {
      return row.out.Set(interval.interval().days + interval.interval().micros / kMicrosPerDay);
    }
    int64_t value = !calendar         ? interval.whole()
                    : field <= kMonth ? interval.interval().months
                                      : interval.interval().micros;
    if (field != kYear && field != kDay) {
      value %= IntervalUnit(static_cast<IntervalField>(static_cast<int>(field) - 1));
    }
    field == kSecond ? row.out.Set(Int128{value}) : row.out.Set(value / IntervalUnit(field));
  });
}

ExprPtr FieldOfTime(Call& call, Text name, const ExprPtr& source) {
  constexpr std::pair<Text, int64_t (*)(int64_t)> kOfDates[] = {
      {"YEAROFWEEK", YearOfWeek},
      {"QUARTER QTR", Quarter},
      {"WEEK W WEEKS", Week},
      {"DAYOFWEEK DOW", FromSunday},
      {"DAYOFWEEK_ISO DOW_ISO", FromMonday},
      {"DOY", InYear}};
  for (const auto& [names, function] : kOfDates) {
    if (IsOneOf(name, names)) return call.Map(kInt, {call.Cast(source, kDate)}, function);
  }
  const auto field = FieldNamed(name);
  if (!field) return nullptr;
  constexpr Text kFunctionNames[] = {"year", "month", "day", "hour", "minute"};
  if (field != IntervalField::kSecond)
    return call.Apply(kFunctionNames[static_cast<int>(*field)], {source});
  const ExprPtr time = source->type.Is(kTimestampNtz) ? source : call.Cast(source, kTimestamp);
  return ClockField(call, DataType::Decimal(8, 6), time, kMicrosPerMinute, 1);
}

ExprPtr Extract(Call& call) {
  if (call.name != "date_part") {
    call.text = fmt::format("{}({} FROM {})", call.name, call.given[0].text, call.given[1].text);
  }
  const Value written = call.Constant(0);
  if (written.is_null()) return NullOf(kDouble);
  const std::string name = Upper(written.text());
  const ExprPtr& source = call.args[1];
  const auto field = FieldNamed(name);
  const ExprPtr part = !IsInterval(source->type) ? FieldOfTime(call, name, source)
                       : field                   ? FieldOfInterval(call, *field, source)
                                                 : nullptr;
  if (part) return part;
  throw Error("INVALID_EXTRACT_FIELD", "cannot extract `{}` from {}", written.text(),
              source->type.ToSql());
}

constexpr Function kFunctions[] = {
    NeverFailing({"year(date DATE) -> INT", "The year.", Rows<Year>}),
    NeverFailing({"quarter(date DATE) -> INT", "The quarter, from 1.", Rows<Quarter>}),
    NeverFailing({"month(date DATE) -> INT", "The month, from 1.", Rows<Month>}),
    NeverFailing({"day dayofmonth(date DATE) -> INT", "The day of the month.", Rows<Day>}),
    {"dayofyear(date DATE) -> INT", "The day of the year, from 1.", Rows<InYear>},
    NeverFailing(
        {"dayofweek(date DATE) -> INT", "The day of the week; Sunday is 1.", Rows<FromSunday>}),
    {"weekday(date DATE) -> INT", "The day of the week; Monday is 0.",
     [](int64_t day) { return FromMonday(day) - 1; }},
    {"weekofyear(date DATE) -> INT", "The ISO week.", Rows<Week>},
    {"dayname(date DATE) -> STRING", "Mon, Tue and so on.",
     [](int64_t day) { return Text("MonTueWedThuFriSatSun").substr(size_t{3} * Weekday(day), 3); }},
    {"monthname(date DATE) -> STRING", "Jan, Feb and so on.",
     [](int64_t day) { return kMonthNames[Month(day) - 1].substr(0, 3); }},
    {"hour(time ANY_TIMESTAMP) -> INT", "The hour.", Clock<kMicrosPerDay, kMicrosPerHour>},
    {"minute(time ANY_TIMESTAMP) -> INT", "The minute.", Clock<kMicrosPerHour, kMicrosPerMinute>},
    {"second(time ANY_TIMESTAMP) -> INT", "The whole second.",
     Clock<kMicrosPerMinute, kMicrosPerSecond>},
    {"extract date_part datepart(field STRING, source "
     "DATE|ANY_TIMESTAMP|STRING|DAY_TIME|YEAR_MONTH|INTERVAL!)",
     "A field of a date, a timestamp or an interval.", Extract},
};

}  // namespace

extern constexpr FunctionGroup kTimeFields = {"Dates and times", kFunctions};

}  // namespace headrace::functions
