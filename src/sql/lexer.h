#pragma once

#include <string>
#include <string_view>

namespace headrace::sql {

enum class TokenKind {
  kWord,        ///< A keyword or a bare name.
  kQuotedName,  ///< In backquotes.
  kString,
  kNumber,
  kSymbol,  ///< An operator, or any other one character.
  kSpace,
  kComment,   ///< Hints too: none changes a result.
  kUnclosed,  ///< A quote or comment that runs to the end of the text.
  kEnd,
};

struct Lexeme {
  TokenKind kind = TokenKind::kEnd;
  std::string_view text;
};

/// The lexeme that starts at `offset`. Any bytes are taken.
Lexeme Scan(std::string_view text, size_t offset);

/// What the text of a kString means.
std::string UnquoteString(std::string_view lexeme);

/// What the text of a kQuotedName means.
std::string UnquoteName(std::string_view lexeme);

}  // namespace headrace::sql
