#include <unicode/ucnv.h>

#include "functions/binding/function.h"
#include "functions/code_points.h"
#include "types/utf8.h"

namespace headrace::functions {
namespace {

using enum TypeId;

std::string KnownCharset(Text name) {
  for (const char* known :
       {"UTF-8", "ISO-8859-1", "US-ASCII", "UTF-16", "UTF-16BE", "UTF-16LE", "UTF-32"}) {
    if (EqualsIgnoreCase(name, known)) return known;
  }
  throw Error("INVALID_PARAMETER_VALUE.CHARSET", "'{}' is not a character set that Spark takes",
              Excerpt(name));
}

std::string Recode(Text bytes, const std::string& from, const std::string& to) {
  if (bytes.empty() || (from == to && IsUtf8(bytes))) return std::string(bytes);
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer source(ucnv_open(from.c_str(), &status));
  const icu::LocalUConverterPointer target(ucnv_open(to.c_str(), &status));
  ucnv_setToUCallBack(source.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  ucnv_setFromUCallBack(target.getAlias(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
  std::string out(4 * bytes.size(), '\0');
  char* written = out.data();
  const char* read = bytes.data();
  ucnv_convertEx(target.getAlias(), source.getAlias(), &written, written + out.size(), &read,
                 read + bytes.size(), nullptr, nullptr, nullptr, nullptr, true, true, &status);
  if (U_FAILURE(status))
    throw Error("MALFORMED_CHARACTER_CODING", "the value cannot go from {} to {}", from, to);
  out.resize(written - out.data());
  return out;
}

std::string Encode(Text text, Text name) {
  const std::string charset = KnownCharset(name);
  // Java puts the high byte first, and marks that only for UTF-16.
  const bool unmarked = charset == "UTF-16" || charset == "UTF-32";
  const char* mark = charset == "UTF-16" && !text.empty() ? "\xfe\xff" : "";
  return mark + Recode(text, "UTF-8", unmarked ? charset + "BE" : charset);
}

ExprPtr Search(Call& call) {
  Exprs branches(call.args.begin() + 1, call.args.end());
  for (size_t i = 0; i + 1 < branches.size(); i += 2)
    branches[i] = call.Apply("<=>", {call.args[0], branches[i]});
  if (branches.size() % 2 == 0) branches.push_back(NullOf(kString));
  return Apply("when", branches, call.settings);
}

std::optional<Text> Validated(Row& row, Text bytes) {
  if (IsUtf8(bytes)) return bytes;
  return row.Fail("INVALID_UTF8_STRING", "'{}' is not valid UTF-8", Excerpt(RepairUtf8(bytes)));
}

/// A cast to STRING would have mended the very bytes that these functions look for.
template <Binder bind>
ExprPtr OfUncastBytes(Call& call) {
  if (call.args[0]->IsCall("cast") && call.args[0]->args[0]->type.Is(kBinary))
    call.args[0] = ExprPtr(call.args[0]->args[0]);
  return bind(call);
}

constexpr Function kFunctions[] = {
    {"encode(str STRING, charset STRING) -> BINARY?", "The bytes in a character set.",
     Rows<Encode>},
    {"decode(bytes BINARY, charset STRING) -> STRING?", "The string in bytes of a character set.",
     [](Text bytes, Text charset) { return Recode(bytes, KnownCharset(charset), "UTF-8"); }},
    {"decode(value ANY, search ANY, results ANY...)",
     "The result after the first search value that equals the value, else an odd last argument.",
     Search},
    {"is_valid_utf8(str STRING|BINARY) -> BOOLEAN?", "Whether it is valid UTF-8.",
     OfUncastBytes<Rows<IsUtf8>>},
    {"make_valid_utf8(str STRING|BINARY) -> STRING?", "With U+FFFD for each bad sequence.",
     Rows<RepairUtf8>},
    {"validate_utf8(str STRING|BINARY) -> STRING", "The string; it fails unless it is valid.",
     OfUncastBytes<Strict<Rows<Validated>>>},
    {"try_validate_utf8(str STRING|BINARY) -> STRING", "The string if it is valid, else NULL.",
     OfUncastBytes<Lenient<Rows<Validated>>>},
};

}  // namespace

extern constexpr FunctionGroup kCharsets = {"Encodings", kFunctions};

}  // namespace headrace::functions
