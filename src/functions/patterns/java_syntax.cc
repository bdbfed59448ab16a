#include "functions/patterns/java_syntax.h"

#include <algorithm>
#include <vector>

#include "functions/code_points.h"
#include "functions/text/hex.h"
#include "types/text_scanner.h"

namespace headrace::functions {
namespace {

using Text = std::string_view;

constexpr int kClassDepthMax = 100;

/// Java's named classes that PCRE2 spells otherwise, as the inside of a class.
constexpr std::pair<Text, Text> kProperties[] = {
    {"Alpha", "[:alpha:]"},
    {"Digit", "[:digit:]"},
    {"Alnum", "[:alnum:]"},
    {"Upper", "[:upper:]"},
    {"Lower", "[:lower:]"},
    {"Punct", "[:punct:]"},
    {"Space", "[:space:]"},
    {"Blank", "[:blank:]"},
    {"Cntrl", "[:cntrl:]"},
    {"Graph", "[:graph:]"},
    {"Print", "[:print:]"},
    {"XDigit", "[:xdigit:]"},
    {"ASCII", "[:ascii:]"},
    {"InBasicLatin", "[:ascii:]"},
    {"IsLetter", "\\p{L}"},
    {"IsDigit", "\\p{Nd}"},
    {"IsPunctuation", "\\p{P}"},
    {"IsControl", "\\p{Cc}"},
    {"javaLetter", "\\p{L}"},
    {"javaDigit", "\\p{Nd}"},
    {"javaLowerCase", "\\p{Lowercase}"},
    {"javaUpperCase", "\\p{Uppercase}"},
    {"javaLetterOrDigit", "\\p{L}\\p{Nd}"},
    {"InCombiningDiacriticalMarks", "\\x{300}-\\x{36f}"}};

class Translator {
 public:
  explicit Translator(Text pattern) : pattern_(pattern), in_(pattern) {}

  std::string Run() {
    std::string out;
    while (SkipComments(), !in_.done()) out += Token();
    return (unicode_classes_ ? "(*UCP)" : "") + out;
  }

 private:
  bool Has(char flag) const { return flags_.back().find(flag) != std::string::npos; }
  /// Java's (?i) covers only ASCII, unless (?u) is set too.
  bool KeepsCase(char32_t code) const { return code > 0x7f && Has('i') && !Has('u') && !Has('U'); }

  void SkipComments() {
    while (Has('x') && (in_.SkipSpaces() || in_.Peek() == '#')) {
      if (in_.Take('#')) in_.TakeWhile([](char c) { return c != '\n'; });
    }
  }

  static std::string Quoted(char32_t code) { return fmt::format("\\x{{{:x}}}", uint32_t{code}); }
  std::string Literal(char32_t code) const {
    return KeepsCase(code) ? "(?-i:" + Quoted(code) + ")" : Quoted(code);
  }

  Text TakeThrough(Text end) {
    const Text taken = in_.TakeBytes(in_.rest().find(end));
    in_.TakeBytes(end.size());
    return taken;
  }

  char32_t TakeDigits(int base, size_t count_min, size_t count_max) {
    char32_t code = 0;
    size_t count = 0;
    for (; count < count_max && DigitValue(in_.Peek()) < base; ++count) {
      code = code * base + DigitValue(in_.TakeBytes(1)[0]);
    }
    if (count < count_min) throw BadPattern(pattern_, "an escape lacks digits");
    return code;
  }

  /// One character, plain or escaped.
  char32_t TakeCode() {
    const bool escaped = in_.Take('\\');
    if (in_.done()) throw BadPattern(pattern_, "it ends too early");
    Text character = in_.TakeBytes(FirstCharacters(in_.rest(), 1).size());
    const char c = character[0];
    if (!escaped || !(IsLetter(c) || c == '0')) return TakeCodePoint(character);
    if (const size_t at = Text("tnrfae").find(c); at != Text::npos) return "\t\n\r\f\a\x1b"[at];
    if (c == '0') return TakeDigits(8, 1, in_.Peek() <= '3' ? 3 : 2);
    if (c == 'c' && !in_.done()) return in_.TakeBytes(1)[0] ^ 64;
    if (c == 'x' && !in_.Take('{')) return TakeDigits(16, 2, 2);
    if (c != 'x' && c != 'u') throw BadPattern(pattern_, fmt::format("\\{} is no escape", c));
    const char32_t code = c == 'u' ? TakeDigits(16, 4, 4) : TakeDigits(16, 1, 6);
    if (c == 'x') in_.Take('}');
    if (code >> 10 != 0x36 || !in_.rest().starts_with("\\u")) return code;
    return 0x10000 + ((code & 0x3ff) << 10 | (TakeCode() & 0x3ff));
  }

  bool AtEscape(Text letters) const {
    return in_.Peek() == '\\' && in_.rest().size() > 1 && letters.find(in_.rest()[1]) != Text::npos;
  }

  std::string Property() {
    const char* open = in_.TakeBytes(2)[1] == 'P' ? "[^" : "[";
    Text name = in_.Take('{') ? TakeThrough("}") : in_.TakeBytes(1);
    for (const auto& [java, inside] : kProperties) {
      if (java == name) return fmt::format("{}{}]", open, inside);
    }
    name.remove_prefix(name.starts_with("Is") ? 2 : name.find('=') + 1);
    return fmt::format("{}\\p{{{}}}]", open, name);
  }

