#include "sql/cursor.h"

#include <algorithm>
#include <utility>

#include "sql/keywords.h"
#include "types/utf8.h"

namespace headrace::sql {
namespace {

Error Unclosed(std::string_view text) {
  if (text.starts_with("/*")) {
    return Error("UNCLOSED_BRACKETED_COMMENT", "this comment is never closed")
        .Hint("end it with */; comments nest, so each /* inside it needs its own");
  }
  const char quote = text[text.find_first_of("'\"`")];
  return Error("PARSE_SYNTAX_ERROR", "the {} that starts here is never closed",
               quote == '`' ? "quoted name" : "string")
      .Hint(fmt::format("add the closing {}, here or in an earlier place that lacks it", quote));
}

Error Mismatch(const Token& found, std::string_view expected) {
  if (found.kind == TokenKind::kEnd) {
    return Error("PARSE_SYNTAX_ERROR", "expected {}, but the statement ends", expected);
  }
  const bool quoted = found.kind == TokenKind::kString || found.kind == TokenKind::kQuotedName;
  return Error("PARSE_SYNTAX_ERROR", "expected {0}, found {1}{2}{1}", expected, quoted ? "" : "'",
               Excerpt(found.text, 40));
}

}  // namespace

bool Token::Is(std::string_view word) const {
  return text.size() == word.size() && EqualsIgnoreCase(text, word);
}

bool Token::IsAny(std::initializer_list<std::string_view> words) const {
  return std::ranges::any_of(words, [this](std::string_view word) { return Is(word); });
}

Cursor::Cursor(SourceText source, Options parameters, Dialect dialect)
    : source_(std::move(source)), parameters_(std::move(parameters)), dialect_(dialect) {
  Tokenize();
}

void Cursor::Tokenize() {
  SourceText::Locator locator(source_);
  std::vector<size_t> open;
  size_t last_end = 0;
  for (size_t offset = 0; offset < source_.text().size();) {
    const Lexeme lexeme = Scan(source_.text(), offset);
    const size_t begin = std::exchange(offset, offset + lexeme.text.size());
    if (lexeme.kind == TokenKind::kSpace || lexeme.kind == TokenKind::kComment) continue;
    const Place& place = locator.Find(begin);
    if (lexeme.kind == TokenKind::kUnclosed) throw Unclosed(lexeme.text).At(place);
    if (!IsUtf8(lexeme.text)) {
      throw Error("INVALID_UTF8_STRING", "this text is not UTF-8")
          .At(place)
          .Hint("save the file as UTF-8");
    }
    if (lexeme.text == "(") open.push_back(tokens_.size());
    if (lexeme.text == ")" && !open.empty()) {
      tokens_[open.back()].partner = tokens_.size();
      open.pop_back();
    }
    tokens_.push_back({lexeme, place.line, place.column});
    last_end = offset;
  }
  const Place& end = locator.Find(last_end);
  tokens_.push_back({Lexeme{}, end.line, end.column});
  file_ = end.file;
}

const Token& Cursor::Peek(size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& Cursor::Take() {
  const Token& token = Peek();
  if (!AtEnd()) ++position_;
  return token;
}

size_t Cursor::Match(std::string_view phrase) const {
  for (size_t count = 0;; ++count) {
    const size_t space = phrase.find(' ');
    if (!Peek(count).Is(phrase.substr(0, space))) return 0;
    if (space == std::string_view::npos) return count + 1;
    phrase.remove_prefix(space + 1);
  }
}

bool Cursor::Accept(std::string_view phrase) {
  const size_t count = Match(phrase);
  position_ += count;
  return count > 0;
}

void Cursor::Expect(std::string_view phrase) {
  if (Accept(phrase)) return;
  for (const std::string& word : SplitText(phrase, ' ')) {
    if (!Accept(word)) throw Unexpected(word[0] >= 'A' && word[0] <= 'Z' ? word : "'" + word + "'");
  }
}

bool Cursor::AcceptPart(char symbol) {
  Token& token = tokens_[position_];
  if (token.kind != TokenKind::kSymbol || token.text[0] != symbol) return false;
  if (token.text.size() == 1) return Accept(token.text);
  token.text.remove_prefix(1);
  ++token.column;
  return true;
}

void Cursor::ExpectEnd() {
  while (Accept(";")) {
  }
  if (!AtEnd()) throw Unexpected("the end of the statement");
}

std::string Cursor::TextFrom(size_t position) const {
  if (position == position_) return "";
  return {tokens_[position].text.begin(), tokens_[position_ - 1].text.end()};
}

Error Cursor::Unexpected(std::string_view expected) const {
  const Token& token = Peek();
  if (doubted_ != nullptr && doubted_ + 1 == &token) {
    if (std::string hint = SuggestKeyword(doubted_->text); !hint.empty()) {
      return Mismatch(*doubted_, "a keyword").At(PlaceOf(*doubted_)).Hint(std::move(hint));
    }
  }
  return Mismatch(token, expected).At(PlaceOf(token)).Hint(HintFor(token));
}

std::string Cursor::HintFor(const Token& token) const {
  if (token.kind == TokenKind::kWord) {
    if (std::string hint = SuggestKeyword(token.text); !hint.empty()) return hint;
  }
  for (size_t i = position_; i-- > 0;) {
    if (tokens_[i].Is("(") && tokens_[i].partner == 0) {
      return fmt::format("the '(' at line {}, column {} is never closed", tokens_[i].line,
                         tokens_[i].column);
    }
  }
  if (position_ == 0) return "";
  if (StartsStatement(token.text) && depth_ == 0) {
    return "if a statement starts here, end the one before it with a semicolon";
  }
  if (tokens_[position_ - 1].Is(",")) return "is the comma before it one too many?";
  if (token.text.starts_with('"')) return "double quotes make a string; put a name in `backquotes`";
  if (token.Is(")") && depth_ == 0) return "check that this ')' has its '('";
  if (doubted_ != nullptr && doubted_ + 1 == &token) {
    return fmt::format("`{}` was taken for an alias; is a comma or an operator missing?",
                       Excerpt(doubted_->text));
  }
  return "";
}

Cursor::Nesting::Nesting(Cursor& cursor) : cursor_(cursor) {
  if (cursor.depth_ == kNestingMax) {
    throw Error("NESTING_TOO_DEEP", "the text is nested more than {} levels deep", kNestingMax)
        .At(cursor.place());
  }
  ++cursor.depth_;
}

}  // namespace headrace::sql
