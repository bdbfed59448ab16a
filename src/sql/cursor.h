#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "sql/lexer.h"
#include "sql/source_text.h"
#include "types/settings.h"

namespace headrace::sql {

/// How deep parentheses, subqueries, types and prefix operators may nest.
inline constexpr int kNestingMax = 200;

struct Token : Lexeme {
  int line = 0;
  int column = 0;
  size_t partner = 0;  ///< Of a `(`: the position of its `)`, or 0 if there is none.

  bool IsName() const { return kind == TokenKind::kWord || kind == TokenKind::kQuotedName; }
  /// Whether it is this symbol or, in any letter case, this keyword.
  bool Is(std::string_view word) const;
  bool IsAny(std::initializer_list<std::string_view> words) const;
};

/// Walks the tokens of one statement. A `phrase` is keywords and symbols with single spaces between
/// them, such as "GROUP BY"; it matches whole or not at all.
class Cursor {
 public:
  /// Throws for a quote or comment that is not closed.
  explicit Cursor(SourceText source, Options parameters = {}, Dialect dialect = {});
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;

  /// Past the last token it gives kEnd.
  const Token& Peek(size_t ahead = 0) const;
  bool AtEnd() const { return Peek().kind == TokenKind::kEnd; }
  bool At(std::string_view phrase) const { return Match(phrase) > 0; }
  Place place() const { return PlaceOf(Peek()); }
  size_t position() const { return position_; }
  const Options& parameters() const { return parameters_; }
  const Dialect& dialect() const { return dialect_; }

  const Token& Take();
  bool Accept(std::string_view phrase);
  void Expect(std::string_view phrase);
  /// Takes `symbol` even where it only begins a token, as the first `>` of `>>`.
  bool AcceptPart(char symbol);
  /// Allows a semicolon first.
  void ExpectEnd();

  /// Counts a `?`, and gives its position among them, from 1.
  int CountMarker() { return ++markers_; }

  /// The source from the token at `position` to the last one taken.
  std::string TextFrom(size_t position) const;

  /// Notes that the next word is taken for a name only because it is no keyword, so that an error
  /// just after it can ask whether it is a misspelt one.
  void DoubtWord() { doubted_ = &Peek(); }

  /// A PARSE_SYNTAX_ERROR at the next token, with a hint if one can be found.
  Error Unexpected(std::string_view expected) const;

  /// Counts one level of nesting while it lives. Throws NESTING_TOO_DEEP past kNestingMax.
  class Nesting {
   public:
    explicit Nesting(Cursor& cursor);
    Nesting(const Nesting&) = delete;
    ~Nesting() { --cursor_.depth_; }

   private:
    Cursor& cursor_;
  };

 private:
  void Tokenize();
  /// How many tokens `phrase` covers here, or 0.
  size_t Match(std::string_view phrase) const;
  Place PlaceOf(const Token& token) const { return {file_, token.line, token.column}; }
  std::string HintFor(const Token& token) const;

  SourceText source_;
  Options parameters_;
  Dialect dialect_;
  std::shared_ptr<const std::string> file_;
  std::vector<Token> tokens_;
  size_t position_ = 0;
  int depth_ = 0;
  int markers_ = 0;
  const Token* doubted_ = nullptr;
};

}  // namespace headrace::sql
