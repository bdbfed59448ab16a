#include "types/legacy_pattern.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/query_clock.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/text_scanner.h"

namespace headrace {
namespace {

using Number = std::optional<int64_t>;

/// A year of two digits lies in the century that began this long ago.
constexpr int kCenturyStartYearsAgo = 80;
constexpr size_t kDigitsMax = 9;

bool IsNumeric(const PatternStep& step) {
  constexpr std::string_view kAlways = "yYdDFwWuHkKhmsS";
  return kAlways.find(step.letter) != kAlways.npos ||
         ((step.letter == 'M' || step.letter == 'L') && step.count <= 2);
}

/// The strict parser is Java's SimpleDateFormat. The lenient one is Apache's FastDateFormat, in
/// which a field that is too large carries over into the next.
class Parser {
 public:
  Parser(const PatternProgram& program, std::string_view text, const TimeZone& zone)
      : steps_(program.steps),
        lenient_(program.rules == PatternRules::kLegacyLenient),
        scanner_(text),
        zone_(zone) {}

  Number Parse() {
    for (size_t at = 0; at < steps_.size(); ++at) {
      if (!Take(steps_[at], at + 1 < steps_.size() && IsNumeric(steps_[at + 1])))
        return std::nullopt;
    }
    Number local = LocalMicros();
    if (local && in_first_year_ && *local < century_start_) {
      *(week_year_ ? week_year_ : year_) += 100;
      local = LocalMicros();
    }
    if (!local) return std::nullopt;
    // Of a time that occurs twice this takes the later, and the strict parser none in a gap.
    const int64_t earlier = zone_.ToUtc(*local);
    const int64_t next_day = earlier + kMicrosPerDay;
    const int64_t later = *local - (zone_.ToLocal(next_day) - next_day);
    if (zone_.ToLocal(later) == *local) return later;
    return lenient_ || zone_.ToLocal(earlier) == *local ? Number(earlier) : std::nullopt;
  }

 private:
  /// A number that another follows directly has only as many digits as its letters.
  bool Take(const PatternStep& step, bool abuts) {
    if (step.letter == PatternStep::kLiteral)
      return scanner_.TakeBytes(step.literal.size()) == step.literal;
    const size_t before = scanner_.rest().size();
    if (!lenient_ || (IsNumeric(step) && !abuts))
      scanner_.TakeWhile([](char c) { return c == ' ' || c == '\t'; });
    if (!IsNumeric(step)) return TakeText(step);
    const size_t start = scanner_.rest().size();
    const size_t width = step.count - std::min(step.count, before - start);
    const Number value = scanner_.TakeNumber(1, abuts ? std::min(width, kDigitsMax) : kDigitsMax);
    return value && (abuts || !IsDigit(scanner_.Peek())) &&
           Set(step, *value, start - scanner_.rest().size());
  }

  bool Set(const PatternStep& step, int64_t value, size_t digits) {
    const auto set = [&](Number& field, int64_t min, int64_t max) {
      field = value;
      return lenient_ || (value >= min && value <= max);
    };
    const auto set_clock = [&](Number& field, int64_t size) {
      if (!set(field, 1, size)) return false;
      if (value == size) field = 0;
      return true;
    };
    switch (step.letter) {
      case 'y':
      case 'Y':
        if (step.count <= 2 && (lenient_ ? value < 100 : digits == 2)) value = InCentury(value);
        return set(step.letter == 'Y' && !lenient_ ? week_year_ : year_, 1, INT32_MAX);
      case 'M':
      case 'L':
        return set(month_, 1, 12);
      case 'd':
        return set(day_, 1, 31);
      case 'D':
        return set(day_of_year_, 1, 366);
      case 'w':
        return set(week_, 1, 53);
      case 'u':
        weekday_ = value % 7;
        return lenient_ || (value >= 1 && value <= 7);
      case 'H':
        return set(hour_, 0, 23);
      case 'k':
        return set_clock(hour_, 24);
      case 'K':
        return set(hour_of_half_day_, 0, 11);
      case 'h':
        return set_clock(hour_of_half_day_, 12);
      case 'm':
        return set(minute_, 0, 59);
      case 's':
        return set(second_, 0, 59);
      case 'S':
        micros_ = lenient_ ? static_cast<int64_t>(Int128{value} * kMicrosPerSecond /
                                                  kPowersOfTen[std::min<size_t>(step.count, 18)])
                           : value * 1000;
        return lenient_ || value <= 999;
      default:
        throw Unsupported(fmt::format("reading the letter '{}' by Spark 2's rules", step.letter));
    }
  }

  int64_t InCentury(int64_t two_digits) {
    const int64_t now = QueryMicros();
    const int64_t start = AddMonths(FloorDiv(now, kMicrosPerDay), -12 * kCenturyStartYearsAgo);
    const int64_t first = CivilDate::FromDays(start).year;
    century_start_ = start * kMicrosPerDay + FloorMod(now, kMicrosPerDay);
    in_first_year_ = !lenient_ && two_digits == first % 100;
    return first + FloorMod(two_digits - first, 100);
  }

