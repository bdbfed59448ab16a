#include <algorithm>

#include "functions/binding/function.h"
#include "functions/binding/reuse.h"
#include "functions/code_points.h"
#include "functions/patterns/regex.h"
#include "functions/text/hex.h"
#include "types/text_scanner.h"
#include "types/utf8.h"

namespace headrace::functions {
namespace {

using MaybeText = std::optional<Text>;

bool HasValidEscapes(Text text) {
  for (size_t at = text.find('%'); at != Text::npos; at = text.find('%', at + 1)) {
    if (text.size() - at < 3 || !DecodeHex(text.substr(at + 1, 2))) return false;
  }
  return true;
}

std::string Encode(Text text) {
  std::string encoded = PercentEncode(text, [](unsigned char byte) {
    const auto c = static_cast<char>(byte);
    return IsLetter(c) || IsDigit(c) || Text(" .-*_").find(c) != Text::npos;
  });
  std::ranges::replace(encoded, ' ', '+');
  return encoded;
}

std::optional<std::string> Decode(Row& row, Text text) {
  if (!HasValidEscapes(text))
    return row.Fail("CANNOT_DECODE_URL", "'{}' has a bad % escape", Excerpt(text));
  std::ranges::replace(row.buffer = text, '+', ' ');
  return RepairUtf8(PercentDecode(row.buffer));
}

/// As java.net.URI takes a URL apart.
struct Url {
  MaybeText protocol, authority, user, host, path, file, query, fragment;

  static std::optional<Url> Parse(Text text) {
    const auto illegal = [](unsigned char c) {
      return c <= ' ' || Text("\"<>\\^`{|}\x7f").find(static_cast<char>(c)) != Text::npos;
    };
    if (std::ranges::any_of(text, illegal) || !HasValidEscapes(text) ||
        std::ranges::count(text, '#') > 1)
      return {};
    Url url;
    url.fragment = CutAfter(text, '#');
    if (const size_t colon = text.find_first_of(":/?"); colon != Text::npos && text[colon] == ':') {
      url.protocol = text.substr(0, colon);
      text.remove_prefix(colon + 1);
      const auto allowed = [](char c) {
        return IsLetter(c) || IsDigit(c) || c == '+' || c == '-' || c == '.';
      };
      if (colon == 0 || !IsLetter(url.protocol->front()) ||
          !std::ranges::all_of(*url.protocol, allowed) || text.empty())
        return {};
      if (text[0] != '/') return url;
    }
    if (text == "//") return {};
    if (text.starts_with("//")) {
      const Text authority = text.substr(2, text.find_first_of("/?", 2) - 2);
      text.remove_prefix(2 + authority.size());
      if (!authority.empty()) url.SetAuthority(authority);
    }
    url.file = text;
    url.query = CutAfter(text, '?');
    url.path = text;
    return text.find_first_of("[]") == Text::npos ? std::optional(url) : std::nullopt;
  }

  static MaybeText CutAfter(Text& text, char mark) {
    const size_t at = text.find(mark);
    if (at == Text::npos) return std::nullopt;
    return std::exchange(text, text.substr(0, at)).substr(at + 1);
  }

  /// One that is not a server's name or address has no parts.
  void SetAuthority(Text text) {
    static const Regex server = Regex::Compile(
        R"(^(?:([^@]*)@)?(\[[0-9a-fA-F:.]+\]|\d{1,3}(?:\.\d{1,3}){3}|)"
        R"((?:(?:(?!-)[a-zA-Z0-9-]++(?<!-)\.)+(?=[a-zA-Z]))?(?!-)[a-zA-Z0-9-]++(?<!-)\.?)(?::\d*)?$)");
    authority = text;
    Matches match(server, text);
    if (!match.Next()) return;
    if (text.find('@') != Text::npos) user = match.Group(1);
    host = match.Group(2);
  }
};

MaybeText PartOf(Row& row, Text text, Text part) {
  constexpr std::pair<Text, MaybeText Url::*> kParts[] = {
      {"HOST", &Url::host},           {"PATH", &Url::path},         {"QUERY", &Url::query},
      {"REF", &Url::fragment},        {"PROTOCOL", &Url::protocol}, {"FILE", &Url::file},
      {"AUTHORITY", &Url::authority}, {"USERINFO", &Url::user}};
  const std::optional<Url> url = Url::Parse(text);
  if (!url) return row.Fail("INVALID_URL", "'{}' is not a valid URL", Excerpt(text));
  for (const auto& [name, member] : kParts) {
    if (name == part) return *url.*member;
  }
  return std::nullopt;
}

ExprPtr Parse(Call& call) {
  if (call.args.size() == 2) return call.Map(PartOf);
  const auto compile = [](Text key) {
    return Regex::Compile(fmt::format("(?:&|^)(?:{})=([^&]*)", key));
  };
  return call.Map([keys = Compiled(call, 2, +compile)](Row& row, Text text, Text part,
                                                       Text key) mutable -> MaybeText {
    const MaybeText query = part == "QUERY" ? PartOf(row, text, part) : std::nullopt;
    if (!query) return std::nullopt;
    const Regex& regex = keys.Of(key);
    Matches match(regex, *query);
    return match.Next() ? MaybeText(match.Group(regex.group_count())) : std::nullopt;
  });
}

constexpr Function kFunctions[] = {
    {"url_encode(str STRING) -> STRING?", "Encoded as in a web form.", Rows<Encode>},
    {"url_decode(str STRING) -> STRING", "The reverse.", Strict<Rows<Decode>>},
    {"try_url_decode(str STRING) -> STRING", "The same, but NULL for bad text.",
     Lenient<Rows<Decode>>},
    {"parse_url(url STRING, part STRING, [key STRING]) -> STRING",
     "The HOST, PATH, QUERY (or one key of it), REF, PROTOCOL, FILE, AUTHORITY or USERINFO.",
     Parse},
    {"try_parse_url(url STRING, part STRING, [key STRING]) -> STRING",
     "The same, but NULL for a bad URL.", Lenient<Parse>},
};

}  // namespace

extern constexpr FunctionGroup kUrls = {"Encodings", kFunctions};

}  // namespace headrace::functions
