#include <cmath>

#include "functions/binding/function.h"
#include "functions/code_points.h"
#include "functions/implicit_casts.h"
#include "functions/numbers/digits.h"
#include "types/text_scanner.h"
#include "types/utf8.h"
#include "types/value_text.h"

// format_string, which follows java.util.Formatter.
namespace headrace::functions {
namespace {

using enum TypeId;

struct Specifier {
  Text flags;
  int64_t width = 0;
  std::optional<int64_t> precision;
  char conversion = 0;

  bool Has(char flag) const { return flags.find(flag) != Text::npos; }
};

Error BadFormat(Text problem) { return Error("INVALID_FORMAT", "format_string: {}", problem); }

/// Spark hands Java a date or a time as the number that holds it.
bool IsWhole(const DataType& type) {
  return type.IsIntegral() || IsDatetime(type) || IsAnsiInterval(type);
}

std::string TextOf(Cell value) {
  if (value.null()) return "null";
  if (IsWhole(value.type())) return std::to_string(value.whole());
  if (value.type().id() > kString) throw Unsupported("format_string of " + value.type().ToSql());
  return FormatValue(value.column->GetValue(value.row), value.type());
}

std::string Signed(const Specifier& spec, bool negative, std::string digits) {
  const bool brackets = negative && spec.Has('(');
  const Text sign = brackets        ? "("
                    : negative      ? "-"
                    : spec.Has('+') ? "+"
                    : spec.Has(' ') ? " "
                                    : "";
  const int64_t missing = spec.width - std::ssize(sign) - std::ssize(digits) - brackets;
  if (spec.Has('0') && missing > 0 && IsDigit(digits[0])) digits.insert(0, missing, '0');
  return fmt::format("{}{}{}", sign, digits, brackets ? ")" : "");
}

std::string Whole(const Specifier& spec, Cell cell) {
  const int64_t value = cell.whole();
  if (spec.conversion == 'd') {
    const uint64_t magnitude = value < 0 ? -static_cast<uint64_t>(value) : value;
    return Signed(spec, value < 0, Grouped(std::to_string(magnitude), spec.Has(',') ? 3 : 0));
  }
  const uint64_t bits = value & UINT64_MAX >> (64 - 8 * WholeBytes(cell.type().id()));
  const Text prefix = !spec.Has('#') ? "" : spec.conversion == 'o' ? "0" : "0x";
  return fmt::format("{}{:0>{}}", prefix,
                     spec.conversion == 'o' ? fmt::format("{:o}", bits) : fmt::format("{:x}", bits),
                     std::max<int64_t>(spec.Has('0') ? spec.width - std::ssize(prefix) : 1, 1));
}

std::string Real(const Specifier& spec, Cell cell) {
  const std::string text = fmt::format("{}", cell.real());
  if (std::isnan(cell.real())) return "NaN";
  if (std::isinf(cell.real())) return Signed(spec, text[0] == '-', "Infinity");
  Digits digits = Digits::Parse(text);
  int64_t places = spec.precision.value_or(6);
  int exponent = 0;
  if (spec.conversion != 'f') {
    if (spec.conversion == 'g') places = std::max<int64_t>(places - 1, 0);
    digits.Shift(-(exponent = digits.Exponent()));
    digits.Round(places, false);
    exponent += digits.Exponent();
    digits.Shift(-digits.Exponent());
  }
  const bool plain =
      spec.conversion == 'f' || (spec.conversion == 'g' && exponent >= -4 && exponent <= places);
  if (plain) digits.Shift(exponent);
  digits.Round(plain ? places - exponent : places, false);
  std::string out = Grouped(digits.whole.empty() ? "0" : digits.whole, spec.Has(',') ? 3 : 0);
  if (!digits.fraction.empty() || spec.Has('#')) out += "." + digits.fraction;
  return Signed(spec, text[0] == '-', plain ? out : fmt::format("{}e{:+03}", out, exponent));
}

std::string Converted(const Specifier& spec, Cell value) {
  const DataType& type = value.type();
  const auto is = [&](Text conversions) { return conversions.find(spec.conversion) != Text::npos; };
  if (is("tah")) throw Unsupported(fmt::format("%{} in format_string", spec.conversion));
  if (is("b")) return !value.null() && (!type.Is(kBoolean) || value.boolean()) ? "true" : "false";
  if (is("s") || (value.null() && is("dxoefgc"))) {
    return std::string(FirstCharacters(TextOf(value), spec.precision.value_or(INT64_MAX)));
  }
  if (is("dxo") && IsWhole(type) && !spec.precision) return Whole(spec, value);
  if (is("efg") && type.IsFloating()) return Real(spec, value);
  if (!is("c") || !type.IsIntegral() || value.whole() < 0 || value.whole() > 0x10ffff) {
    throw BadFormat(fmt::format("%{} cannot write this {}", spec.conversion, type.ToSql()));
  }
  std::string character;
  AppendCodePoint(value.whole(), character);
  return RepairUtf8(character);
}

Text Format(Row& row, Text format) {
  std::string& out = row.Buffer();
  size_t next = 1;
  size_t index = 0;
  for (TextScanner in(format);
       out += in.TakeWhile([](char c) { return c != '%'; }), in.Take('%');) {
    TextScanner ahead = in;
    const auto position = ahead.TakeNumber(1, 9);
    const bool positioned = position && ahead.Take('$');
    if (positioned) in = ahead;
    if (positioned && position == 0)
      throw Error("INVALID_PARAMETER_VALUE.ZERO_INDEX", "arguments count from 1$");
    Specifier spec{in.TakeWhile([](char c) { return Text("-#+ 0,(<").find(c) != Text::npos; }),
                   *in.TakeNumber(0, 8)};
    if (in.Take('.')) spec.precision = in.TakeNumber(1, 8);
    if (in.done()) throw BadFormat("the format ends inside a specifier");
    const char letter = in.TakeBytes(1)[0];
    spec.conversion = static_cast<char>(letter | 0x20);
    std::string text = letter == 'n' ? "\n" : "%";
    if (letter != 'n' && letter != '%') {
      if (!spec.Has('<')) index = positioned ? *position : next++;
      if (index == 0 || index >= row.args.size()) throw BadFormat("a specifier has no argument");
      text = Converted(spec, row.arg(index));
    }
    if (letter != spec.conversion) ChangeCase(std::string(text), LetterCase::kUpper, text);
    const std::string padding(std::max<int64_t>(spec.width - CountCharacters(text), 0), ' ');
    CheckTextBytes((out += spec.Has('-') ? text + padding : padding + text).size());
  }
  return out;
}

constexpr Function kFunctions[] = {
    {"format_string printf(format STRING, [values ANY...]) -> STRING",
     "The values, written as Java's Formatter does.",
     [](Call& call) { return WithNullable(call.Map(Format), call.args[0]->nullable); }},
};

}  // namespace

extern constexpr FunctionGroup kPrintf = {"Strings", kFunctions};

}  // namespace headrace::functions
