#include <algorithm>

#include "sql/grammar.h"
#include "sql/keywords.h"

namespace headrace::sql {
namespace {

ExprPtr ReadStar(Cursor& in, Name qualifier, const Place& place) {
  in.Expect("*");
  Star star{std::move(qualifier)};
  if (in.At("EXCEPT (") && !AtQuery(in, 2)) {
    in.Take();
    star.except = ReadParenthesized(in, ReadName);
  }
  return MakeExpr(std::move(star), {}, place);
}

/// From after CASE.
ExprPtr ReadCase(Cursor& in, const Place& place) {
  const ExprPtr subject = in.At("WHEN") ? nullptr : ReadExpr(in);
  std::vector<ExprPtr> args;
  if (subject) args.push_back(subject);
  in.Expect("WHEN");
  do {
    args.push_back(ReadExpr(in));
    in.Expect("THEN");
    args.push_back(ReadExpr(in));
  } while (in.Accept("WHEN"));
  if (in.Accept("ELSE")) args.push_back(ReadExpr(in));
  in.Expect("END");
  return MakeCall(subject ? "case" : "when", std::move(args), place);
}

/// A subquery, a row, or an expression in parentheses.
ExprPtr ReadParentheses(Cursor& in, const Place& place) {
  if (AtParenthesizedQuery(in)) {
    return MakeExpr(Subquery{Subquery::Kind::kScalar, ReadParenthesizedQuery(in)}, {}, place);
  }
  std::vector<ExprPtr> items = ReadParenthesized(in, ReadNamedExpr);
  if (items.size() > 1) return MakeExpr(Row{}, std::move(items), place);
  if (items[0]->As<Alias>()) {
    throw Error("PARSE_SYNTAX_ERROR", "an alias cannot stand inside parentheses")
        .At(items[0]->place)
        .Hint("is a comma or an operator missing?");
  }
  return items[0];
}

/// Whether the next word, though it may start a clause, is a column or a function here.
bool AtUsableWord(const Cursor& in) {
  const Token& word = in.Peek();
  const Token& next = in.Peek(1);
  if (!StartsClause(word.text)) return true;
  if (word.IsAny({"FROM", "WHERE", "SELECT", "AND", "OR", "WHEN", "THEN", "ELSE", "AS", "UNION"})) {
    return next.IsAny({",", ")", ".", "=", "AS", "FROM", "IS"}) && !word.Is("AS");
  }
  return !next.Is("BY");
}

ExprPtr ReadWordOperand(Cursor& in, const Place& place) {
  if (in.At("CASE") && !in.Peek(1).IsAny({",", ")", ".", "=", "FROM", "AS"})) {
    in.Take();
    return ReadCase(in, place);
  }
  if (in.At("EXISTS (") && AtQuery(in, 2)) {
    in.Take();
    return MakeExpr(Subquery{Subquery::Kind::kExists, ReadParenthesizedQuery(in)}, {}, place);
  }
  if (!AtUsableWord(in)) throw in.Unexpected("an expression");
  Name name = ReadName(in);
  if (in.At("(")) return ReadCall(in, name, place);
  if (in.Accept(".")) return ReadStar(in, std::move(name), place);
  return MakeExpr(ColumnName{std::move(name)}, {}, place);
}

ExprPtr ReadPrimary(Cursor& in) {
  if (ExprPtr literal = AcceptLiteral(in)) return literal;
  const Place place = in.place();
  if (in.Peek().IsName()) return ReadWordOperand(in, place);
  if (in.At("(")) return ReadParentheses(in, place);
  if (in.At("*")) return ReadStar(in, {}, place);
  if (in.Accept(":")) return MakeExpr(Parameter{ReadIdentifier(in)}, {}, place);
  if (in.Accept("?")) return MakeExpr(Parameter{std::to_string(in.CountMarker())}, {}, place);
  throw in.Unexpected("an expression");
}

/// From after `[`.
void ReadPathSubscript(Cursor& in, JsonPath& path) {
  if (in.Accept("*")) {
    path.path += "[*]";
  } else if (in.Peek().kind == TokenKind::kString) {
    path.last_field = ReadString(in);
    const char quote = path.last_field.find('\'') == std::string::npos ? '\'' : '"';
    path.path += fmt::format("[{0}{1}{0}]", quote, path.last_field);
  } else {
    path.path += fmt::format("[{}]", ReadInteger(in));
  }
  in.Expect("]");
}

/// From the first colon.
JsonPath ReadJsonPath(Cursor& in) {
  JsonPath path;
  while (in.Peek().IsAny({":", ".", "["})) {
    if (in.Take().Is("[") || in.Accept("[")) {
      ReadPathSubscript(in, path);
    } else {
      path.last_field = ReadIdentifier(in);
      path.path += (path.path.empty() ? "" : ".") + QuoteName(path.last_field);
    }
  }
  return path;
}

/// Null if nothing follows `value` that binds to it.
ExprPtr AcceptSuffix(Cursor& in, const ExprPtr& value) {
  const Place& place = value->place;
  if (in.Accept("::")) return MakeExpr(Cast{ReadDataType(in)}, {value}, place);
  if (in.Accept("? ::")) return MakeExpr(Cast{ReadDataType(in), true}, {value}, place);
  if (in.At(":")) return MakeExpr(ReadJsonPath(in), {value}, place);
  if (in.Accept(".")) {
    if (const auto* column = value->As<ColumnName>()) {
      Name name = column->name;
      std::ranges::move(ReadName(in), std::back_inserter(name));
      return MakeExpr(ColumnName{std::move(name)}, {}, place);
    }
    return MakeExpr(Extract{}, {value, MakeLiteral(ReadIdentifier(in), TypeId::kString)}, place);
  }
  if (in.At("COLLATE") && in.Peek(1).IsName()) throw Unsupported("collations").At(in.place());
  if (!in.Accept("[")) return nullptr;
  ExprPtr key = ReadValue(in);
  in.Expect("]");
  return MakeExpr(Extract{}, {value, std::move(key)}, place);
}

}  // namespace

ExprPtr ReadOperand(Cursor& in) {
  const Cursor::Nesting nesting(in);
  ExprPtr value = ReadPrimary(in);
  while (ExprPtr longer = AcceptSuffix(in, value)) value = std::move(longer);
  return value;
}

}  // namespace headrace::sql
