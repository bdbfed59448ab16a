#include <algorithm>

#include "functions/binding/function.h"
#include "functions/text/hex.h"
#include "types/base64.h"
#include "types/text_scanner.h"

namespace headrace::functions {
namespace {

using enum TypeId;
using MaybeBytes = std::optional<std::string>;

std::string InBase(uint64_t value, uint64_t base) {
  std::string digits;
  do digits.insert(0, 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[value % base]);
  while (value /= base);
  return digits;
}

MaybeBytes Rebase(Row& row, Text text, int64_t from, int64_t to) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (text.empty() || from < 2 || from > 36 || std::abs(to) < 2 || std::abs(to) > 36)
    return std::nullopt;
  TextScanner in(text);
  bool negative = in.Take('-');
  uint64_t value = 0;
  for (const char digit : in.TakeWhile([&](char c) { return DigitValue(c) < from; })) {
    const Int128 next = Int128{value} * from + DigitValue(digit);
    if (next > UINT64_MAX)
      row.Fail("ARITHMETIC_OVERFLOW", "'{}' needs more than 64 bits", Excerpt(text));
    value = static_cast<uint64_t>(std::min<Int128>(next, UINT64_MAX));
  }
  const bool top_bit = value > INT64_MAX;
  if (to > 0) return InBase(!negative ? value : top_bit ? UINT64_MAX : -value, to);
  negative |= top_bit;
  return (negative ? "-" : "") + InBase(top_bit ? -value : value, -to);
}

/// In lines of 76 characters.
std::string ToBase64(Text bytes) {
  constexpr size_t kLineBytes = 57;
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += kLineBytes) {
    text.append(at > 0 ? "\r\n" : "").append(EncodeBase64(bytes.substr(at, kLineBytes)));
  }
  return text;
}

bool IsBase64(char c) { return IsLetter(c) || IsDigit(c) || c == '+' || c == '/' || c == '='; }

/// Skips what is not of the alphabet, and does without padding.
MaybeBytes FromBase64(Text text) {
  std::string kept(text);
  std::erase_if(kept, [](char c) { return !IsBase64(c); });
  const size_t digits = std::min(kept.find('='), kept.size());
  if (digits % 4 == 1 ||
      (digits < kept.size() && kept.substr(digits) != std::string(-digits % 4, '=')))
    return std::nullopt;
  if (!kept.ends_with('=')) kept.append(-kept.size() % 4, '=');
  return DecodeBase64(kept);
}

/// White space is allowed, but only before the padding.
bool IsStrictBase64(Text text) {
  const size_t padding = std::min(text.find('='), text.size());
  const auto allowed = [](unsigned char c) {
    return IsBase64(static_cast<char>(c)) || std::isspace(c);
  };
  return std::ranges::all_of(text.substr(0, padding), allowed) &&
         text.find_first_not_of('=', padding) == text.npos;
}

MaybeBytes Invalid(const Row& row, Text text, Text format) {
  return row.Fail("CONVERSION_INVALID_INPUT", "'{}' is not valid {}", Excerpt(text), format);
}

ExprPtr ToBinary(Call& call) {
  const Value given = call.Constant(1);
  const std::string format = given.is_null() ? "" : Lower(given.text());
  if (format == "utf-8" || format == "utf8") return call.Cast(call.args[0], kBinary);
  if (format != "hex" && format != "base64") {
    if (given.is_null() || !call.settings.ansi) return NullOf(kBinary);
    throw call.Mismatch("INVALID_ARG_VALUE", "the format must be 'hex', 'base64' or 'utf-8'");
  }
  return call.Map([format](Row& row, Text text) {
    const MaybeBytes bytes = format == "hex"        ? DecodeHex(text)
                             : IsStrictBase64(text) ? FromBase64(text)
                                                    : std::nullopt;
    return bytes ? bytes : Invalid(row, text, format);
  });
}

ExprPtr Unbase64(Call& call) {
  return call.Map([](Row& row, Text text) {
    const MaybeBytes bytes = FromBase64(text);
    return bytes ? bytes : Invalid(row, text, "base64");
  });
}

constexpr Function kFunctions[] = {
    {"hex(value BIGINT|BINARY|STRING) -> STRING", "A number or bytes in hexadecimal.",
     [](Call& call) {
       if (call.type(0).Is(kLong))
         return call.Map(+[](int64_t value) { return InBase(value, 16); });
       return call.Map(+[](Text bytes) { return EncodeHex(bytes); });
     }},
    {"unhex(digits STRING) -> BINARY", "The bytes; NULL unless all digits are hexadecimal.",
     Rows<DecodeHex>},
    {"bin(value BIGINT) -> STRING", "The number in binary.",
     [](int64_t value) { return InBase(value, 2); }},
    {"conv(digits STRING, from INT, to INT) -> STRING",
     "A 64-bit number in another base; signed if that is negative.", Rows<Rebase>},
    {"base64(bytes BINARY) -> STRING", "In Base64, with a line break after each 76 characters.",
     Rows<ToBase64>},
    {"unbase64(text STRING) -> BINARY", "The bytes of Base64 text.", Strict<Unbase64>},
    {"to_binary(text STRING, [format STRING = 'hex']) -> BINARY",
     "The bytes of 'hex', 'base64' or 'utf-8' text.", Strict<ToBinary>},
    {"try_to_binary(text STRING, [format STRING = 'hex']) -> BINARY",
     "The same, but NULL for bad text.", Lenient<ToBinary>},
};

}  // namespace

extern constexpr FunctionGroup kRadix = {"Encodings", kFunctions};

}  // namespace headrace::functions
