#include "functions/binding/function.h"
#include "functions/implicit_casts.h"
#include "functions/time/shift.h"

namespace headrace::functions {
namespace {

using enum TypeId;
using Whole = std::optional<int64_t>;

constexpr const char* kOutOfBounds = "DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION";

Whole MakeDate(Row& row, int64_t year, int64_t month, int64_t day) {
  const CivilDate date{year, static_cast<int>(month), static_cast<int>(day)};
  if (date.valid() && date.ToDays() == WrapTo(kDate, date.ToDays())) return date.ToDays();
  return row.Fail(kOutOfBounds, "{}-{}-{} is not a date", year, month, day);
}

Whole MakeTimestamp(Row& row, int64_t year, int64_t month, int64_t day, int64_t hour,
                    int64_t minute, Int128 micros) {
  if (row.args.size() > 6 && row.arg(6).null()) return std::nullopt;
  if (micros > kMicrosPerMinute && micros < kMicrosPerMinute + kMicrosPerSecond) {
    return row.Fail("INVALID_FRACTION_OF_SECOND", "second 60 may have no fraction");
  }
  const Whole date = MakeDate(row, year, month, day);
  if (!date) return std::nullopt;
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || micros < 0 ||
      micros > kMicrosPerMinute) {
    return row.Fail(kOutOfBounds, "{}:{}:{} is not a time of day", hour, minute,
                    micros / kMicrosPerSecond);
  }
  const int64_t local = Exactly(kLong, Int128{*date} * kMicrosPerDay + hour * kMicrosPerHour +
                                           minute * kMicrosPerMinute + micros);
  if (row.args.size() == 6 || row.out.type().Is(kTimestampNtz))
    return ZoneOf(row.out.type(), row.settings).ToUtc(local);
  if (const auto zone = TimeZone::Find(row.arg(6).text())) return zone->ToUtc(local);
  return row.Fail("INVALID_TIMEZONE", "'{}' is not a time zone", Excerpt(row.arg(6).text()));
}

ExprPtr Timestamp(Call& call) {
  if (call.name == "try_make_timestamp") call.text = call.Print(call.name, 6);
  if (call.name.ends_with("timestamp")) call.result = call.settings.dialect.timestamp_type;
  call.args[5] = call.Cast(call.args[5], DataType::Decimal(16, 6));
  return call.Map(MakeTimestamp);
}

/// Gives the last argument, the seconds, as microseconds.
void PrepareSeconds(Call& call, size_t index) {
  if (call.args.size() == index) {
    call.args.push_back(IntLiteral(0));
    call.text.insert(call.text.size() - 1, ", 0.000000");
  }
  call.args[index] = call.Cast(call.args[index], DataType::Decimal(18, 6));
}

std::optional<CalendarInterval> MakeInterval(Row& row, int64_t years, int64_t months, int64_t weeks,
                                             int64_t days, int64_t hours, int64_t minutes,
                                             Int128 micros) {
  months += years * 12;
  days += weeks * 7;
  micros += Int128{hours} * kMicrosPerHour + Int128{minutes} * kMicrosPerMinute;
  const CalendarInterval interval{static_cast<int32_t>(months), static_cast<int32_t>(days),
                                  static_cast<int64_t>(micros)};
  if (interval.months == months && interval.days == days && interval.micros == micros)
    return interval;
  return row.Fail("ARITHMETIC_OVERFLOW", "the interval is out of range");
}

ExprPtr Interval(Call& call) {
  PrepareSeconds(call, 6);
  return call.Map(MakeInterval);
}

constexpr const char* kOverflow = "INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION";

ExprPtr DayTime(Call& call) {
  PrepareSeconds(call, 3);
  return call.Map([](int64_t days, int64_t hours, int64_t minutes, Int128 micros) {
    return Exactly(kLong, ((Int128{days} * 24 + hours) * 60 + minutes) * kMicrosPerMinute + micros,
                   kOverflow);
  });
}

#define HEADRACE_CLOCK "(year INT, month INT, day INT, hour INT, min INT, sec NUMERIC"
#define HEADRACE_UNITS                                                                      \
  "(years INT = 0, months INT = 0, weeks INT = 0, days INT = 0, hours INT = 0, mins INT = " \
  "0, [secs NUMERIC]) -> INTERVAL"

constexpr Function kFunctions[] = {
    {"make_date(year INT, month INT, day INT) -> DATE", "A date from its fields.", Rows<MakeDate>},
    {"make_timestamp make_timestamp_ltz" HEADRACE_CLOCK ", [zone STRING]) -> TIMESTAMP",
     "A timestamp from its fields.", Timestamp},
    {"make_timestamp try_make_timestamp(date DATE)", "The date's midnight.",
     [](Call& call) { return call.Cast(call.args[0], kTimestamp); }},
    {"make_timestamp_ntz" HEADRACE_CLOCK ") -> TIMESTAMP_NTZ", "The same without a time zone.",
     Timestamp},
    {"try_make_timestamp try_make_timestamp_ltz" HEADRACE_CLOCK ", [zone STRING]) -> TIMESTAMP",
     "As `make_timestamp`, but NULL for bad fields.", Lenient<Timestamp>},
    {"try_make_timestamp_ntz" HEADRACE_CLOCK ") -> TIMESTAMP_NTZ", "The same without a time zone.",
     Lenient<Timestamp>},
    {"make_interval" HEADRACE_UNITS, "A calendar interval.", Interval},
    {"try_make_interval" HEADRACE_UNITS, "The same, but NULL on overflow.", Lenient<Interval>},
    {"make_dt_interval(days INT = 0, hours INT = 0, mins INT = 0, [secs NUMERIC]) -> DAY_TIME",
     "A day-time interval.", DayTime},
    {"make_ym_interval(years INT = 0, months INT = 0) -> YEAR_MONTH", "A year-month interval.",
     [](int64_t years, int64_t months) { return Exactly(kInt, years * 12 + months, kOverflow); }},
};

}  // namespace

extern constexpr FunctionGroup kTimeMaking = {"Dates and times", kFunctions};

}  // namespace headrace::functions
