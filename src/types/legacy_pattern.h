#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "types/pattern_program.h"
#include "types/time_zone.h"

// Spark 2's date patterns, for DateTimePattern. Weeks start on Sunday, and week 1 holds 1 January.
namespace headrace {

/// Sunday is 0.
int DayOfLegacyWeek(int64_t days);
/// The day on which week 1 of `year` starts.
int64_t FirstLegacyWeek(int64_t year);
/// Refuses a field that Spark 2 counts by the Julian calendar in `year`.
void RequireGregorian(int64_t year);

/// Text after the pattern's end is ignored. `zone` applies where the text names none.
std::optional<int64_t> ParseLegacy(const PatternProgram& program, std::string_view text,
                                   const TimeZone& zone);

}  // namespace headrace
