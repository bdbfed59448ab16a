#include "base/text.h"
#include "functions/binding/function.h"
#include "functions/code_points.h"

namespace headrace::functions {
namespace {

void CheckEscapes(Text pattern, Text escape) {
  for (Text rest = pattern; rest.find(escape) != Text::npos;) {
    rest.remove_prefix(rest.find(escape) + escape.size());
    const Text next = TakeCharacter(rest);
    if (next == "%" || next == "_" || next == escape) continue;
    throw Error(next.empty() ? "INVALID_FORMAT.ESC_AT_THE_END" : "INVALID_FORMAT.ESC_IN_THE_MIDDLE",
                "in '{}', only %, _ or {} may follow the escape character", Excerpt(pattern),
                escape);
  }
}

bool IsLike(Text text, Text pattern, Text escape) {
  // Where to go on from if the latest % must take one more character.
  std::optional<std::pair<Text, Text>> retry;
  while (!pattern.empty() || !text.empty()) {
    Text wanted = TakeCharacter(pattern);
    const bool escaped = wanted == escape;
    if (escaped) wanted = TakeCharacter(pattern);
    if (!escaped && wanted == "%") {
      if (pattern.empty()) return true;
      retry = {text, pattern};
    } else if (text.empty()) {
      return false;
    } else if (TakeCharacter(text) != wanted && (escaped || wanted != "_")) {
      if (!retry) return false;
      TakeCharacter(retry->first);
      std::tie(text, pattern) = *retry;
    }
  }
  return true;
}

/// Whether `text` is `parts` in order, with any text between them. There are at least two.
bool HasParts(Text text, const std::vector<std::string>& parts) {
  if (!text.starts_with(parts.front())) return false;
  text.remove_prefix(parts.front().size());
  for (const std::string& part : std::span(parts).subspan(1, parts.size() - 2)) {
    const size_t at = text.find(part);
    if (at == Text::npos) return false;
    text.remove_prefix(at + part.size());
  }
  return text.ends_with(parts.back());
}

/// The quicker function that a constant pattern such as 'abc%' comes down to, or null.
ExprPtr AsPlainSearch(Call& call, Text escape) {
  const Value constant = kernel::IsConstant(*call.args[1]) ? call.Constant(1) : Value();
  if (constant.is_null() || constant.text().find(escape) != Text::npos) return nullptr;
  Text part = constant.text();
  const bool open_start = part.starts_with('%');
  part.remove_prefix(open_start);
  const bool open_end = part.ends_with('%');
  part.remove_suffix(open_end);
  if (part.find('_') != Text::npos) return nullptr;
  if (part.find('%') != Text::npos) {
    return call.Map([parts = SplitText(constant.text(), '%')](Text text, Text) {
      return HasParts(text, parts);
    });
  }
  const Text function =
      open_start ? (open_end ? "contains" : "endswith") : (open_end ? "startswith" : "=");
  return call.Apply(function, {call.args[0], StringLiteral(part)});
}

ExprPtr Like(Call& call) {
  const Value escape = call.Constant(2);
  if (escape.is_null() || CountCharacters(escape.text()) != 1) {
    throw Error("INVALID_ESCAPE_CHAR", "the escape must be one character");
  }
  call.args.pop_back();
  if (call.name == "ilike") {
    call.text = call.Print(call.name, 2);
    for (ExprPtr& arg : call.args) arg = call.Apply("lower", {arg});
  } else {
    call.text = fmt::format("{} LIKE {}", call.given[0].text, call.given[1].text);
    if (escape.text() != "\\") call.text += " ESCAPE '" + escape.text() + "'";
  }
  call.never_fails = call.args[1]->As<kernel::Literal>() != nullptr;
  if (ExprPtr search = AsPlainSearch(call, escape.text())) return search;
  return call.Map([escape = escape.text()](Text text, Text pattern) {
    CheckEscapes(pattern, escape);
    return IsLike(text, pattern, escape);
  });
}

constexpr Function kFunctions[] = {
    {"like(str STRING, pattern STRING, [escape STRING = '\\']) -> BOOLEAN",
     "Whether the whole string fits: `%` is any text and `_` any character.", Like},
    {"ilike(str STRING, pattern STRING, [escape STRING = '\\']) -> BOOLEAN",
     "As `like`, ignoring letter case.", Like},
};

}  // namespace

extern constexpr FunctionGroup kLike = {"Patterns", kFunctions};

}  // namespace headrace::functions
