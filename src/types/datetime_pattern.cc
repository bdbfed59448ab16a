#include "types/datetime_pattern.h"

#include <algorithm>

#include "base/error.h"
#include "types/pattern_program.h"
#include "types/text_scanner.h"

namespace headrace {
namespace {

constexpr size_t kNumberDigitsMax = 18;
constexpr int kOptionalDepthMax = 64;

bool IsOneOf(char letter, std::string_view letters) { return letters.find(letter) != letters.npos; }

Error BadPattern(std::string_view pattern, std::string_view cause) {
  return Error("INVALID_DATETIME_PATTERN.WITH_SUGGESTION", "'{}' is not a date pattern: {}",
               Excerpt(pattern), cause)
      .Hint("put literal text in single quotes");
}

/// For what only Spark 2 took.
Error RetiredPattern(std::string_view pattern, std::string_view cause,
                     std::string_view subclass = "DATETIME_PATTERN_RECOGNITION") {
  return Error(fmt::format("INCONSISTENT_BEHAVIOR_CROSS_VERSION.{}", subclass),
               "'{}' is not a date pattern since Spark 3.0: {}", Excerpt(pattern), cause);
}

/// 0 for what is no pattern letter.
size_t CountMax(char letter) {
  if (letter == 'S') return 9;
  if (letter == 'y') return 6;
  if (IsOneOf(letter, "XxZ")) return 5;
  if (IsOneOf(letter, "GMLEQqzO")) return 4;
  if (letter == 'D') return 3;
  if (IsOneOf(letter, "dhHkKmsV")) return 2;
  return IsOneOf(letter, "aF") ? 1 : 0;
}

void CheckLetter(std::string_view pattern, char letter, size_t count) {
  if (IsOneOf(letter, "YWwuec")) {
    throw RetiredPattern(pattern, fmt::format("'{}' is week-based", letter),
                         "DATETIME_WEEK_BASED_PATTERN")
        .Hint("write 'y' for the year, or use extract()");
  }
  if (CountMax(letter) == 0) throw BadPattern(pattern, fmt::format("unknown letter '{}'", letter));
  if (count <= CountMax(letter) && (letter != 'V' || count == 2) &&
      (letter != 'O' || count == 1 || count == 4)) {
    return;
  }
  const std::string cause = fmt::format("'{}' cannot be written {} times", letter, count);
  throw IsOneOf(letter, "QqVOXx") ? BadPattern(pattern, cause) : RetiredPattern(pattern, cause);
}

PatternStep LetterStep(char letter, size_t count) {
  PatternStep step{letter, count};
  if (IsOneOf(letter, "ydhHkKmsDF") || (IsOneOf(letter, "MLQq") && count <= 2)) {
    step.digits_min = count;
    const bool open = count == 1 || (letter == 'y' && count != 2);
    step.digits_max = open ? kNumberDigitsMax : letter == 'D' ? 3 : count;
  }
  return step;
}

/// After an opening quote. Two quotes in a row stand for one.
std::string TakeQuoted(TextScanner& scanner, std::string_view pattern) {
  if (scanner.Take('\'')) return "'";
  std::string text;
  while (true) {
    text += scanner.TakeWhile([](char c) { return c != '\''; });
    if (!scanner.Take('\'')) throw BadPattern(pattern, "a quote is not closed");
    if (!scanner.Take('\'')) return text;
    text += '\'';
  }
}

void CheckLegacyLetter(std::string_view pattern, char letter, size_t count) {
  if (!IsOneOf(letter, "GyYMLwWDdFEuaHkKhmsSzZX"))
    throw BadPattern(pattern, fmt::format("unknown letter '{}'", letter));
  if (letter == 'X' && count > 3) throw BadPattern(pattern, "'X' is written at most 3 times");
}

PatternStep TakeStep(TextScanner& scanner, std::string_view pattern, bool legacy) {
  const char first = scanner.Peek();
  if (IsLetter(first)) {
    const size_t count = scanner.TakeWhile([&](char c) { return c == first; }).size();
    (legacy ? CheckLegacyLetter : CheckLetter)(pattern, first, count);
    return LetterStep(first, count);
  }
  scanner.TakeBytes(1);
  if (!legacy && IsOneOf(first, "[]")) return {first};
  if (!legacy && IsOneOf(first, "{}#"))
    throw RetiredPattern(pattern, fmt::format("'{}' is reserved", first));
  return {.literal = first == '\'' ? TakeQuoted(scanner, pattern) : std::string(1, first)};
}

void ReserveDigits(std::vector<PatternStep>& steps) {
  size_t following = 0;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    step->digits_reserved = following;
    const bool fixed = step->digits_min > 0 && step->digits_min == step->digits_max;
    following = fixed ? following + step->digits_min : step->letter == 'S' && step->count == 1;
  }
}

}  // namespace

DateTimePattern::DateTimePattern(std::string_view pattern, PatternRules rules) {
  PatternProgram program{std::string(pattern), rules};
  const bool legacy = rules != PatternRules::kCurrent;
  int depth = 0;
  for (TextScanner scanner(pattern); !scanner.done();) {
    const char letter = program.steps.emplace_back(TakeStep(scanner, pattern, legacy)).letter;
    program.has_era |= letter == 'G';
    depth += (letter == PatternStep::kOptionalStart) - (letter == PatternStep::kOptionalEnd);
    if (depth < 0) throw RetiredPattern(pattern, "']' closes nothing");
    if (depth > kOptionalDepthMax) throw BadPattern(pattern, "its brackets nest too deeply");
  }
  program.steps.insert(program.steps.end(), depth, {PatternStep::kOptionalEnd});
  ReserveDigits(program.steps);
  program_ = std::make_shared<const PatternProgram>(std::move(program));
}

void DateTimePattern::CheckForParsing() const {
  if (program_->rules != PatternRules::kCurrent) return;
  for (const PatternStep& step : program_->steps) {
    if (!IsOneOf(step.letter, "EFQq")) continue;
    const std::string cause = fmt::format("'{}' serves only for formatting", step.letter);
    throw IsOneOf(step.letter, "EF") ? RetiredPattern(program_->pattern, cause)
                                     : BadPattern(program_->pattern, cause);
  }
}

}  // namespace headrace
