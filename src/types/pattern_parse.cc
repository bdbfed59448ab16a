#include <algorithm>
#include <span>
#include <utility>

#include "types/calendar.h"
#include "types/datetime_pattern.h"
#include "types/legacy_pattern.h"
#include "types/pattern_program.h"
#include "types/text_scanner.h"
#include "types/value.h"

namespace headrace {
namespace {

using Number = std::optional<int64_t>;

/// What the text has said so far.
struct Fields {
  Number era, year, month, day, day_of_year;
  Number half_day, hour, hour_of_half_day, minute, second, micros;
  Number offset_seconds;
  std::optional<TimeZone> zone;
};

/// A field that the text gives twice must agree with itself.
bool Assign(Number& field, Number value, int64_t min, int64_t max) {
  if (!value || *value < min || *value > max || (field && field != value)) return false;
  field = value;
  return true;
}

Number TakeDigits(TextScanner& scanner, const PatternStep& step) {
  size_t count = step.digits_max;
  if (step.digits_min != count && step.digits_reserved > 0) {
    const size_t present = TextScanner(scanner).TakeWhile(IsDigit).size();
    count = std::clamp(present - std::min(present, step.digits_reserved), step.digits_min, count);
  }
  return scanner.TakeNumber(step.digits_min, count);
}

Number TakeYear(TextScanner& scanner, const PatternStep& step) {
  if (step.count == 2) {
    const Number year = TakeDigits(scanner, step);
    return year ? Number(2000 + *year) : year;
  }
  const bool plus = step.count >= 4 && scanner.Take('+');
  const bool minus = !plus && scanner.Take('-');
  const size_t before = scanner.rest().size();
  const Number year = TakeDigits(scanner, step);
  // A padded year has a plus sign exactly when it is wider than its padding.
  const bool wide = before - scanner.rest().size() > step.count;
  if (!year || (step.count >= 4 && !minus && wide != plus)) return std::nullopt;
  return minus ? -*year : *year;
}

Number TakeOffset(TextScanner& scanner, char letter, size_t count) {
  const bool localized = letter == 'O' || (letter == 'Z' && count == 4);
  if (localized && !scanner.TakeText("GMT")) return std::nullopt;
  if ((letter == 'X' || (letter == 'Z' && count == 5)) && scanner.TakeText("Z")) return 0;
  if (scanner.Peek() != '+' && scanner.Peek() != '-') return localized ? Number(0) : std::nullopt;
  if (letter == 'Z' && count < 4) count = 2;
  const bool colons = localized || count == 3 || count == 5;
  const auto take_part = [&]() -> Number {
    TextScanner ahead = scanner;
    const Number part = !colons || ahead.Take(':') ? ahead.TakeNumber(2, 2) : std::nullopt;
    if (!part || *part > 59) return std::nullopt;
    scanner = ahead;
    return part;
  };
  const int sign = scanner.TakeSign();
  const Number hours = scanner.TakeNumber(localized && count == 1 ? 1 : 2, 2);
  const Number minutes = take_part();
  if (!hours || (!minutes && count > 1)) return std::nullopt;
  const Number seconds = count >= 4 ? take_part() : std::nullopt;
  return sign * (*hours * 3600 + minutes.value_or(0) * 60 + seconds.value_or(0));
}

std::optional<TimeZone> FindAbbreviatedZone(std::string_view name) {
  static constexpr std::pair<std::string_view, std::string_view> kRegions[] = {
      {"EST", "America/New_York"}, {"EDT", "America/New_York"},    {"CDT", "America/Chicago"},
      {"MST", "America/Denver"},   {"MDT", "America/Denver"},      {"CEST", "Europe/Paris"},
      {"BST", "Europe/London"},    {"PDT", "America/Los_Angeles"}, {"EEST", "Europe/Bucharest"}};
  for (const auto& [abbreviation, region] : kRegions) {
    if (name == abbreviation) return TimeZone::Find(region);
  }
  return TimeZone::Find(name);
}

/// Takes the longest start of the text that is a zone.
std::optional<TimeZone> TakeZone(TextScanner& scanner, bool abbreviations) {
  constexpr size_t kNameBytesMax = 40;
  std::string_view name = scanner.rest().substr(0, kNameBytesMax);
  for (name = name.substr(0, name.find(' ')); !name.empty(); name.remove_suffix(1)) {
    if (auto zone = abbreviations ? FindAbbreviatedZone(name) : TimeZone::Find(name)) {
      scanner.TakeBytes(name.size());
      return zone;
    }
  }
  return std::nullopt;
}

/// For a clock that shows `size` in place of 0.
bool AssignClockHour(Number& field, Number value, int64_t size) {
  return value && *value >= 1 && *value <= size && Assign(field, *value % size, 0, size);
}

bool TakeField(TextScanner& scanner, const PatternStep& step, Fields& fields) {
  switch (step.letter) {
    case PatternStep::kLiteral:
      return scanner.TakeText(step.literal);
    case 'G':
      return Assign(fields.era, TakeName(scanner, step.count == 4 ? kFullEraNames : kEraNames, 0),
                    0, 1);
    case 'y':
      return Assign(fields.year, TakeYear(scanner, step), -999'999'999, 999'999'999);
    case 'M':
    case 'L':
      return Assign(fields.month,
                    step.count <= 2
                        ? TakeDigits(scanner, step)
                        : TakeName(scanner, kMonthNames, 1, step.count == 3 ? 3 : SIZE_MAX),
                    1, 12);
    case 'd':
      return Assign(fields.day, TakeDigits(scanner, step), 1, 31);
    case 'D':
      return Assign(fields.day_of_year, TakeDigits(scanner, step), 1, 366);
    case 'a':
      return Assign(fields.half_day, TakeName(scanner, kHalfDayNames, 0), 0, 1);
    case 'H':
      return Assign(fields.hour, TakeDigits(scanner, step), 0, 23);
    case 'k':
      return AssignClockHour(fields.hour, TakeDigits(scanner, step), 24);
    case 'K':
      return Assign(fields.hour_of_half_day, TakeDigits(scanner, step), 0, 11);
    case 'h':
      return AssignClockHour(fields.hour_of_half_day, TakeDigits(scanner, step), 12);
    case 'm':
      return Assign(fields.minute, TakeDigits(scanner, step), 0, 59);
    case 's':
      return Assign(fields.second, TakeDigits(scanner, step), 0, 59);
    case 'S':
      return IsDigit(scanner.Peek()) &&
             Assign(fields.micros, scanner.TakeMicros(step.count), 0, kMicrosPerSecond);
    case 'V':
    case 'z':
      fields.zone = TakeZone(scanner, step.letter == 'z');
      return fields.zone.has_value();
    case 'O':
    case 'X':
    case 'x':
    case 'Z':
      return Assign(fields.offset_seconds, TakeOffset(scanner, step.letter, step.count), -64'800,
                    64'800);
    default:
      return false;
  }
}

/// Runs the steps from `at` to the end of their section, and leaves `at` past that end.
bool TakeSection(std::span<const PatternStep> steps, size_t& at, TextScanner& scanner,
                 Fields& fields, bool matching = true) {
  while (at < steps.size()) {
    const PatternStep& step = steps[at++];
    if (step.letter == PatternStep::kOptionalEnd) break;
    if (step.letter != PatternStep::kOptionalStart) {
      matching = matching && TakeField(scanner, step, fields);
      continue;
    }
    TextScanner ahead = scanner;
    Fields with_section = fields;
    if (TakeSection(steps, at, ahead, with_section, matching)) {
      scanner = ahead;
      fields = std::move(with_section);
    }
  }
  return matching;
}

Number ResolveDays(const Fields& fields) {
  int64_t year = fields.year.value_or(1970);
  if (fields.era == 0) year = 1 - year;
  if (!fields.day_of_year) {
    const CivilDate date{year, static_cast<int>(fields.month.value_or(1)),
                         static_cast<int>(fields.day.value_or(1))};
    return date.valid() ? Number(date.ToDays()) : std::nullopt;
  }
  const int64_t days = CivilDate{year}.ToDays() + *fields.day_of_year - 1;
  const CivilDate date = CivilDate::FromDays(days);
  const bool agrees = date.year == year && fields.month.value_or(date.month) == date.month &&
                      fields.day.value_or(date.day) == date.day;
  return agrees ? Number(days) : std::nullopt;
}

Number ResolveLocalMicros(const Fields& fields) {
  const Number days = ResolveDays(fields);
  const int64_t hour =
      fields.hour.value_or(fields.half_day.value_or(0) * 12 + fields.hour_of_half_day.value_or(0));
  if (!days || fields.half_day.value_or(hour / 12) != hour / 12) return std::nullopt;
  const Int128 micros = Int128{*days} * kMicrosPerDay + hour * kMicrosPerHour +
                        fields.minute.value_or(0) * kMicrosPerMinute +
                        fields.second.value_or(0) * kMicrosPerSecond + fields.micros.value_or(0);
  return micros == static_cast<int64_t>(micros) ? Number(micros) : std::nullopt;
}

bool Parse(const PatternProgram& program, std::string_view text, Fields& fields) {
  TextScanner scanner(text);
  size_t at = 0;
  return TakeSection(program.steps, at, scanner, fields) && scanner.done();
}

}  // namespace

std::optional<int64_t> TakeName(TextScanner& scanner, std::span<const std::string_view> names,
                                int first, size_t length) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (scanner.TakeText(names[i].substr(0, length))) return first + static_cast<int64_t>(i);
  }
  return std::nullopt;
}

