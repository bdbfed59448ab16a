#include "functions/binding/function.h"
#include "functions/binding/reuse.h"
#include "functions/code_points.h"
#include "functions/patterns/regex.h"
#include "types/text_scanner.h"

namespace headrace::functions {
namespace {

using enum TypeId;

/// Binds a function whose second argument is a pattern, which `function` gets compiled.
template <auto function>
ExprPtr WithRegex(Call& call) {
  return call.Map(
      [regexes = Compiled(call, 1, Regex::Compile)](Row& row, Text text, Text pattern) mutable {
        for (size_t i = 2; i < row.args.size(); ++i) {
          if (row.arg(i).null()) return row.out.SetNull();
        }
        function(row, text, regexes.Of(pattern));
      });
}

template <auto function>
ExprPtr GivingStrings(Call& call) {
  call.result = DataType::Array(kString, call.name != "split");
  return WithRegex<function>(call);
}

size_t CheckedGroup(const Regex& regex, int64_t index) {
  if (index >= 0 && static_cast<size_t>(index) <= regex.group_count()) return index;
  throw Error("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", "there is no group {} among {}", index,
              regex.group_count());
}

void Finds(Row& row, Text text, const Regex& regex) { row.out.Set(Matches(regex, text).Next()); }

void Extract(Row& row, Text text, const Regex& regex) {
  Matches matches(regex, text);
  row.out.Set(matches.Next() ? matches.Group(CheckedGroup(regex, row.arg(2).whole())) : "");
}

void ExtractAll(Row& row, Text text, const Regex& regex) {
  ListWriter out(row.out);
  for (Matches matches(regex, text); matches.Next();) {
    out.Add().Set(matches.Group(CheckedGroup(regex, row.arg(2).whole())));
  }
}

void FirstMatch(Row& row, Text text, const Regex& regex) {
  Matches matches(regex, text);
  matches.Next() && !matches.Group(0).empty() ? row.out.Set(matches.Group(0)) : row.out.SetNull();
}

void Count(Row& row, Text text, const Regex& regex) {
  int64_t count = 0;
  for (Matches matches(regex, text); matches.Next();) ++count;
  row.out.Set(count);
}

void Position(Row& row, Text text, const Regex& regex) {
  Matches matches(regex, text);
  int64_t position = matches.Next();
  // Java counts UTF-16 units.
  for (const unsigned char byte : text.substr(0, position ? matches.start() : 0)) {
    position += !IsContinuation(static_cast<char>(byte)) + (byte >= 0xf0);
  }
  row.out.Set(position);
}

/// The group that a replacement names after a `$`.
std::optional<size_t> TakeGroup(TextScanner& in, const Regex& regex) {
  if (in.Take('{')) {
    const Text name = in.TakeWhile([](char c) { return c != '}'; });
    return in.Take('}') ? regex.GroupNamed(name) : std::nullopt;
  }
  if (!IsDigit(in.Peek())) return std::nullopt;
  size_t group = in.TakeBytes(1)[0] - '0';
  while (IsDigit(in.Peek()) && group * 10 + (in.Peek() - '0') <= regex.group_count()) {
    group = group * 10 + (in.TakeBytes(1)[0] - '0');
  }
  return group <= regex.group_count() ? std::optional(group) : std::nullopt;
}

void AppendReplacement(Text replacement, const Regex& regex, const Matches& match,
                       std::string& out) {
  for (TextScanner in(replacement); !in.done();) {
    if (in.Take('$')) {
      const auto group = TakeGroup(in, regex);
      if (!group) {
        throw Error("INVALID_REGEXP_REPLACE", "a `$` in '{}' names no group", Excerpt(replacement))
            .Hint("write \\\\$ for a dollar sign");
      }
      out += match.Group(*group);
    } else if (in.Take('\\') && in.done()) {
      throw Error("INVALID_REGEXP_REPLACE", "'{}' ends with a backslash", Excerpt(replacement));
    } else {
      out += in.TakeBytes(1);
    }
  }
}

void Replace(Row& row, Text text, const Regex& regex) {
  const size_t start = FirstCharacters(text, row.arg(3).whole() - 1).size();
  if (start == text.size() && row.arg(3).whole() > 1) return row.out.Set(text);
  std::string& out = row.Buffer().append(text, 0, start);
  text.remove_prefix(start);
  size_t copied = 0;
  for (Matches matches(regex, text); matches.Next(); copied = matches.end()) {
    out.append(text, copied, matches.start() - copied);
    AppendReplacement(row.arg(2).text(), regex, matches, out);
    CheckTextBytes(out.size());
  }
  row.out.Set(out.append(text, copied));
}

ExprPtr BindReplace(Call& call) {
  const Value position = call.Constant(3);
  if (!position.is_null() && position.integer() < 1) {
    throw call.Mismatch("VALUE_OUT_OF_RANGE", "the position must be positive");
  }
  return WithRegex<Replace>(call);
}

void Split(Row& row, Text text, const Regex& regex) {
  ListWriter out(row.out);
  for (const Text part : regex.Split(text, row.arg(2).whole())) out.Add().Set(part);
}

ExprPtr StringToMap(Call& call) {
  const DataType type =
      DataType::Array(DataType::Struct(DataType::Map(kString, kString).fields()), false);
  auto split = [entries = Compiled(call, 1, Regex::Compile),
                pairs = Compiled(call, 2, Regex::Compile)](Row& row, Text text, Text between,
                                                           Text within) mutable {
    ListWriter out(row.out);
    for (const Text entry : entries.Of(between).Split(text, -1)) {
      const std::vector<Text> pair = pairs.Of(within).Split(entry, 2);
      const Slot added = out.Add();
      added.field(0).Set(pair[0]);
      pair.size() > 1 ? added.field(1).Set(pair[1]) : added.field(1).SetNull();
    }
  };
  return call.Apply("map_from_entries", {call.Map(type, split)});
}

constexpr Function kFunctions[] = {
    {"RLIKE REGEXP REGEXP_LIKE(str STRING, regex STRING) -> BOOLEAN",
     "Whether the pattern matches anywhere.", WithRegex<Finds>},
    {"regexp_extract(str STRING, regex STRING, group INT = 1) -> STRING",
     "A group of the first match; empty if there is none.", WithRegex<Extract>},
    {"regexp_extract_all(str STRING, regex STRING, group INT = 1)", "That group of every match.",
     GivingStrings<ExtractAll>},
    {"regexp_substr(str STRING, regex STRING) -> STRING?", "The first match, or NULL.",
     WithRegex<FirstMatch>},
    {"regexp_count(str STRING, regex STRING) -> INT", "The number of matches.", WithRegex<Count>},
    {"regexp_instr(str STRING, regex STRING, group INT = 0) -> INT",
     "Where the first match starts, from 1; 0 if there is none.", WithRegex<Position>},
    {"regexp_replace(str STRING, regex STRING, replacement STRING, position INT = 1) -> STRING",
     "Replaces every match; `$1` stands for a group.", BindReplace},
    {"split(str STRING, regex STRING, limit INT = -1)",
     "The parts between matches; at most `limit`, if that is positive.", GivingStrings<Split>},
    {"str_to_map(str STRING, between STRING = ',', within STRING = ':')",
     "A map, split into entries by one pattern and into keys and values by another.", StringToMap},
};

}  // namespace

extern constexpr FunctionGroup kRegexes = {"Patterns", kFunctions};

}  // namespace headrace::functions
