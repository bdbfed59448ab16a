#include "sql/script.h"

#include "sql/grammar.h"

namespace headrace::sql {
namespace {

constexpr std::string_view kByteOrderMark = "\uFEFF";
constexpr std::string_view kCellBreak = "-- COMMAND ----------";
constexpr size_t kKeyBytesMax = 1024;

/// The key of the `${key}` that `text` starts with, or empty.
std::string_view KeyAt(std::string_view text) {
  if (!text.starts_with("${")) return {};
  const std::string_view rest = text.substr(2, kKeyBytesMax + 1);
  const size_t end = rest.find_first_of("} \t\r\n'\"`${");
  return end != std::string_view::npos && rest[end] == '}' ? rest.substr(0, end) : "";
}

/// What stands within the `{{name}}` that `text` starts with, or empty. A job's SQL file may write
/// a parameter so.
std::string_view BracedAt(std::string_view text) {
  if (!text.starts_with("{{")) return {};
  const std::string_view rest = text.substr(2, kKeyBytesMax);
  const size_t end = rest.find("}}");
  return end == std::string_view::npos ? "" : rest.substr(0, end);
}

/// So that a string over several lines is the same whichever system saved the file.
std::string WithPlainLineEnds(std::string text) {
  size_t kept = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\r' || text[at + 1] != '\n') text[kept++] = text[at];
  }
  text.resize(kept);
  return text;
}

}  // namespace

Script::Script(std::string text, std::string_view file, Options parameters)
    : text_(WithPlainLineEnds(std::move(text))),
      parameters_(std::move(parameters)),
      offset_(text_.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0),
      place_(StartOf(file)) {}

std::optional<Statement> Script::Next(const Options& values) {
  while (offset_ < text_.size()) {
    Cursor in(TakeStatement(values), parameters_, Dialect::From(values));
    if (in.AtEnd()) continue;
    Statement statement = ReadStatement(in);
    in.ExpectEnd();
    return statement;
  }
  return std::nullopt;
}

SourceText Script::TakeStatement(const Options& values) {
  SourceText out(place_);
  while (offset_ < text_.size()) {
    const Lexeme lexeme = Scan(text_, offset_);
    const size_t end = offset_ + lexeme.text.size();
    if (lexeme.text == ";" || Trim(lexeme.text) == kCellBreak) {
      TakeUntil(end);
      break;
    }
    if (lexeme.kind == TokenKind::kComment) {
      out.Append(TakeUntil(end));
    } else if (const auto braced = BracedAt(std::string_view(text_).substr(offset_));
               !braced.empty() && parameters_.Has(Trim(braced))) {
      out.AppendReplacement(":" + QuoteName(Trim(braced)), TakeUntil(offset_ + braced.size() + 4));
    } else {
      TakeReplacing(end, values, out);
    }
  }
  return out;
}

void Script::TakeReplacing(size_t end, const Options& values, SourceText& out) {
  const std::string_view text = text_;
  while (offset_ < end) {
    const std::string_view key = KeyAt(text.substr(offset_));
    if (key.empty()) {
      out.Append(TakeUntil(std::min(end, text.substr(0, end).find('$', offset_ + 1))));
      continue;
    }
    const auto value = values.Get(key);
    if (!value) undefined_keys_.push_back({std::string(key), place_});
    out.AppendReplacement(value.value_or(""), TakeUntil(offset_ + key.size() + 3));
  }
}

std::string_view Script::TakeUntil(size_t end) {
  const std::string_view taken = std::string_view(text_).substr(offset_, end - offset_);
  place_ = Advance(std::move(place_), taken);
  offset_ = end;
  return taken;
}

}  // namespace headrace::sql
