#include "types/utf8_repair.h"

#include <unicode/unistr.h>

namespace headrace {

std::string RepairUtf8(std::string_view bytes) {
  std::string text;
  return icu::UnicodeString::fromUTF8(bytes).toUTF8String(text);
}

}  // namespace headrace
