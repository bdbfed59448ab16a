#pragma once

#include <array>
#include <bitset>

#include "types/time_zone.h"

namespace headrace::features {

/// A Quartz schedule: second, minute, hour, day of the month, month, day of the week.
class Cron {
 public:
  /// Throws for a wrong one, and refuses `L`, `W`, `#` and a year.
  Cron(const std::string& text, TimeZone zone);

  /// Where the clocks change, a time of day fires once: at its first instant if it comes twice, and
  /// later by the length of the gap if it is skipped. A schedule for every hour follows the clock.
  bool Fires(int64_t utc_seconds) const;

 private:
  bool Matches(int64_t local) const;

  std::array<std::bitset<60>, 6> fields_;
  TimeZone zone_;
};

}  // namespace headrace::features