  bool TakeText(const PatternStep& step) {
    const auto name = [&](Number& field, std::span<const std::string_view> names, int first) {
      field = TakeName(scanner_, names, first);
      if (!field) field = TakeName(scanner_, names, first, 3);
      return field.has_value();
    };
    switch (step.letter) {
      case 'G':
        return name(era_, kEraNames, 0);
      case 'M':
      case 'L':
        return name(month_, kMonthNames, 1);
      case 'a':
        return name(half_day_, kHalfDayNames, 0);
      case 'E':
        if (!name(weekday_, kDayNames, 1)) return false;
        *weekday_ %= 7;
        return true;
      case 'X':
        return scanner_.Take('Z') ? SetOffset(0) : TakeOffset(step.count == 3, step.count > 1);
      default:
        if (lenient_ && step.letter == 'Z' && step.count == 2) return TakeText({'X', 3});
        return TakeNamedZone();
    }
  }

  bool TakeNamedZone() {
    const bool prefixed = scanner_.TakeText("GMT");
    if (scanner_.Peek() == '+' || scanner_.Peek() == '-')
      return TakeOffset(prefixed, true, prefixed);
    if (prefixed) return SetOffset(0);
    // Such a name stands for one offset, whatever the season.
    static constexpr std::pair<std::string_view, int> kHours[] = {
        {"UTC", 0},  {"EST", -5}, {"EDT", -4}, {"CST", -6}, {"CDT", -5}, {"MST", -7},
        {"MDT", -6}, {"PST", -8}, {"PDT", -7}, {"CEST", 2}, {"CET", 1},  {"JST", 9}};
    for (const auto& [name, hours] : kHours) {
      if (scanner_.TakeText(name)) return SetOffset(hours * 3600);
    }
    const std::string_view name = scanner_.TakeWhile(IsLetter);
    if (name.size() < 3) return false;
    throw Unsupported(fmt::format("the zone name '{}' by Spark 2's rules", Excerpt(name)));
  }

  bool TakeOffset(bool colon, bool has_minutes, bool short_hours = false) {
    if (scanner_.Peek() != '+' && scanner_.Peek() != '-') return false;
    const int sign = scanner_.TakeSign();
    const Number hours = scanner_.TakeNumber(short_hours ? 1 : 2, 2);
    if (colon && !scanner_.Take(':')) return false;
    const Number minutes = has_minutes ? scanner_.TakeNumber(2, 2) : 0;
    return hours && minutes && *hours <= 23 && *minutes <= 59 &&
           SetOffset(sign * static_cast<int32_t>(*hours * 3600 + *minutes * 60));
  }

  bool SetOffset(int32_t seconds) {
    zone_ = TimeZone::Fixed(seconds);
    return true;
  }

  Number Days() const {
    int64_t year = week_year_.value_or(year_.value_or(1970));
    if (era_ == 0) year = 1 - year;
    const bool by_week = week_year_ || (week_ && !day_ && !day_of_year_);
    if (by_week || day_of_year_ || weekday_) RequireGregorian(year);
    const int64_t first = AddMonths(CivilDate{year}.ToDays(), month_.value_or(1) - 1);
    const int64_t days =
        by_week        ? FirstLegacyWeek(year) + 7 * (week_.value_or(1) - 1) + weekday_.value_or(0)
        : day_of_year_ ? CivilDate{year}.ToDays() + *day_of_year_ - 1
        : weekday_ && !day_ ? first + FloorMod(*weekday_ - DayOfLegacyWeek(first), 7)
                            : first + day_.value_or(1) - 1;
    if (lenient_) return days;
    if (week_year_) return days < FirstLegacyWeek(year + 1) ? Number(days) : std::nullopt;
    const CivilDate date = CivilDate::FromDays(days);
    const bool agrees = date.year == year && month_.value_or(date.month) == date.month &&
                        day_.value_or(date.day) == date.day &&
                        (!weekday_ || weekday_ == DayOfLegacyWeek(days));
    return agrees ? Number(days) : std::nullopt;
  }

  Number LocalMicros() const {
    const Number days = Days();
    const int64_t hour = hour_.value_or(half_day_.value_or(0) * 12 + hour_of_half_day_.value_or(0));
    if (!days || (!lenient_ && half_day_.value_or(hour / 12) != hour / 12)) return std::nullopt;
    const Int128 micros = Int128{*days} * kMicrosPerDay + Int128{hour} * kMicrosPerHour +
                          minute_.value_or(0) * kMicrosPerMinute +
                          second_.value_or(0) * kMicrosPerSecond + micros_;
    constexpr int64_t kMicrosMax = INT64_MAX - 3 * kMicrosPerDay;
    return micros >= -kMicrosMax && micros <= kMicrosMax ? Number(micros) : std::nullopt;
  }

  std::span<const PatternStep> steps_;
  bool lenient_;
  TextScanner scanner_;
  TimeZone zone_;
  Number era_, year_, week_year_, month_, day_, day_of_year_, week_, weekday_;
  Number half_day_, hour_, hour_of_half_day_, minute_, second_;
  int64_t micros_ = 0;
  int64_t century_start_ = 0;
  bool in_first_year_ = false;
};

}  // namespace

int DayOfLegacyWeek(int64_t days) { return (Weekday(days) + 1) % 7; }

int64_t FirstLegacyWeek(int64_t year) {
  const int64_t first = CivilDate{year}.ToDays();
  return first - DayOfLegacyWeek(first);
}

void RequireGregorian(int64_t year) {
  if (year <= 1582) throw Unsupported("weeks and days of the year before 1583 by Spark 2's rules");
}

std::optional<int64_t> ParseLegacy(const PatternProgram& program, std::string_view text,
                                   const TimeZone& zone) {
  return Parser(program, text, zone).Parse();
}

}  // namespace headrace
