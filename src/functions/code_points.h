#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Characters in UTF-8. Unless a function says otherwise, its text is valid.
namespace headrace::functions {

constexpr bool IsContinuation(char byte) { return (byte & 0xc0) == 0x80; }

inline bool IsAscii(std::string_view bytes) {
  char all = 0;
  for (const char byte : bytes) all |= byte;
  return !(all & 0x80);
}

inline int64_t CountCharacters(std::string_view text) {
  int64_t count = 0;
  for (const char byte : text) count += !IsContinuation(byte);
  return count;
}

/// The first `count` characters, or as many as there are.
inline std::string_view FirstCharacters(std::string_view text, int64_t count) {
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    do ++end;
    while (end < text.size() && IsContinuation(text[end]));
  }
  return text.substr(0, end);
}

inline std::string_view SkipCharacters(std::string_view text, int64_t count) {
  return text.substr(FirstCharacters(text, count).size());
}

/// Removes the first character, and returns it.
inline std::string_view TakeCharacter(std::string_view& text) {
  const std::string_view first = FirstCharacters(text, 1);
  text.remove_prefix(first.size());
  return first;
}

char32_t TakeCodePoint(std::string_view& text);
std::u32string CodePoints(std::string_view text);
void AppendCodePoint(char32_t code, std::string& out);

enum class LetterCase { kLower, kUpper };
/// By Unicode's full mappings. The result is held in `buffer`.
std::string_view ChangeCase(std::string_view text, LetterCase to, std::string& buffer);
/// Appends one character in title case.
void AppendTitleCase(std::string_view character, std::string& out);

}  // namespace headrace::functions
