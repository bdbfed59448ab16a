#include "sql/lexer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <optional>

#include "base/text.h"

namespace headrace::sql {
namespace {

constexpr size_t kNone = std::string_view::npos;

/// Longest first.
constexpr auto kOperators =
    std::to_array<std::string_view>({"<=>", ">>>", "<=", ">=", "<>", "!=", "!<", "!>", "==", "||",
                                     "|>", "=>", "->", "::", "<<", ">>"});

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool IsWordByte(char c) {
  return IsDigit(c) || c == '_' || (c & 0x80) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/// Of the white-space character or byte-order mark that `text` starts with; else 0.
size_t SpaceLength(std::string_view text) {
  if (text.empty()) return 0;
  if (text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r')) return 1;
  if (!(text[0] & 0x80)) return 0;
  if (text.starts_with("\u00A0")) return 2;
  const std::string_view c = text.substr(0, 3);
  const bool space = (c >= "\u2000" && c <= "\u200A") || c == "\u1680" || c == "\u2028" ||
                     c == "\u202F" || c == "\u205F" || c == "\u3000" || c == "\uFEFF";
  return space ? c.size() : 0;
}

size_t WordEnd(std::string_view text, size_t at) {
  while (at < text.size() && IsWordByte(text[at]) && SpaceLength(text.substr(at)) == 0) ++at;
  return at;
}

size_t DigitsEnd(std::string_view text, size_t at) {
  while (at < text.size() && IsDigit(text[at])) ++at;
  return at;
}

size_t BlockCommentEnd(std::string_view text) {
  size_t depth = 0;
  for (size_t at = 0; at + 1 < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair != "/*" && pair != "*/") continue;
    depth += pair == "/*" ? 1 : -1;
    ++at;
    if (depth == 0) return at + 1;
  }
  return kNone;
}

/// Of quoted text in which a doubled quote stands for one.
size_t QuotedEnd(std::string_view text, bool has_escapes) {
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text[0] && (at + 1 == text.size() || text[at + 1] != text[0])) return at + 1;
    if (text[at] == text[0] || (has_escapes && text[at] == '\\')) ++at;
  }
  return kNone;
}

Lexeme Closed(TokenKind kind, std::string_view text, size_t end) {
  return {end == kNone ? TokenKind::kUnclosed : kind, text.substr(0, end)};
}

size_t ExponentEnd(std::string_view text, size_t at) {
  if (at + 1 >= text.size() || (text[at] | 0x20) != 'e') return at;
  const size_t digits = at + (text[at + 1] == '+' || text[at + 1] == '-' ? 2 : 1);
  const size_t end = DigitsEnd(text, digits);
  return end > digits ? end : at;
}

/// A name may start with digits, as `1st` does.
Lexeme ScanNumberOrWord(std::string_view text) {
  const size_t whole_end = DigitsEnd(text, 0);
  const bool has_point = text.substr(whole_end).starts_with('.');
  const size_t end = ExponentEnd(text, has_point ? DigitsEnd(text, whole_end + 1) : whole_end);
  const std::string suffix = Upper(text.substr(end, WordEnd(text, end) - end));
  const bool typed = suffix == "D" || suffix == "F" || suffix == "BD" ||
                     (end == whole_end && (suffix == "L" || suffix == "S" || suffix == "Y"));
  if (suffix.empty() || typed) return {TokenKind::kNumber, text.substr(0, end + suffix.size())};
  if (whole_end == 0) return {TokenKind::kSymbol, text.substr(0, 1)};
  return {TokenKind::kWord, text.substr(0, WordEnd(text, 0))};
}

Lexeme ScanSymbol(std::string_view text) {
  for (const std::string_view op : kOperators) {
    if (op[0] == text[0] && text.starts_with(op)) {
      return {TokenKind::kSymbol, text.substr(0, op.size())};
    }
  }
  return {TokenKind::kSymbol, text.substr(0, 1)};
}

void AppendUtf8(uint32_t code, std::string& out) {
  if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) code = '?';
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out += static_cast<char>((more > 0 ? 0xFF80 >> more : 0) | code >> (6 * more));
  for (int i = more - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

/// Takes `prefix` and `digits` digits off the front of `text`, if they are there.
std::optional<uint32_t> TakeCode(std::string_view& text, std::string_view prefix, size_t digits,
                                 int base) {
  if (!text.starts_with(prefix) || text.size() < prefix.size() + digits) return std::nullopt;
  const char* begin = text.data() + prefix.size();
  uint32_t code = 0;
  if (std::from_chars(begin, begin + digits, code, base).ptr != begin + digits) return std::nullopt;
  text.remove_prefix(prefix.size() + digits);
  return code;
}

std::optional<uint32_t> TakeNumericEscape(std::string_view& text) {
  if (text[1] == '0' || text[1] == '1') return TakeCode(text, "\\", 3, 8);
  if (text[1] == 'U') return TakeCode(text, "\\U", 8, 16);
  const auto code = TakeCode(text, "\\u", 4, 16);
  if (!code || *code >> 10 != 0xD800 >> 10) return code;
  std::string_view rest = text;
  const auto low = TakeCode(rest, "\\u", 4, 16);
  if (!low || *low >> 10 != 0xDC00 >> 10) return code;
  text = rest;
  return 0x10000 + ((*code & 0x3FF) << 10 | (*low & 0x3FF));
}

void TakeEscape(std::string_view& text, std::string& out) {
  if (const auto code = TakeNumericEscape(text)) return AppendUtf8(*code, out);
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::array kMeanings = {'\0', '\b', '\n', '\r', '\t', '\x1A'};
  const char c = text[1];
  if (c == '%' || c == '_') out += '\\';  // LIKE needs to see these escaped.
  const size_t letter = kLetters.find(c);
  out += letter == kNone ? c : kMeanings[letter];
  text.remove_prefix(2);
}

std::string Unquote(std::string_view lexeme, bool has_escapes) {
  std::string out;
  std::string_view text = lexeme.substr(1, lexeme.size() - 2);
  while (!text.empty()) {
    if (has_escapes && text[0] == '\\') {
      TakeEscape(text, out);
    } else {
      out += text[0];
      text.remove_prefix(text[0] == lexeme[0] ? 2 : 1);
    }
  }
  return out;
}

}  // namespace

Lexeme Scan(std::string_view text, size_t offset) {
  const std::string_view rest = text.substr(offset);
  if (rest.empty()) return {TokenKind::kEnd, rest};
  const char first = rest[0];
  const char second = rest.size() > 1 ? rest[1] : '\0';
  if (const size_t length = SpaceLength(rest)) return {TokenKind::kSpace, rest.substr(0, length)};
  if (first == '-' && second == '-') {
    return {TokenKind::kComment, rest.substr(0, rest.find_first_of("\r\n"))};
  }
  if (first == '/' && second == '*')
    return Closed(TokenKind::kComment, rest, BlockCommentEnd(rest));
  if (first == '`') return Closed(TokenKind::kQuotedName, rest, QuotedEnd(rest, false));
  if (first == '\'' || first == '"') return Closed(TokenKind::kString, rest, QuotedEnd(rest, true));
  if ((first == 'r' || first == 'R') && (second == '\'' || second == '"')) {
    const size_t close = rest.find(second, 2);
    return Closed(TokenKind::kString, rest, close == kNone ? kNone : close + 1);
  }
  if (IsDigit(first) || (first == '.' && IsDigit(second))) return ScanNumberOrWord(rest);
  if (IsWordByte(first)) return {TokenKind::kWord, rest.substr(0, WordEnd(rest, 0))};
  return ScanSymbol(rest);
}

std::string UnquoteString(std::string_view lexeme) {
  const bool raw = (lexeme[0] | 0x20) == 'r';
  return raw ? std::string(lexeme.substr(2, lexeme.size() - 3)) : Unquote(lexeme, true);
}

std::string UnquoteName(std::string_view lexeme) { return Unquote(lexeme, false); }

}  // namespace headrace::sql
