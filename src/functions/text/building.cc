#include <algorithm>

#include "functions/binding/function.h"
#include "functions/code_points.h"
#include "functions/implicit_casts.h"

namespace headrace::functions {
namespace {

using enum TypeId;

/// Casts the arguments from `first` on to STRING, unless all are BINARY. Returns their type.
DataType UnifyText(Call& call, size_t first) {
  const auto parts = std::span(call.args).subspan(first);
  const auto is_binary = [](const ExprPtr& part) { return part->type.Is(kBinary); };
  if (!parts.empty() && std::ranges::all_of(parts, is_binary)) return kBinary;
  for (size_t i = first; i < call.args.size(); ++i) {
    if (call.type(i).IsNested()) throw call.WrongType(i, "STRING");
    call.args[i] = call.Cast(call.args[i], kString);
  }
  return kString;
}

ExprPtr Concat(Call& call) {
  if (std::ranges::any_of(call.args, [](const ExprPtr& arg) { return arg->type.Is(kArray); })) {
    for (size_t i = 0; i < call.args.size(); ++i) {
      if (!call.type(i).Is(kArray)) throw call.WrongType(i, "ARRAY");
    }
    return call.Apply("flatten", {Apply("array", call.args, call.settings)});
  }
  return call.Map(UnifyText(call, 0), [](Row& row) {
    std::string& out = row.Buffer();
    for (size_t i = 0; i < row.args.size(); ++i) {
      if (row.arg(i).null()) return row.out.SetNull();
      out += row.arg(i).text();
    }
    row.out.Set(out);
  });
}

ExprPtr ConcatWith(Call& call) {
  const ExprPtr joined = call.Map([](Row& row, Text separator) -> Text {
    std::string& out = row.Buffer();
    Text before;
    const auto add = [&](Cell part) {
      if (!part.null()) out.append(std::exchange(before, separator)).append(part.text());
    };
    for (size_t i = 1; i < row.args.size(); ++i) {
      const Cell arg = row.arg(i);
      if (arg.null() || !arg.type().Is(kArray)) {
        add(arg);
      } else {
        for (const Cell part : arg.list()) add(part);
      }
    }
    return out;
  });
  return WithNullable(joined, call.args[0]->nullable);
}

ExprPtr Choose(Call& call) {
  return call.Map(UnifyText(call, 1), [](Row& row, int64_t n) -> std::optional<Cell> {
    if (n >= 1 && n < std::ssize(row.args)) return row.arg(n);
    return row.Fail("INVALID_ARRAY_INDEX", "there is no value {} among {}", n, row.args.size() - 1);
  });
}

Text Repeat(Row& row, Text text, int64_t count) {
  CheckTextBytes(Int128{count} * std::ssize(text));
  std::string& out = row.Buffer();
  for (; count > 0 && !text.empty(); --count) out += text;
  return out;
}

Text Replace(Row& row, Text text, Text search, Text replacement) {
  if (search.empty()) return text;
  std::string& out = row.Buffer();
  for (size_t at = 0; (at = text.find(search)) != Text::npos;
       text.remove_prefix(at + search.size())) {
    CheckTextBytes(out.append(text, 0, at).append(replacement).size());
  }
  return out += text;
}

Text Translate(Row& row, Text text, Text from, Text to) {
  std::string& out = row.Buffer();
  while (!text.empty()) {
    const Text character = TakeCharacter(text);
    const size_t at = from.find(character);
    out += at == Text::npos
               ? character
               : FirstCharacters(SkipCharacters(to, CountCharacters(from.substr(0, at))), 1);
  }
  return out;
}

Text InitialCapitals(Row& row, Text text) {
  std::string lower;
  std::string& out = row.Buffer();
  while (!text.empty()) {
    const Text word = text.substr(0, std::min(text.find(' '), text.size() - 1) + 1);
    const Text first = FirstCharacters(word, 1);
    AppendTitleCase(first, out);
    const size_t replaced = ChangeCase(first, LetterCase::kLower, lower).size();
    out += ChangeCase(word, LetterCase::kLower, lower).substr(replaced);
    text.remove_prefix(word.size());
  }
  return out;
}

Text Reverse(Row& row, Text text) {
  row.buffer.resize(text.size());
  while (!text.empty()) {
    const Text character = row.out.type().Is(kBinary)
                               ? std::exchange(text, text.substr(1)).substr(0, 1)
                               : TakeCharacter(text);
    character.copy(row.buffer.data() + text.size(), character.size());
  }
  return row.buffer;
}

Text Quote(Row& row, Text text) {
  std::string& out = row.Buffer() += '\'';
  for (const char c : text) out += c == '\'' ? "\\'" : Text(&c, 1);
  return out += '\'';
}

constexpr Function kFunctions[] = {
    {"concat ||:concat([parts ANY...])", "Strings, bytes or arrays, one after another.", Concat},
    {"concat_ws(separator STRING, [parts STRING|STRINGS...]) -> STRING",
     "The parts that are not NULL, with the separator between them.", ConcatWith},
    {"elt(n INT, values ANY...)", "The nth value, from 1.", Choose},
    {"repeat(str STRING, count INT) -> STRING", "The string, that many times.", Rows<Repeat>},
    {"space(count INT) -> STRING", "That many spaces.",
     [](Row& row, int64_t count) { return Repeat(row, " ", count); }},
    {"replace(str STRING, search STRING, replacement STRING = '') -> STRING",
     "The string with every occurrence replaced.", Rows<Replace>},
    {"translate(str STRING, from STRING, to STRING) -> STRING",
     "Replaces each character of `from` with the one at its position in `to`, if any.",
     Rows<Translate>},
    NeverFailing(
        {"upper ucase(str STRING) -> STRING", "In upper case.",
         [](Row& row, Text text) { return ChangeCase(text, LetterCase::kUpper, row.buffer); }}),
    NeverFailing(
        {"lower lcase(str STRING) -> STRING", "In lower case.",
         [](Row& row, Text text) { return ChangeCase(text, LetterCase::kLower, row.buffer); }}),
    {"initcap(str STRING) -> STRING", "In lower case, with a capital first and after each space.",
     Rows<InitialCapitals>},
    {"reverse(str STRING|BINARY) -> str", "The characters, last first.", Rows<Reverse>},
    {"quote(str STRING) -> STRING?", "In single quotes, with those inside escaped.", Rows<Quote>},
};

}  // namespace

extern constexpr FunctionGroup kBuilding = {"Strings", kFunctions};

}  // namespace headrace::functions
