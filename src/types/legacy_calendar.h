#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/options.h"
#include "types/time_zone.h"

// The calendar of Spark 2 and of Java's old classes, which is Julian before October 1582.
namespace headrace {

/// The day that has the same year, month and day in today's calendar.
int64_t DaysFromLegacy(int64_t days);

/// How the dates and timestamps of a file become those of today's calendar.
class Rebase {
 public:
  enum class Mode { kCorrected, kLegacy, kException };
  /// Spark's two options. The second is for Parquet's INT96 timestamps.
  static constexpr const char* kOption = "datetimeRebaseMode";
  static constexpr const char* kInt96Option = "int96RebaseMode";

  /// The calendars agree from these on.
  static constexpr int64_t kAgreedDays = -141'427;
  static constexpr int64_t kAgreedMicros = -2'208'988'800'000'000;

  static Mode ModeOf(const Options& options, const char* option);

  Rebase() = default;
  /// By what Spark noted in the file's `metadata`; `otherwise` if Spark did not write it.
  Rebase(const std::map<std::string, std::string>& metadata, Mode otherwise, bool of_int96 = false);

  bool is_needed() const { return mode_ != Mode::kCorrected; }
  /// In kException, both throw for a value on which the calendars differ.
  int32_t Days(int32_t days) const { return days >= kAgreedDays ? days : OldDays(days); }
  int64_t Micros(int64_t micros) const {
    return micros >= kAgreedMicros ? micros : OldMicros(micros);
  }

 private:
  int32_t OldDays(int32_t days) const;
  int64_t OldMicros(int64_t micros) const;
  /// Whether an old value changes.
  bool Applies() const;

  Mode mode_ = Mode::kCorrected;
  const char* option_ = kOption;
  /// The writer's.
  TimeZone zone_;
  int64_t standard_offset_micros_ = 0;
};

}  // namespace headrace
