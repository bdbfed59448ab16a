#include <unicode/brkiter.h>
#include <unicode/uchar.h>

#include "functions/binding/function.h"
#include "functions/binding/reuse.h"
#include "functions/code_points.h"

// Functions that go by Unicode's kinds of character.
namespace headrace::functions {
namespace {

Text Mask(Row& row, Text text) {
  std::string& out = row.Buffer();
  while (!text.empty()) {
    const char32_t code = TakeCodePoint(text);
    const auto c = static_cast<UChar32>(code);
    const Cell mask = row.arg(u_isUUppercase(c) ? 1 : u_isULowercase(c) ? 2 : u_isdigit(c) ? 3 : 4);
    mask.null() ? AppendCodePoint(code, out) : void(out += mask.text());
  }
  return out;
}

ExprPtr BindMask(Call& call) {
  for (size_t i = 1; i < call.args.size(); ++i) {
    const Value mask = call.Constant(i);
    if (!mask.is_null() && CountCharacters(mask.text()) != 1) {
      throw call.Mismatch("INPUT_SIZE_NOT_ONE", "each replacement must be one character");
    }
  }
  return call.Map(Mask);
}

Pooled<icu::BreakIterator> Breaks(icu::BreakIterator* (*make)(const icu::Locale&, UErrorCode&)) {
  return Pooled<icu::BreakIterator>([make] {
    UErrorCode status = U_ZERO_ERROR;
    std::unique_ptr<icu::BreakIterator> breaks(make(icu::Locale::getUS(), status));
    Check(U_SUCCESS(status), "ICU has its rules for breaking text");
    return breaks;
  });
}

std::vector<icu::UnicodeString> Pieces(icu::BreakIterator& breaks, const icu::UnicodeString& text) {
  std::vector<icu::UnicodeString> pieces;
  breaks.setText(text);
  for (int start = 0, end = 0; (end = breaks.next()) != icu::BreakIterator::DONE; start = end) {
    pieces.emplace_back(text, start, end - start);
  }
  return pieces;
}

ExprPtr Sentences(Call& call) {
  const DataType type = DataType::Array(DataType::Array(TypeId::kString, false), false);
  return call.Map(
      type, [sentences = Breaks(icu::BreakIterator::createSentenceInstance),
             words = Breaks(icu::BreakIterator::createWordInstance)](Row& row, Text text) mutable {
        ListWriter outer(row.out);
        for (const icu::UnicodeString& sentence :
             Pieces(*sentences, icu::UnicodeString::fromUTF8(text))) {
          ListWriter inner(outer.Add());
          for (const icu::UnicodeString& word : Pieces(*words, sentence)) {
            if (u_isalnum(word.char32At(0))) inner.Add().Set(word.toUTF8String(row.Buffer()));
          }
        }
      });
}

constexpr Function kFunctions[] = {
    {"mask(str STRING, upperChar STRING = 'X', lowerChar STRING = 'x', digitChar STRING = 'n', "
     "otherChar STRING = NULL) -> STRING?",
     "With each kind of character replaced; NULL keeps that kind.", BindMask},
    {"sentences(str STRING, language STRING = '', country STRING = '')",
     "The words of each sentence, by Unicode's rules whatever the language.", Sentences},
};

}  // namespace

extern constexpr FunctionGroup kWords = {"Strings", kFunctions};

}  // namespace headrace::functions
