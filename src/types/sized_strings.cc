#include "types/sized_strings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/json_text.h"
#include "base/text.h"

namespace headrace {
namespace {

using Kind = StringSizes::Kind;

/// Takes a word, a quoted text, or one other character; empty at the end.
std::string_view TakeToken(std::string_view& text) {
  for (text = Trim(text); text.starts_with("--") || text.starts_with("/*"); text = Trim(text)) {
    const std::string_view end = text[0] == '-' ? "\n" : "*/";
    text.remove_prefix(
        std::min(std::min(text.find(end, 2), text.size()) + end.size(), text.size()));
  }
  if (text.empty()) return text;
  const auto in_word = [](unsigned char c) { return std::isalnum(c) || c == '_' || c >= 0x80; };
  size_t size = std::max<size_t>(std::ranges::find_if_not(text, in_word) - text.begin(), 1);
  if (text[0] == '`' || text[0] == '\'' || text[0] == '"') {
    while (size < text.size() && text[size] != text[0])
      size += text[size] == '\\' && text[0] != '`' ? 2 : 1;
    size = std::min(size + 1, text.size());
  }
  const std::string_view token = text.substr(0, size);
  text.remove_prefix(size);
  return token;
}

std::string_view PeekToken(std::string_view text) { return TakeToken(text); }

/// Stops before the `,` or `>` that ends a part.
void SkipPart(std::string_view& text) {
  for (int depth = 0;; TakeToken(text)) {
    const std::string_view token = PeekToken(text);
    if (token.empty() || (depth <= 0 && (token == "," || token == ">"))) return;
    depth += (token == "<" || token == "(") - (token == ">" || token == ")");
  }
}

StringSizes Take(std::string_view& text, const DataType& type) {
  StringSizes sizes;
  for (const Field& field : type.fields()) sizes.parts.push_back(StringSizes::Of(field));
  const std::string word = Lower(TakeToken(text));
  if (type.Is(TypeId::kString) && (word == "char" || word == "character" || word == "varchar")) {
    TakeToken(text);
    sizes.kind = word == "varchar" ? Kind::kVarchar : Kind::kChar;
    sizes.length = ParseInt(TakeToken(text)).value_or(0);
    TakeToken(text);
  } else if (type.IsNested() && PeekToken(text) == "<") {
    for (size_t position = 0; TakeToken(text) == (position == 0 ? "<" : ","); ++position) {
      std::optional<size_t> at = position;
      if (type.Is(TypeId::kStruct)) {
        std::string_view name = PeekToken(text) == ">" ? "" : TakeToken(text);
        if (name.size() > 1 && name[0] == '`') name = name.substr(1, name.size() - 2);
        at = FindField(type.fields(), name);
        if (PeekToken(text) == ":") TakeToken(text);
      }
      if (at && *at < sizes.parts.size()) {
        if (StringSizes part = Take(text, type.fields()[*at].type); part.any())
          sizes.parts[*at] = std::move(part);
      }
      SkipPart(text);
    }
  }
  return sizes;
}

}  // namespace

StringSizes StringSizes::Of(const Field& field) {
  const auto found = field.metadata.find(kSizedTypeKey);
  return Parse(found == field.metadata.end() ? "" : ParseJsonString(found->second), field.type);
}

StringSizes StringSizes::Parse(std::string_view text, const DataType& type) {
  return Take(text, type);
}

int64_t StringSizes::CharLength(const std::map<std::string, std::string>& metadata) {
  const auto found = metadata.find(kSizedTypeKey);
  if (found == metadata.end()) return -1;
  const StringSizes sizes = Parse(ParseJsonString(found->second), TypeId::kString);
  return sizes.kind == Kind::kChar ? sizes.length : -1;
}

bool StringSizes::any() const {
  return kind != Kind::kNone || std::ranges::any_of(parts, &StringSizes::any);
}

bool StringSizes::pads() const {
  return kind == Kind::kChar || std::ranges::any_of(parts, &StringSizes::pads);
}

std::string StringSizes::ToString(const DataType& type) const {
  if (kind != Kind::kNone)
    return fmt::format("{}({})", kind == Kind::kChar ? "char" : "varchar", length);
  if (!any() || parts.size() != type.fields().size()) return type.ToString();
  const bool is_struct = type.Is(TypeId::kStruct);
  std::vector<std::string> texts;
  for (const Field& field : type.fields())
    texts.push_back((is_struct ? QuoteName(field.name) + ":" : "") +
                    parts[texts.size()].ToString(field.type));
  return fmt::format("{}<{}>",
                     is_struct               ? "struct"
                     : type.Is(TypeId::kMap) ? "map"
                                             : "array",
                     JoinText(texts, ","));
}

void StringSizes::WriteTo(Field& field) const {
  field.metadata.erase(kSizedTypeKey);
  if (any()) field.metadata[kSizedTypeKey] = JsonString(ToString(field.type));
}

StringSizes StringSizes::Unpadded() const {
  StringSizes sizes{kind == Kind::kChar ? Kind::kVarchar : kind, length};
  for (const StringSizes& part : parts) sizes.parts.push_back(part.Unpadded());
  return sizes;
}

}  // namespace headrace
