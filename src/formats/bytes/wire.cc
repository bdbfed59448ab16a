#include "formats/bytes/wire.h"

#include "formats/from_bytes.h"
#include "types/utf8.h"

namespace headrace::formats {
namespace {

/// Quicker than the full check for the short texts that records mostly hold.
bool IsShortAscii(std::string_view text) {
  if (text.size() > 64) return false;
  uint64_t bits = 0;
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    bits |= word;
  }
  for (const char c : text) bits |= static_cast<uint8_t>(c);
  return (bits & 0x8080'8080'8080'8080) == 0;
}

}  // namespace

void ThrowDamaged(std::string_view problem) { throw Error(kDamaged, "{}", problem); }

bool SetAnyText(std::string_view text, kernel::ColumnWriter& out, size_t row) {
  const bool valid = IsShortAscii(text) || IsUtf8(text);
  valid ? out.SetString(row, text) : out.SetString(row, RepairUtf8(text));
  return valid;
}

}  // namespace headrace::formats
