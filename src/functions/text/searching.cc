#include <algorithm>
#include <numeric>

#include "functions/binding/function.h"
#include "functions/code_points.h"
#include "types/text_scanner.h"

namespace headrace::functions {
namespace {

int64_t Locate(Text wanted, Text text, int64_t start) {
  if (start < 1) return 0;
  if (wanted.empty()) return 1;
  const size_t at = text.find(wanted, FirstCharacters(text, start - 1).size());
  return at == Text::npos ? 0 : CountCharacters(text.substr(0, at)) + 1;
}

int64_t FindInSet(Text wanted, Text set) {
  for (int64_t position = 1;; ++position) {
    const size_t comma = set.find(',');
    if (set.substr(0, comma) == wanted) return position;
    if (comma == Text::npos) return 0;
    set.remove_prefix(comma + 1);
  }
}

int64_t EditDistance(Text left, Text right) {
  const std::u32string b = CodePoints(right);
  std::vector<int64_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char32_t a : CodePoints(left)) {
    int64_t diagonal = costs[0]++;
    for (size_t i = 0; i < b.size(); ++i) {
      const int64_t best = std::min({costs[i] + 1, costs[i + 1] + 1, diagonal + (a != b[i])});
      diagonal = std::exchange(costs[i + 1], best);
    }
  }
  return costs.back();
}

Text Soundex(Row& row, Text text) {
  // 0 separates equal codes; 7, for H and W, does not.
  constexpr Text kCodes = "01230127022455012623017202";
  if (text.empty() || !IsLetter(text[0])) return text;
  const auto code_of = [&](char c) { return IsLetter(c) ? kCodes[(c | 0x20) - 'a'] : '0'; };
  std::string& out = row.Buffer() += static_cast<char>(text[0] & ~0x20);
  char last = code_of(text[0]);
  for (const char c : text.substr(1)) {
    const char code = code_of(c);
    if (code != '7' && std::exchange(last, code) != code && code != '0') out += code;
  }
  out.resize(4, '0');
  return out;
}

bool PassesLuhn(Text digits) {
  int64_t sum = 0;
  for (size_t i = 0; i < digits.size(); ++i) {
    if (!IsDigit(digits[i])) return false;
    const int value = (digits[i] - '0') * ((digits.size() - i) % 2 ? 1 : 2);
    sum += value / 10 + value % 10;
  }
  return !digits.empty() && sum % 10 == 0;
}

bool Contains(Text text, Text part) { return text.find(part) != Text::npos; }
bool StartsWith(Text text, Text part) { return text.starts_with(part); }
bool EndsWith(Text text, Text part) { return text.ends_with(part); }
int64_t Bytes(Text text) { return std::ssize(text); }

constexpr Function kFunctions[] = {
    NeverFailing({"length len char_length character_length(str STRING|BINARY) -> INT",
                  "The number of characters, or of bytes in a BINARY.",
                  [](Call& call) {
                    return call.Map(call.type(0).Is(TypeId::kBinary) ? Bytes : CountCharacters);
                  }}),
    {"octet_length(str STRING|BINARY) -> INT", "The number of bytes.", Rows<Bytes>},
    {"bit_length(str STRING|BINARY) -> INT", "The number of bits.",
     [](Text text) { return 8 * Bytes(text); }},
    NeverFailing({"contains(str STRING|BINARY, part STRING|BINARY) -> BOOLEAN",
                  "Whether the part occurs.", Rows<Contains>}),
    NeverFailing({"startswith(str STRING|BINARY, part STRING|BINARY) -> BOOLEAN",
                  "Whether the part comes first.", Rows<StartsWith>}),
    NeverFailing({"endswith(str STRING|BINARY, part STRING|BINARY) -> BOOLEAN",
                  "Whether the part comes last.", Rows<EndsWith>}),
    NeverFailing({"instr(str STRING, part STRING) -> INT",
                  "Where the part first occurs, from 1; 0 if nowhere.",
                  [](Text text, Text part) { return Locate(part, text, 1); }}),
    {"locate position charindex(part STRING, str STRING, start INT = 1) -> INT",
     "As `instr`, from a position on.",
     [](Row& row, std::optional<Text> part, std::optional<Text> text,
        std::optional<int64_t> start) {
       if (start && !(part && text)) return row.out.SetNull();
       row.out.Set(start ? Locate(*part, *text, *start) : 0);
     }},
    {"find_in_set(str STRING, list STRING) -> INT",
     "The string's position in a comma-separated list, from 1; 0 if absent.", Rows<FindInSet>},
    {"levenshtein(a STRING, b STRING) -> INT", "The edit distance.", Rows<EditDistance>},
    {"levenshtein(a STRING, b STRING, limit INT) -> INT", "The edit distance; -1 past the limit.",
     [](Text a, Text b, int64_t limit) {
       const int64_t distance = EditDistance(a, b);
       return distance > limit ? -1 : distance;
     }},
    {"soundex(str STRING) -> STRING", "The Soundex code.", Rows<Soundex>},
    {"luhn_check(digits STRING) -> BOOLEAN?", "Whether the Luhn checksum holds.", Rows<PassesLuhn>},
    {"ascii(str STRING) -> INT", "The first character's code point; 0 if there is none.",
     [](Text text) -> int64_t { return text.empty() ? 0 : TakeCodePoint(text); }},
    {"chr char(code BIGINT) -> STRING", "The character whose code point is `code % 256`.",
     [](Row& row, int64_t code) -> Text {
       std::string& out = row.Buffer();
       if (code >= 0) AppendCodePoint(code % 256, out);
       return out;
     }},
    {"collation(str STRING)", "The collation's name; Headrace has only the default.",
     [](Call&) { return StringLiteral("SYSTEM.BUILTIN.UTF8_BINARY"); }},
};

}  // namespace

extern constexpr FunctionGroup kSearching = {"Strings", kFunctions};

}  // namespace headrace::functions
