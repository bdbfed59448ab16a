#include "functions/code_points.h"

#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/stringoptions.h>
#include <unicode/utf8.h>

#include "base/error.h"

namespace headrace::functions {
namespace {

/// Removes one character or one bad sequence; negative for the latter.
UChar32 TakeChecked(std::string_view& bytes) {
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  const auto size = static_cast<int64_t>(bytes.size());
  int64_t used = 0;
  UChar32 code = 0;
  U8_NEXT(data, used, size, code);
  bytes.remove_prefix(used);
  return code;
}

}  // namespace

char32_t TakeCodePoint(std::string_view& text) { return TakeChecked(text); }

std::u32string CodePoints(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) codes += TakeCodePoint(text);
  return codes;
}

void AppendCodePoint(char32_t code, std::string& out) {
  char bytes[U8_MAX_LENGTH];
  size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, code);
  out.append(bytes, size);
}

std::string_view ChangeCase(std::string_view text, LetterCase to, std::string& buffer) {
  if (IsAscii(text)) {
    const char first = to == LetterCase::kUpper ? 'a' : 'A';
    buffer.resize(text.size());
    char* out = buffer.data();
    for (const char c : text)
      *out++ = static_cast<char>(c >= first && c < first + 26 ? c ^ 0x20 : c);
    return buffer;
  }
  buffer.clear();
  icu::StringByteSink<std::string> sink(&buffer);
  UErrorCode status = U_ZERO_ERROR;
  to == LetterCase::kUpper ? icu::CaseMap::utf8ToUpper("", 0, text, sink, nullptr, status)
                           : icu::CaseMap::utf8ToLower("", 0, text, sink, nullptr, status);
  Check(U_SUCCESS(status), "ICU changes the case of valid text");
  return buffer;
}

void AppendTitleCase(std::string_view character, std::string& out) {
  if (character.size() == 1) {
    const char c = character[0];
    out += static_cast<char>(c >= 'a' && c <= 'z' ? c ^ 0x20 : c);
    return;
  }
  icu::StringByteSink<std::string> sink(&out);
  UErrorCode status = U_ZERO_ERROR;
  icu::CaseMap::utf8ToTitle("", U_TITLECASE_WHOLE_STRING | U_TITLECASE_NO_BREAK_ADJUSTMENT, nullptr,
                            character, sink, nullptr, status);
  Check(U_SUCCESS(status), "ICU changes the case of valid text");
}

}  // namespace headrace::functions
