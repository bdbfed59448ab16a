#include <fmt/format.h>

#include "base/error.h"
#include "types/calendar.h"
#include "types/datetime_pattern.h"
#include "types/legacy_pattern.h"
#include "types/pattern_program.h"

namespace headrace {
namespace {

constexpr std::array<std::string_view, 4> kQuarterNames = {"1st quarter", "2nd quarter",
                                                           "3rd quarter", "4th quarter"};

class Formatter {
 public:
  Formatter(int64_t micros, const TimeZone& zone, bool has_era, std::string& out)
      : utc_(micros), local_(zone.ToLocal(micros)), zone_(zone), has_era_(has_era), out_(out) {}

  void Append(const PatternStep& step) {
    if (step.letter == 'y') return AppendYear(step.count);
    if (step.digits_min > 0) return AppendNumber(Number(step.letter), step.digits_min);
    const auto name = [&](std::string_view full) {
      return step.count == 4 ? full : full.substr(0, 3);
    };
    switch (step.letter) {
      case 'M':
      case 'L':
        out_ += name(kMonthNames[date_.month - 1]);
        return;
      case 'E':
        out_ += name(kDayNames[Weekday(days_)]);
        return;
      case 'Q':
      case 'q':
        out_ += step.count == 4 ? std::string(kQuarterNames[Number('Q') - 1])
                                : fmt::format("Q{}", Number('Q'));
        return;
      case 'G':
        out_ += (step.count == 4 ? kFullEraNames : kEraNames)[date_.year > 0];
        return;
      case 'a':
        out_ += kHalfDayNames[Number('H') / 12];
        return;
      case 'S':
        AppendNumber(time_ % kMicrosPerSecond * 1000, 9);
        out_.resize(out_.size() - 9 + step.count);
        return;
      case 'V':
        out_ += zone_.name();
        return;
      case 'z':
        out_ += zone_.DisplayName(utc_, step.count == 4);
        return;
      case 'O':
      case 'X':
      case 'x':
      case 'Z':
        return AppendOffset(step.letter, step.count);
      default:
        out_ += step.literal;
    }
  }

  void AppendLegacy(const PatternStep& step) {
    constexpr std::string_view kByWeeks = "YwWuFED";
    if (kByWeeks.find(step.letter) != kByWeeks.npos) RequireGregorian(date_.year);
    if (date_.year < 1900 && !zone_.is_utc() &&
        std::string_view("XZz").find(step.letter) != kByWeeks.npos)
      throw Unsupported("a zone's offset before 1900 by Spark 2's rules");
    const int64_t week_year = date_.year + (days_ >= FirstLegacyWeek(date_.year + 1));
    const auto number = [&](int64_t value) { AppendNumber(value, step.count); };
    switch (step.letter) {
      case 'y':
      case 'Y': {
        const int64_t year = step.letter == 'Y' ? week_year : std::max(date_.year, 1 - date_.year);
        return number(step.count == 2 ? year % 100 : year);
      }
      case 'w':
        return number((days_ - FirstLegacyWeek(week_year)) / 7 + 1);
      case 'W':
        return number((date_.day - 1 + DayOfLegacyWeek(days_ - date_.day + 1)) / 7 + 1);
      case 'u':
        return number(Weekday(days_) + 1);
      case 'F':
        return number((date_.day - 1) / 7 + 1);
      case 'S':
        return number(time_ % kMicrosPerSecond / 1000);
      case 'G':
      case 'Z':
        return Append({step.letter, 1});
      default:
        return Append(step.digits_min > 0 || step.count <= 4 ? step : PatternStep{step.letter, 4});
    }
  }

 private:
  int64_t Number(char letter) const {
    const int64_t hour = time_ / kMicrosPerHour;
    switch (letter) {
      case 'M':
      case 'L':
        return date_.month;
      case 'd':
        return date_.day;
      case 'D':
        return DayOfYear(days_);
      case 'F':
        return (date_.day - 1) % 7 + 1;
      case 'H':
        return hour;
      case 'k':
        return hour == 0 ? 24 : hour;
      case 'K':
        return hour % 12;
      case 'h':
        return (hour + 11) % 12 + 1;
      case 'm':
        return time_ / kMicrosPerMinute % 60;
      case 's':
        return time_ / kMicrosPerSecond % 60;
      default:
        return (date_.month + 2) / 3;
    }
  }

  void AppendNumber(int64_t value, size_t width) {
    const fmt::format_int digits(value);
    if (digits.size() < width) out_.append(width - digits.size(), '0');
    out_.append(digits.data(), digits.size());
  }

  void AppendYear(size_t count) {
    const int64_t year = has_era_ && date_.year <= 0 ? 1 - date_.year : date_.year;
    if (count == 2) return AppendNumber(std::abs(year) % 100, 2);
    if (year < 0) out_ += '-';
    if (year > 9999 && count >= 4 && fmt::format_int(year).size() > count) out_ += '+';
    AppendNumber(std::abs(year), count);
  }

  void AppendOffset(char letter, size_t count) {
    const int64_t seconds = std::abs(local_ - utc_) / kMicrosPerSecond;
    const bool localized = letter == 'O' || (letter == 'Z' && count == 4);
    if (localized) out_ += "GMT";
    if (seconds == 0 && localized) return;
    if (seconds == 0 && (letter == 'X' || (letter == 'Z' && count == 5))) {
      out_ += 'Z';
      return;
    }
    if (letter == 'Z' && count < 4) count = 2;
    const char* separator = localized || count == 3 || count == 5 ? ":" : "";
    out_ += local_ < utc_ ? '-' : '+';
    AppendNumber(seconds / 3600, localized && count == 1 ? 1 : 2);
    if (count == 1 && seconds % 3600 == 0) return;
    out_ += separator;
    AppendNumber(seconds / 60 % 60, 2);
    if ((count < 4 && !localized) || seconds % 60 == 0) return;
    out_ += separator;
    AppendNumber(seconds % 60, 2);
  }

  const int64_t utc_;
  const int64_t local_;
  const int64_t days_ = FloorDiv(local_, kMicrosPerDay);
  const int64_t time_ = FloorMod(local_, kMicrosPerDay);
  const CivilDate date_ = CivilDate::FromDays(days_);
  const TimeZone& zone_;
  const bool has_era_;
  std::string& out_;
};

}  // namespace

void DateTimePattern::Format(int64_t micros, const TimeZone& zone, std::string& out) const {
  Formatter formatter(micros, zone, program_->has_era, out);
  const bool legacy = program_->rules != PatternRules::kCurrent;
  for (const PatternStep& step : program_->steps)
    legacy ? formatter.AppendLegacy(step) : formatter.Append(step);
}

}  // namespace headrace
