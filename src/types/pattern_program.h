#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "types/datetime_pattern.h"
#include "types/text_scanner.h"

// The compiled form of a DateTimePattern, shared by its compiler, its parser and its formatter.
namespace headrace {

struct PatternStep {
  static constexpr char kLiteral = '\'';
  static constexpr char kOptionalStart = '[';
  static constexpr char kOptionalEnd = ']';

  /// A pattern letter, or one of the marks above.
  char letter = kLiteral;
  /// How many times the letter is written.
  size_t count = 0;
  std::string literal;
  /// For a number, how many digits it may have; otherwise both are 0.
  size_t digits_min = 0;
  size_t digits_max = 0;
  /// The digits that a number leaves for the fixed-width numbers right after it.
  size_t digits_reserved = 0;
};

struct PatternProgram {
  std::string pattern;
  PatternRules rules = PatternRules::kCurrent;
  std::vector<PatternStep> steps;
  /// With an era, years count from 1 in both directions.
  bool has_era = false;
};

inline constexpr std::array<std::string_view, 12> kMonthNames = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, 7> kDayNames = {
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
inline constexpr std::array<std::string_view, 2> kEraNames = {"BC", "AD"};
inline constexpr std::array<std::string_view, 2> kFullEraNames = {"Before Christ", "Anno Domini"};
inline constexpr std::array<std::string_view, 2> kHalfDayNames = {"AM", "PM"};

/// Takes the first `length` letters of one of `names`, and gives its number, counted from `first`.
std::optional<int64_t> TakeName(TextScanner& scanner, std::span<const std::string_view> names,
                                int first, size_t length = SIZE_MAX);

}  // namespace headrace
