#include "types/utf8.h"

#include <simdjson.h>
#include <unicode/unistr.h>

namespace headrace {

bool IsUtf8(std::string_view bytes) { return simdjson::validate_utf8(bytes); }

std::string RepairUtf8(std::string_view bytes) {
  std::string text;
  return icu::UnicodeString::fromUTF8(bytes).toUTF8String(text);
}

}  // namespace headrace
