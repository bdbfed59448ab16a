#include "features/cron.h"

#include "base/error.h"
#include "base/text.h"
#include "types/calendar.h"

namespace headrace::features {
namespace {

struct Range {
  int first;
  int last;
  std::string_view names;  ///< Three letters each, from the first on.
};

constexpr Range kRanges[] = {{0, 59},
                             {0, 59},
                             {0, 23},
                             {1, 31},
                             {1, 12, "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"},
                             {1, 7, "SUNMONTUEWEDTHUFRISAT"}};

int NumberOf(const std::string& text, const Range& range) {
  const size_t named = text.size() == 3 ? range.names.find(text) : std::string::npos;
  const int64_t number = named != std::string::npos && named % 3 == 0 ? range.first + named / 3
                                                                      : ParseInt(text).value_or(-1);
  if (number >= range.first && number <= range.last) return static_cast<int>(number);
  if (text.find_first_of("LW#") != std::string::npos)
    throw Unsupported(fmt::format("'{}' in a schedule", text));
  throw Error("INVALID_CRON_EXPRESSION", "'{}' is no number from {} to {}", Excerpt(text),
              range.first, range.last);
}

std::bitset<60> ValuesOf(const std::string& field, const Range& range) {
  std::bitset<60> values;
  for (const std::string& item : SplitText(field, ',')) {
    const size_t slash = item.find('/');
    const std::string span = item.substr(0, slash);
    const size_t dash = span.find('-');
    const bool is_any = span == "*" || span == "?";
    const int first = is_any ? range.first : NumberOf(span.substr(0, dash), range);
    const int last = dash != std::string::npos              ? NumberOf(span.substr(dash + 1), range)
                     : is_any || slash != std::string::npos ? range.last
                                                            : first;
    const int step =
        slash == std::string::npos ? 1 : NumberOf(item.substr(slash + 1), {1, range.last});
    const int count = range.last - range.first + 1;
    for (int i = 0; i <= (last - first + count) % count; i += step)
      values.set(range.first + (first - range.first + i) % count);
  }
  return values;
}

}  // namespace

Cron::Cron(const std::string& text, TimeZone zone) : zone_(std::move(zone)) {
  std::vector<std::string> fields = SplitText(Upper(text), ' ');
  std::erase(fields, "");
  if (fields.size() == fields_.size() + 1 && fields.back() != "*")
    throw Unsupported("a year in a schedule");
  if (fields.size() < fields_.size() || fields.size() > fields_.size() + 1) {
    throw Error("INVALID_CRON_EXPRESSION", "a Quartz schedule has six fields")
        .Hint("each day at 02:30 is '0 30 2 * * ?'");
  }
  for (size_t i = 0; i < fields_.size(); ++i) fields_[i] = ValuesOf(fields[i], kRanges[i]);
}

bool Cron::Fires(int64_t utc_seconds) const {
  const int64_t now = utc_seconds * kMicrosPerSecond;
  if (fields_[2].count() == 24) return Matches(zone_.ToLocal(now));
  const auto is_due = [&](int64_t local) { return Matches(local) && zone_.ToUtc(local) == now; };
  // The second is what a clock that has not been changed yet would show.
  return is_due(zone_.ToLocal(now)) || is_due(zone_.ToLocal(now - kMicrosPerDay) + kMicrosPerDay);
}

bool Cron::Matches(int64_t local) const {
  const int64_t days = FloorDiv(local, kMicrosPerDay),
                second = FloorMod(local, kMicrosPerDay) / kMicrosPerSecond;
  const CivilDate date = CivilDate::FromDays(days);
  return fields_[0][second % 60] && fields_[1][second / 60 % 60] && fields_[2][second / 3600] &&
         fields_[3][date.day] && fields_[4][date.month] && fields_[5][(Weekday(days) + 1) % 7 + 1];
}

}  // namespace headrace::features
