#include "functions/precheck.h"

#include <algorithm>

#include "functions/binding/call.h"
#include "functions/code_points.h"

namespace headrace::functions {
namespace {

using kernel::Expr;

const Expr& WholeOf(const Expr& field) {
  return field.As<kernel::GetField>() ? WholeOf(*field.args[0]) : field;
}

/// The column of JSON that `field` is parsed from, or null. Options could make a parse fail, or
/// change how words are written, so the call's key must end in just the types of text and schema.
ExprPtr JsonOf(const Expr& field) {
  const Expr& call = WholeOf(field);
  if (!field.type.Is(TypeId::kString) || !call.IsCall("from_json")) return nullptr;
  const std::vector<std::string>& parameters = call.As<kernel::Call>()->key.parameters;
  if (parameters.size() < 2 || std::count(parameters.end() - 2, parameters.end(), "string") < 2)
    return nullptr;
  ExprPtr text = call.args[0];
  if (text->IsCall("cast") && text->args[0]->type.Is(TypeId::kBinary)) text = text->args[0];
  return WholeOf(*text).As<kernel::ColumnRef>() ? text : nullptr;
}

/// Whether a STRING field gets this value only from a JSON string. Others are read as their text.
bool IsWord(Text value) {
  constexpr Text kBare[] = {"true", "false", "NaN", "Infinity"};
  return !value.empty() && IsAscii(value) && std::isalpha(value[0]) &&
         std::ranges::count(kBare, value) == 0;
}

/// Whether `word` stands in quotes, and not as a member's name; or is all of a corrupt record.
bool Spells(Text json, Text word) {
  for (size_t at = json.find(word, 1); at != Text::npos; at = json.find(word, at + 1)) {
    const char quote = json[at - 1];
    const Text after = json.substr(at + word.size());
    if ((quote == '"' || quote == '\'') && after.starts_with(quote) &&
        !after.substr(1).starts_with(':'))
      return true;
  }
  return json == word;
}

}  // namespace

ExprPtr Precheck(const Expr& condition) {
  if (!condition.Is(Op::kEqual) && !condition.Is(Op::kIn)) return nullptr;
  Exprs operands = condition.args;
  if (condition.Is(Op::kEqual) && kernel::IsConstant(*operands[0]))
    std::swap(operands[0], operands[1]);
  const ExprPtr json = JsonOf(*operands[0]);
  if (!json) return nullptr;
  std::vector<std::string> words;
  std::string fingerprints;
  for (const ExprPtr& operand : std::span(operands).subspan(1)) {
    const auto* literal = operand->As<kernel::Literal>();
    if (!literal || literal->value.is_null() || !IsWord(literal->value.text())) return nullptr;
    words.push_back(literal->value.text());
    fingerprints += literal->value.Fingerprint();
  }
  // Each word takes a search of its own.
  constexpr size_t kWordsMax = 4;
  if (words.size() > kWordsMax) return nullptr;
  const auto body = [words](std::span<const kernel::ColumnView> args, size_t rows,
                            kernel::ColumnWriter& out) {
    for (size_t row = 0; row < rows; ++row) {
      const Text text = args[0].IsNull(row) ? Text() : args[0].Get<Text>(row);
      const auto is_spelt = [&](Text word) { return Spells(text, word); };
      // An escape could spell anything.
      out.Set(row, std::ranges::any_of(words, is_spelt) || text.find('\\') != Text::npos);
    }
  };
  return kernel::MakeCall({"spells", {fingerprints}}, body, TypeId::kBoolean, false, {json});
}

}  // namespace headrace::functions
