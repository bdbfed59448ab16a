#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "types/time_zone.h"

namespace headrace {

struct PatternProgram;

/// The legacy rules are Spark 2's: strict in its functions, and lenient in its readers of text.
enum class PatternRules { kCurrent, kLegacyStrict, kLegacyLenient };

/// A compiled Spark date pattern such as "yyyy-MM-dd'T'HH:mm[:ss]". Safe to share among threads.
class DateTimePattern {
 public:
  /// Throws Spark's error for a pattern that Spark refuses.
  explicit DateTimePattern(std::string_view pattern, PatternRules rules = PatternRules::kCurrent);

  /// Throws Spark's error if the pattern has a letter that serves only for formatting.
  void CheckForParsing() const;

  /// `zone` applies where the text names none.
  std::optional<int64_t> ParseTimestamp(std::string_view text, const TimeZone& zone) const;
  /// A zone in the text is ignored.
  std::optional<int64_t> ParseTimestampNtz(std::string_view text) const;
  std::optional<int32_t> ParseDate(std::string_view text) const;
  /// Appends to `out`.
  void Format(int64_t micros, const TimeZone& zone, std::string& out) const;

 private:
  std::shared_ptr<const PatternProgram> program_;
};

}  // namespace headrace
