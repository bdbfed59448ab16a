#include <cmath>

#include "functions/binding/function.h"
#include "functions/time/shift.h"

namespace headrace::functions {
namespace {

using enum TypeId;
using Whole = std::optional<int64_t>;

/// A unit is a number of months or else of microseconds.
struct Unit {
  Text name;
  int64_t months = 0;
  int64_t micros = 0;
};

constexpr int64_t kMicrosPerWeek = 7 * kMicrosPerDay;
constexpr Unit kUnits[] = {{"DAY", 0, kMicrosPerDay},       {"MONTH", 1},
                           {"HOUR", 0, kMicrosPerHour},     {"YEAR", 12},
                           {"MINUTE", 0, kMicrosPerMinute}, {"QUARTER", 3},
                           {"SECOND", 0, kMicrosPerSecond}, {"WEEK", 0, kMicrosPerWeek},
                           {"MILLISECOND", 0, 1000},        {"MICROSECOND", 0, 1}};
constexpr Unit kShortUnits[] = {
    {"YYYY", 12}, {"YY", 12}, {"MM", 1}, {"MON", 1}, {"DD", 0, kMicrosPerDay}};

const Unit* FindUnit(std::span<const Unit> units, Text name) {
  for (const Unit& unit : units) {
    if (EqualsIgnoreCase(unit.name, name)) return &unit;
  }
  return nullptr;
}

const Unit* TruncationUnit(Text name) {
  const Unit* unit = FindUnit(kUnits, name);
  return unit ? unit : FindUnit(kShortUnits, name);
}

int64_t TruncateDay(int64_t day, const Unit& unit) {
  if (unit.months == 0) return unit.micros == kMicrosPerWeek ? day - Weekday(day) : day;
  const CivilDate date = CivilDate::FromDays(day);
  return CivilDate{date.year, date.month - (date.month - 1) % static_cast<int>(unit.months)}
      .ToDays();
}

Whole TruncateDate(int64_t day, Text name) {
  const Unit* unit = TruncationUnit(name);
  if (!unit || (unit->months == 0 && unit->micros < kMicrosPerWeek)) return std::nullopt;
  return TruncateDay(day, *unit);
}

Whole TruncateTime(Row& row, Text name, int64_t micros) {
  const Unit* unit = TruncationUnit(name);
  if (!unit) return std::nullopt;
  const TimeZone& zone = row.settings.zone;
  const int64_t local = zone.ToLocal(micros);
  if (unit->months == 0 && unit->micros <= kMicrosPerDay) {
    return ToUtcNear(local - FloorMod(local, unit->micros), micros, zone);
  }
  return zone.ToUtc(TruncateDay(FloorDiv(local, kMicrosPerDay), *unit) * kMicrosPerDay);
}

Unit UnitArgument(Call& call) {
  const Value name = call.Constant(0);
  const bool adds = call.name.ends_with("add");
  const Text text = name.is_null() ? "NULL" : Text(name.text());
  const Unit* unit = FindUnit(kUnits, adds && EqualsIgnoreCase(text, "DAYOFYEAR") ? "DAY" : text);
  if (!unit)
    throw Error("INVALID_PARAMETER_VALUE.DATETIME_UNIT", "`{}` is not a unit of time", text);
  return *unit;
}

ExprPtr AddUnits(Call& call) {
  return call.Map([unit = UnitArgument(call)](Row& row, Text, int64_t count, int64_t micros) {
    const bool days = unit.micros >= kMicrosPerDay;
    const auto times = [&](TypeId type, int64_t each) {
      return Exactly(type, Int128{count} * each, "DATETIME_OVERFLOW");
    };
    return ShiftTimestamp(
        micros, times(kInt, unit.months), times(kInt, unit.micros / kMicrosPerDay),
        days ? 0 : times(kLong, unit.micros), ZoneOf(row.out.type(), row.settings));
  });
}

struct WallClock {
  CivilDate date;
  int64_t micros_of_day;