std::optional<int64_t> DateTimePattern::ParseTimestamp(std::string_view text,
                                                       const TimeZone& zone) const {
  if (program_->rules != PatternRules::kCurrent) return ParseLegacy(*program_, text, zone);
  Fields fields;
  const Number local = Parse(*program_, text, fields) ? ResolveLocalMicros(fields) : std::nullopt;
  if (!local) return std::nullopt;
  if (fields.zone) return fields.zone->ToUtc(*local);
  if (fields.offset_seconds) return *local - *fields.offset_seconds * kMicrosPerSecond;
  return zone.ToUtc(*local);
}

std::optional<int64_t> DateTimePattern::ParseTimestampNtz(std::string_view text) const {
  Fields fields;
  return Parse(*program_, text, fields) ? ResolveLocalMicros(fields) : std::nullopt;
}

std::optional<int32_t> DateTimePattern::ParseDate(std::string_view text) const {
  if (program_->rules != PatternRules::kCurrent) {
    const Number micros = ParseLegacy(*program_, text, {});
    return micros ? std::optional<int32_t>(FloorDiv(*micros, kMicrosPerDay)) : std::nullopt;
  }
  Fields fields;
  const Number days = Parse(*program_, text, fields) ? ResolveDays(fields) : std::nullopt;
  if (!days || !std::in_range<int32_t>(*days)) return std::nullopt;
  return static_cast<int32_t>(*days);
}

}  // namespace headrace
