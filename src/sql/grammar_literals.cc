#include <algorithm>
#include <charconv>

#include "sql/grammar.h"

namespace headrace::sql {
namespace {

Error OutOfRange(std::string_view number, const DataType& type) {
  return Error("INVALID_NUMERIC_LITERAL_RANGE", "{} is outside the range of {}", Excerpt(number),
               type.ToSql());
}

template <class T>
std::optional<T> Convert(std::string_view number) {
  T value{};
  if (std::from_chars(number.begin(), number.end(), value).ec != std::errc()) return std::nullopt;
  return value;
}

/// `Stored` is how a Value holds a `T`.
template <class T, class Stored>
Literal TypedNumber(std::string_view number, TypeId type) {
  const auto value = Convert<T>(number);
  if (!value) throw OutOfRange(number, type);
  return {static_cast<Stored>(*value), type};
}

Literal DecimalNumber(std::string_view number) {
  const size_t e = number.find('E');
  std::string digits(number.substr(0, e));
  const size_t point = digits.find('.');
  int64_t scale = point == std::string::npos ? 0 : static_cast<int64_t>(digits.size() - point - 1);
  if (e != std::string_view::npos) {
    scale -=
        Convert<int16_t>(number.substr(e + (number[e + 1] == '+' ? 2 : 1))).value_or(INT16_MAX);
  }
  std::erase_if(digits, [](char c) { return c == '.' || c == '-'; });
  digits.append(std::max<int64_t>(-scale, 0), '0');
  digits.erase(0, digits.find_first_not_of('0'));
  scale = std::max<int64_t>(scale, 0);
  const int64_t precision = std::max<int64_t>({std::ssize(digits), scale, 1});
  if (precision > kDecimalPrecisionMax) {
    throw Error("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "{} has more than {} digits",
                Excerpt(number), kDecimalPrecisionMax);
  }
  Int128 unscaled = 0;
  for (const char digit : digits) unscaled = unscaled * 10 + (digit - '0');
  return {number[0] == '-' ? -unscaled : unscaled,
          DataType::Decimal(static_cast<int>(precision), static_cast<int>(scale))};
}

/// `text` is in upper case.
Literal Number(std::string_view text) {
  const std::string_view number = text.substr(0, text.find_first_of("BDFLSY"));
  const std::string_view suffix = text.substr(number.size());
  if (suffix == "Y") return TypedNumber<int8_t, int64_t>(number, TypeId::kByte);
  if (suffix == "S") return TypedNumber<int16_t, int64_t>(number, TypeId::kShort);
  if (suffix == "L") return TypedNumber<int64_t, int64_t>(number, TypeId::kLong);
  if (suffix == "F") return TypedNumber<float, double>(number, TypeId::kFloat);
  if (suffix == "BD") return DecimalNumber(number);
  if (suffix == "D" || number.find('E') != std::string_view::npos) {
    return TypedNumber<double, double>(number, TypeId::kDouble);
  }
  const auto whole = ParseInt(number);
  if (!whole) return DecimalNumber(number);
  return {*whole, *whole == static_cast<int32_t>(*whole) ? TypeId::kInt : TypeId::kLong};
}

Literal ReadNumber(Cursor& in) {
  const Place place = in.place();
  const std::string sign = in.Accept("-") ? "-" : "";
  try {
    return Number(sign + Upper(in.Take().text));
  } catch (Error& error) {
    error.At(place);
    throw;
  }
}

bool IsIntervalUnit(const Token& token) {
  std::string unit = Upper(token.text);
  if (unit.ends_with('S')) unit.pop_back();
  return Token{{token.kind, unit}}.IsAny({"YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE",
                                          "SECOND", "MILLISECOND", "MICROSECOND", "NANOSECOND"});
}

/// Whether `[sign] amount unit` follows.
bool AtIntervalPart(const Cursor& in, size_t ahead) {
  if (in.Peek(ahead).IsAny({"+", "-"})) ++ahead;
  const TokenKind kind = in.Peek(ahead).kind;
  return (kind == TokenKind::kNumber || kind == TokenKind::kString) &&
         IsIntervalUnit(in.Peek(ahead + 1));
}

std::string ReadIntervalAmount(Cursor& in) {
  const bool negated = in.Accept("-");
  if (!negated) in.Accept("+");
  const Token& token = in.Take();
  const std::string amount =
      token.kind == TokenKind::kString ? UnquoteString(token.text) : std::string(token.text);
  if (!negated) return amount;
  if (amount.starts_with('-')) return amount.substr(1);
  return "-" + amount.substr(amount.starts_with('+') ? 1 : 0);
}

/// From after INTERVAL.
Expr::Node ReadInterval(Cursor& in) {
  std::vector<std::string> parts;
  while (AtIntervalPart(in, 0)) {
    parts.push_back(ReadIntervalAmount(in));
    if (parts.size() == 1 && in.Peek(1).Is("TO")) {
      const auto start = AcceptIntervalField(in);
      const auto end = start && in.Accept("TO") ? AcceptIntervalField(in) : std::nullopt;
      if (!end) throw in.Unexpected("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND");
      return IntervalLiteral{parts[0], *start, *end};
    }
    parts.emplace_back(in.Take().text);
  }
  return TypedLiteral{"INTERVAL", JoinText(parts, " ")};
}

std::optional<Expr::Node> AcceptWordLiteral(Cursor& in) {
  const Token& word = in.Peek();
  if (in.Accept("NULL")) return Literal{};
  if (word.IsAny({"TRUE", "FALSE"})) return Literal{in.Take().Is("TRUE"), TypeId::kBoolean};
  if (word.Is("INTERVAL") && AtIntervalPart(in, 1)) {
    in.Take();
    return ReadInterval(in);
  }
  if (word.Is("INTERVAL") && in.Peek(1).kind == TokenKind::kNumber) {
    in.Take();
    in.Take();
    throw in.Unexpected("a unit such as DAY or HOURS");
  }
  if (in.Peek(1).kind != TokenKind::kString) return std::nullopt;
  if (word.Is("TIME")) throw Unsupported("the TIME type").At(in.place());
  if (!word.IsAny({"DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ", "INTERVAL", "X"})) {
    return std::nullopt;
  }
  return TypedLiteral{Upper(in.Take().text), UnquoteString(in.Take().text)};
}

Literal ReadStringLiteral(Cursor& in) {
  if (!in.dialect().verbatim_strings) return {ReadString(in), TypeId::kString};
  std::string text;
  while (in.Peek().kind == TokenKind::kString) {
    const std::string_view quoted = in.Take().text;
    const size_t start = quoted.find_first_of("'\"") + 1;
    text += quoted.substr(start, quoted.size() - start - 1);
  }
  return {text, TypeId::kString};
}

std::optional<Expr::Node> AcceptLiteralNode(Cursor& in) {
  if (in.Peek(in.At("-") ? 1 : 0).kind == TokenKind::kNumber) return ReadNumber(in);
  if (in.Peek().kind == TokenKind::kString) return ReadStringLiteral(in);
  return in.Peek().kind == TokenKind::kWord ? AcceptWordLiteral(in) : std::nullopt;
}

}  // namespace

std::string ReadString(Cursor& in) {
  if (in.Peek().kind != TokenKind::kString) throw in.Unexpected("a string in quotes");
  std::string text;
  while (in.Peek().kind == TokenKind::kString) text += UnquoteString(in.Take().text);
  return text;
}

int64_t ReadInteger(Cursor& in) {
  const std::string sign = in.Accept("-") ? "-" : "";
  const auto value = ParseInt(sign + std::string(in.Peek().text));
  if (!value) throw in.Unexpected("a whole number");
  in.Take();
  return *value;
}

ExprPtr AcceptLiteral(Cursor& in) {
  Place place = in.place();
  auto node = AcceptLiteralNode(in);
  return node ? MakeExpr(*std::move(node), {}, std::move(place)) : nullptr;
}

}  // namespace headrace::sql