  WallClock(int64_t micros, const TimeZone& zone)
      : date(CivilDate::FromDays(FloorDiv(zone.ToLocal(micros), kMicrosPerDay))),
        micros_of_day(FloorMod(zone.ToLocal(micros), kMicrosPerDay)) {}
  int64_t months() const { return date.year * 12 + date.month; }
  int64_t micros_of_month() const { return date.day * kMicrosPerDay + micros_of_day; }
  bool ends_month() const { return date.day == DaysInMonth(date.year, date.month); }
};

ExprPtr CountUnits(Call& call) {
  return call.Map([unit = UnitArgument(call)](Row& row, Text, int64_t start, int64_t end) {
    const TimeZone& zone = row.settings.zone;
    if (unit.months == 0)
      return Exactly(kLong, (Int128{zone.ToLocal(end)} - zone.ToLocal(start)) / unit.micros);
    const WallClock from(start, zone);
    const WallClock to(end, zone);
    const int64_t months = to.months() - from.months();
    const int64_t ahead = to.micros_of_month() - from.micros_of_month();
    return (months - (months > 0 && ahead < 0) + (months < 0 && ahead > 0)) / unit.months;
  });
}

double MonthsBetween(Row& row, int64_t end, int64_t start, bool rounds) {
  const TimeZone& zone = row.settings.zone;
  const WallClock to(end, zone);
  const WallClock from(start, zone);
  const auto months = static_cast<double>(to.months() - from.months());
  if (to.date.day == from.date.day || (to.ends_month() && from.ends_month())) return months;
  const auto seconds_of = [&](int64_t micros, const WallClock& clock) {
    const int64_t midnight = zone.ToUtc(clock.date.ToDays() * kMicrosPerDay);
    return (clock.date.day * kMicrosPerDay + micros - midnight) / kMicrosPerSecond;
  };
  const double exact =
      months + static_cast<double>(seconds_of(end, to) - seconds_of(start, from)) / (31 * 86'400);
  return rounds ? std::floor(exact * 1e8 + 0.5) / 1e8 : exact;
}

Whole NextDay(Row& row, int64_t day, Text name) {
  constexpr Text kDays[] = {"MONDAY", "TUESDAY",  "WEDNESDAY", "THURSDAY",
                            "FRIDAY", "SATURDAY", "SUNDAY"};
  for (int64_t next = day + 1; next <= day + 7; ++next) {
    const Text full = kDays[Weekday(next)];
    const bool shortened = name.size() == 2 || name.size() == 3;
    if (EqualsIgnoreCase(name, shortened ? full.substr(0, name.size()) : full)) return next;
  }
  return row.Fail("ILLEGAL_DAY_OF_WEEK", "'{}' is not a day of the week", Excerpt(name));
}

int64_t LastDay(int64_t day) {
  const CivilDate date = CivilDate::FromDays(day);
  return day - date.day + DaysInMonth(date.year, date.month);
}

template <int sign>
ExprPtr AddDays(Call& call) {
  if (!call.type(1).Is(kString) && call.type(1).id() > kInt) throw call.WrongType(1, "INT");
  call.args[1] = call.Cast(call.args[1], kInt);
  return call.Map(+[](int64_t day, int64_t count) { return day + sign * count; });
}

ExprPtr Bucket(Call& call) {
  const Value size = call.Constant(0);
  if (!size.is_null() && size.integer() <= 0) {
    throw call.Mismatch("VALUE_OUT_OF_RANGE", "the bucket's size must be positive");
  }
  if (call.given[1].expr->type.Is(kVoid) && call.args.size() > 2) call.result = call.type(2);
  const TimeZone zone = ZoneOf(call.result, call.settings);
  if (call.args.size() == 2) {
    call.args.push_back(kernel::MakeLiteral(zone.ToUtc(0), call.result));
    call.text.insert(call.text.size() - 1,
                     fmt::format(", {} '1970-01-01 00:00:00'", call.result.ToSql()));
  }
  call.args[2] = call.Cast(call.args[2], call.result);
  return call.Map([zone](Row& row, int64_t width, int64_t time, int64_t origin) {
    const bool months = row.args[0].type().Is(kYearMonthInterval);
    const auto start = [&](int64_t n) {
      if (months) return ShiftTimestamp(origin, n * width, 0, 0, zone);
      const int64_t span = Exactly(kLong, Int128{n} * width);
      if (width < kMicrosPerDay) return Exactly(kLong, Int128{origin} + span);
      return ShiftTimestamp(origin, 0, span / kMicrosPerDay, span % kMicrosPerDay, zone);
    };
    int64_t n = FloorDiv(months ? WallClock(time, zone).months() - WallClock(origin, zone).months()
                                : Exactly(kLong, Int128{time} - origin),
                         width);
    while (start(n) > time) --n;
    while (start(n + 1) <= time) ++n;
    return start(n);
  });
}

constexpr Function kFunctions[] = {
    {"date_add dateadd:date_add(date DATE, days ANY) -> DATE", "That many days later.", AddDays<1>},
    {"date_sub(date DATE, days ANY) -> DATE", "That many days earlier.", AddDays<-1>},
    {"datediff date_diff(end DATE, start DATE) -> INT", "The days from start to end.",
     [](int64_t end, int64_t start) { return end - start; }},
    {"add_months(date DATE, months INT) -> DATE", "That many months later.",
     [](int64_t day, int64_t months) { return Exactly(kDate, AddMonths(day, months)); }},
    {"months_between(end TIMESTAMP, start TIMESTAMP, round BOOLEAN = true) -> DOUBLE",
     "The months from start to end, with a fraction in 31sts.", Rows<MonthsBetween>},
    {"last_day(date DATE) -> DATE", "The month's last day.", Rows<LastDay>},
    {"next_day(date DATE, weekday STRING) -> DATE", "The first later date on that weekday.",
     Rows<NextDay>},
    {"timestampadd dateadd:timestampadd date_add:timestampadd(unit STRING, count BIGINT, time "
     "ANY_TIMESTAMP) -> time",
     "That many units later.", AddUnits},
    {"timestampdiff datediff:timestampdiff date_diff:timestampdiff timediff:timestampdiff(unit "
     "STRING, start TIMESTAMP, end TIMESTAMP) -> BIGINT",
     "The whole units from start to end.", CountUnits},
    {"trunc(date DATE, unit STRING) -> DATE", "The first day of its year, quarter, month or week.",
     Rows<TruncateDate>},
    {"date_trunc(unit STRING, time TIMESTAMP) -> TIMESTAMP",
     "The start of the unit that holds the time.", Rows<TruncateTime>},
    {"time_bucket(size DAY_TIME|YEAR_MONTH!, time ANY_TIMESTAMP!, [origin ANY_TIMESTAMP!]) -> time",
     "The start of the bucket that holds the time.", Bucket},
};

}  // namespace

extern constexpr FunctionGroup kTimeMoving = {"Dates and times", kFunctions};

}  // namespace headrace::functions
