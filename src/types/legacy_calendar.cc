#include "types/legacy_calendar.h"

#include <algorithm>

#include "base/error.h"
#include "types/calendar.h"

namespace headrace {
namespace {

/// Java's old classes give all times before 1900 the offset that the zone has in winter today.
int64_t StandardOffset(const TimeZone& zone) {
  const auto offset = [&](int month) {
    const int64_t micros = CivilDate{2037, month, 15}.ToDays() * kMicrosPerDay;
    return zone.ToLocal(micros) - micros;
  };
  return std::min(offset(1), offset(7));
}

}  // namespace

int64_t DaysFromLegacy(int64_t days) {
  if (days >= Rebase::kAgreedDays) return days;
  const int64_t since_march = days + CivilDate::kDaysFromMarchOfYearZero + 2;
  const int64_t years = FloorDiv(4 * since_march + 3, 1461);
  return CivilDate{years, 3, 1}.ToDays() + since_march - FloorDiv(1461 * years, 4);
}

Rebase::Mode Rebase::ModeOf(const Options& options, const char* option) {
  const std::string mode = Upper(options.Text(option, "CORRECTED"));
  if (mode == "CORRECTED") return Mode::kCorrected;
  if (mode == "LEGACY") return Mode::kLegacy;
  if (mode == "EXCEPTION") return Mode::kException;
  throw Error("INVALID_OPTION_VALUE", "`{}` must be CORRECTED, LEGACY or EXCEPTION, not '{}'",
              option, mode);
}

Rebase::Rebase(const std::map<std::string, std::string>& metadata, Mode otherwise, bool of_int96)
    : mode_(otherwise), option_(of_int96 ? kInt96Option : kOption) {
  if (const auto version = metadata.find("org.apache.spark.version"); version != metadata.end()) {
    const bool is_legacy = version->second < (of_int96 ? "3.1.0" : "3.0.0") ||
                           metadata.contains(of_int96 ? "org.apache.spark.legacyINT96"
                                                      : "org.apache.spark.legacyDateTime");
    mode_ = is_legacy ? Mode::kLegacy : Mode::kCorrected;
  }
  const auto zone = metadata.find("org.apache.spark.timeZone");
  if (mode_ != Mode::kLegacy || zone == metadata.end()) return;
  // Java takes a name that it does not know for UTC.
  zone_ = TimeZone::Find(zone->second).value_or(TimeZone());
  standard_offset_micros_ = StandardOffset(zone_);
}

bool Rebase::Applies() const {
  if (mode_ != Mode::kException) return mode_ == Mode::kLegacy;
  throw Error("INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME",
              "the file has a date before 1582-10-15 or a time before 1900, and names no calendar")
      .Hint(fmt::format("set `{}` to LEGACY if Spark 2 or Hive wrote it, and else to CORRECTED",
                        option_));
}

int32_t Rebase::OldDays(int32_t days) const {
  if (!Applies()) return days;
  return static_cast<int32_t>(std::max<int64_t>(DaysFromLegacy(days), INT32_MIN));
}

int64_t Rebase::OldMicros(int64_t micros) const {
  // The calendars drift apart by less than this within the range of timestamps.
  constexpr int64_t kMicrosMin = INT64_MIN + 3000 * kMicrosPerDay;
  if (!Applies() || micros < kMicrosMin) return micros;
  const int64_t local = micros + standard_offset_micros_;
  return zone_.ToUtc(DaysFromLegacy(FloorDiv(local, kMicrosPerDay)) * kMicrosPerDay +
                     FloorMod(local, kMicrosPerDay));
}

}  // namespace headrace