  /// Members up to `]` or `&&`, as something that matches one character.
  std::string Union(int depth, bool first) {
    std::string plain;
    std::vector<std::string> parts;
    for (; SkipComments(), first || (in_.Peek() != ']' && !in_.rest().starts_with("&&"));
         first = false) {
      if (in_.Take('[')) {
        parts.push_back(Class(depth + 1));
      } else if (AtEscape("pP")) {
        parts.push_back(Property());
      } else if (AtEscape("dDsSwWhHvV")) {
        plain += in_.TakeBytes(2);
      } else if (AtEscape("Q")) {
        for (const char32_t code : CodePoints(TakeThrough("\\E").substr(2))) plain += Quoted(code);
      } else {
        const char32_t low = TakeCode();
        const bool ranges =
            !in_.rest().starts_with("-]") && !in_.rest().starts_with("-[") && in_.Take('-');
        const std::string range = Quoted(low) + (ranges ? "-" + Quoted(TakeCode()) : "");
        KeepsCase(low) ? parts.push_back("(?-i:[" + range + "])") : void(plain += range);
      }
    }
    if (!plain.empty()) parts.push_back("[" + plain + "]");
    return parts.size() == 1 ? parts[0] : "(?>" + JoinText(parts, "|") + ")";
  }

  std::string Class(int depth) {
    if (depth > kClassDepthMax) throw BadPattern(pattern_, "its classes nest too deeply");
    const bool negated = in_.Take('^');
    std::string set = Union(depth, true);
    while (in_.TakeText("&&")) set = fmt::format("(?:(?={}){})", set, Union(depth, false));
    in_.Take(']');
    if (!negated) return set;
    return set.starts_with("[\\") ? "[^" + set.substr(1) : "(?:(?!" + set + ")(?s:.))";
  }

  std::string Group() {
    flags_.push_back(flags_.back());
    if (in_.Peek() == '*') throw BadPattern(pattern_, "`*` has nothing to repeat");
    if (!in_.Take('?')) return "(";
    for (const Text kind : {"=", "!", ">", "<=", "<!"}) {
      if (in_.TakeText(kind)) return fmt::format("(?{}", kind);
    }
    if (in_.Take('<')) return fmt::format("(?<{}>", TakeThrough(">"));
    std::string out = "(?";
    bool on = true;
    for (const char flag :
         in_.TakeWhile([](char c) { return Text("idmsuxU-").find(c) != Text::npos; })) {
      on &= flag != '-';
      on ? void(flags_.back() += flag) : void(std::erase(flags_.back(), flag));
      if (flag == 'i' || flag == 'm' || flag == '-') out += flag;
    }
    unicode_classes_ |= Has('U');
    if (in_.Take(':')) return out + ":";
    if (!in_.Take(')')) throw BadPattern(pattern_, "a group is of an unknown kind");
    flags_.erase(flags_.end() - 2);
    return out + ")";
  }

  std::string LineEnd(bool any_line) const {
    const Text end = Has('d') ? R"(\n)" : R"(\r\n|(?<!\r)\n|[\r\x{85}\x{2028}\x{2029}])";
    return fmt::format("(?=\\z|(?:{}){})", end, any_line ? "" : "\\z");
  }

  std::string Token() {
    if (in_.Take('[')) return Class(0);
    if (in_.Take('(')) return Group();
    if (in_.Take('.'))
      return Has('s') ? "(?s:.)" : Has('d') ? "[^\\n]" : "[^\\n\\r\\x{85}\\x{2028}\\x{2029}]";
    if (in_.Take('{')) {
      if (!IsDigit(in_.Peek())) throw BadPattern(pattern_, "`{` starts no count");
      return fmt::format("{{{}}}", TakeThrough("}"));
    }
    if (in_.Peek() == ')' && flags_.size() > 1) flags_.pop_back();
    if (in_.Take('$')) return LineEnd(Has('m'));
    if (AtEscape("Z")) return in_.TakeBytes(2), LineEnd(false);
    if (Has('m') && !Has('d') && in_.Take('^')) {
      return R"((?:(?:\A|(?<=[\n\x{85}\x{2028}\x{2029}])|(?<=\r)(?!\n))(?!\z)))";
    }
    if (Text(")|*+?^").find(in_.Peek()) != Text::npos) return std::string(in_.TakeBytes(1));
    if (AtEscape("pP")) return Property();
    if (AtEscape("k")) return fmt::format("{}>", TakeThrough(">"));
    if (AtEscape("bB")) {
      // Java 17 counts any letter as part of a word here, though not for \w.
      return fmt::format(in_.TakeBytes(2)[1] == 'b' ? fmt::runtime("(?(?<={0})(?!{0})|(?={0}))")
                                                    : fmt::runtime("(?(?<={0})(?={0})|(?!{0}))"),
                         "[\\p{L}\\p{Nd}\\p{Mn}_]");
    }
    if (AtEscape("dDsSwWhHvVRXAGz123456789")) return std::string(in_.TakeBytes(2));
    if (!AtEscape("Q")) return Literal(TakeCode());
    std::string out;
    for (const char32_t code : CodePoints(TakeThrough("\\E").substr(2))) out += Literal(code);
    return out;
  }

  Text pattern_;
  TextScanner in_;
  /// The flags in force in each open group.
  std::vector<std::string> flags_{""};
  bool unicode_classes_ = false;
};

}  // namespace

std::string TranslateJavaRegex(Text pattern) { return Translator(pattern).Run(); }

Error BadPattern(Text pattern, Text problem) {
  return Error("INVALID_PARAMETER_VALUE.PATTERN", "'{}' is not a valid regular expression: {}",
               Excerpt(pattern), problem);
}

}  // namespace headrace::functions
