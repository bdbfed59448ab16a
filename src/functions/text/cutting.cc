#include <algorithm>

#include "functions/binding/function.h"
#include "functions/code_points.h"

namespace headrace::functions {
namespace {

using enum TypeId;

/// Counts in characters for a STRING result and in bytes for a BINARY one.
struct Units {
  bool bytes;

  explicit Units(const Row& row) : bytes(row.out.type().Is(kBinary)) {}
  int64_t Count(Text text) const { return bytes ? std::ssize(text) : CountCharacters(text); }
  Text First(Text text, int64_t count) const {
    return bytes ? text.substr(0, std::max<int64_t>(count, 0)) : FirstCharacters(text, count);
  }
  Text Skip(Text text, int64_t count) const { return text.substr(First(text, count).size()); }
};

Text Substring(Row& row, Text text, int64_t position, int64_t length) {
  const Units units(row);
  const int64_t start =
      position < 0 ? units.Count(text) + position : std::max<int64_t>(position - 1, 0);
  return units.First(units.Skip(text, start), length + std::min<int64_t>(start, 0));
}

Text Overlay(Row& row, Text text, Text insert, int64_t position, int64_t length) {
  const int64_t replaced = length >= 0 ? length : Units(row).Count(insert);
  return row.Buffer()
      .append(Substring(row, text, 1, position - 1))
      .append(insert)
      .append(Substring(row, text, position + replaced, INT32_MAX));
}

Text SubstringIndex(Text text, Text delimiter, int64_t count) {
  if (delimiter.empty() || count == 0) return {};
  size_t at = count > 0 ? Text::npos : text.size();
  for (int64_t left = std::abs(count); left > 0; --left) {
    if (count < 0 && at == 0) return text;
    at = count > 0 ? text.find(delimiter, at + 1) : text.rfind(delimiter, at - 1);
    if (at == Text::npos) return text;
  }
  return count > 0 ? text.substr(0, at) : text.substr(at + delimiter.size());
}

Text SplitPart(Text text, Text delimiter, int64_t part) {
  if (part == 0) throw Error("INVALID_INDEX_OF_ZERO", "the first part is number 1, not 0");
  const auto next = [&](size_t from) {
    return delimiter.empty() ? Text::npos : text.find(delimiter, from);
  };
  if (part < 0) {
    part += 2;
    for (size_t at = next(0); at != Text::npos; at = next(at + delimiter.size())) ++part;
    if (part < 1) return {};
  }
  for (; part > 1; --part) {
    const size_t at = next(0);
    if (at == Text::npos) return {};
    text.remove_prefix(at + delimiter.size());
  }
  return text.substr(0, next(0));
}

enum class Side { kLeft, kRight, kBoth };

Text TrimSet(Text text, Text set, Side side) {
  while (side != Side::kRight && !text.empty()) {
    const Text first = FirstCharacters(text, 1);
    if (set.find(first) == Text::npos) break;
    text.remove_prefix(first.size());
  }
  while (side != Side::kLeft && !text.empty()) {
    size_t last = text.size() - 1;
    while (IsContinuation(text[last])) --last;
    if (set.find(text.substr(last)) == Text::npos) break;
    text = text.substr(0, last);
  }
  return text;
}

template <Side side>
Text TrimSpaces(Text text) {
  while (side != Side::kRight && text.starts_with(' ')) text.remove_prefix(1);
  while (side != Side::kLeft && text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

template <Side side>
ExprPtr TrimFrom(Call& call) {
  const Text word = side == Side::kBoth ? "BOTH" : side == Side::kLeft ? "LEADING" : "TRAILING";
  call.text = fmt::format("TRIM({} {} FROM {})", word, call.given[0].text, call.given[1].text);
  return call.Map([](Text set, Text text) { return TrimSet(text, set, side); });
}

template <Side side>
Text Pad(Row& row, Text text, int64_t length, Text filler) {
  const Units units(row);
  const int64_t missing = length - units.Count(text);
  if (missing <= 0 || filler.empty()) return units.First(text, length);
  const int64_t each = units.Count(filler);
  CheckTextBytes(Int128{missing / each} * filler.size());
  std::string& out = row.Buffer();
  if (side == Side::kRight) out += text;
  for (int64_t i = 0; i < missing / each; ++i) out += filler;
  out += units.First(filler, missing % each);
  if (side == Side::kLeft) out += text;
  return out;
}

template <Side side>
ExprPtr PadBytes(Call& call) {
  if (call.args.size() == 2) {
    call.args.push_back(kernel::MakeLiteral(std::string(1, '\0'), kBinary));
    call.text.insert(call.text.size() - 1, ", X'00'");
  }
  return call.Map(Pad<side>);
}

constexpr Function kFunctions[] = {
    NeverFailing({"substring substr(str STRING|BINARY, pos INT, len INT = 2147483647) -> str",
                  "Characters from a position, counted from 1 or, if negative, from the end.",
                  Rows<Substring>}),
    NeverFailing(
        {"left(str STRING|BINARY, len INT) -> str", "The first characters.",
         [](Row& row, Text text, int64_t length) { return Units(row).First(text, length); }}),
    NeverFailing({"right(str STRING, len INT) -> STRING?", "The last characters.",
                  [](Text text, int64_t length) {
                    return SkipCharacters(text, CountCharacters(text) - length);
                  }}),
    {"overlay(str STRING, replacement STRING, pos INT, len INT = -1) -> str",
     "The string with `len` characters replaced; by default, as many as are put in.",
     Rows<Overlay>},
    {"overlay(bytes BINARY!, replacement BINARY!, pos INT, len INT = -1) -> bytes",
     "The same for bytes.", Rows<Overlay>},
    {"substring_index(str STRING, delimiter STRING, count INT) -> STRING",
     "What comes before the nth delimiter or, for a negative count, after the nth from the end.",
     Rows<SubstringIndex>},
    {"split_part(str STRING, delimiter STRING, part INT) -> STRING",
     "One part, counted from 1 or from the end; empty if there is none.", Rows<SplitPart>},
    NeverFailing({"trim btrim(str STRING) -> STRING", "Without spaces at either end.",
                  [](Text text) { return TrimSpaces<Side::kBoth>(text); }}),
    NeverFailing(
        {"ltrim(str STRING) -> STRING", "Without leading spaces.", Rows<TrimSpaces<Side::kLeft>>}),
    NeverFailing({"rtrim(str STRING) -> STRING", "Without trailing spaces.",
                  Rows<TrimSpaces<Side::kRight>>}),
    NeverFailing({"trim(characters STRING, str STRING) -> STRING",
                  "Without those characters at either end.", TrimFrom<Side::kBoth>}),
    NeverFailing({"ltrim(characters STRING, str STRING) -> STRING",
                  "Without those characters at the start.", TrimFrom<Side::kLeft>}),
    NeverFailing({"rtrim(characters STRING, str STRING) -> STRING",
                  "Without those characters at the end.", TrimFrom<Side::kRight>}),
    {"btrim(str STRING, characters STRING) -> STRING", "Without those characters at either end.",
     [](Text text, Text set) { return TrimSet(text, set, Side::kBoth); }},
    {"lpad(str STRING, len INT, pad STRING = ' ') -> str",
     "Padded on the left, or cut, to a length.", Rows<Pad<Side::kLeft>>},
    {"rpad(str STRING, len INT, pad STRING = ' ') -> str",
     "Padded on the right, or cut, to a length.", Rows<Pad<Side::kRight>>},
    {"lpad(bytes BINARY!, len INT, [pad BINARY!]) -> bytes", "The same for bytes.",
     PadBytes<Side::kLeft>},
    {"rpad(bytes BINARY!, len INT, [pad BINARY!]) -> bytes", "The same for bytes.",
     PadBytes<Side::kRight>},
};

}  // namespace

extern constexpr FunctionGroup kCutting = {"Strings", kFunctions};

}  // namespace headrace::functions
