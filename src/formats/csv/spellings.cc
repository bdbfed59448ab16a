#include "formats/csv/spellings.h"

#include <fmt/format.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "base/text.h"
#include "types/datetime_pattern.h"
#include "types/number_text.h"

namespace headrace::formats {
namespace {

constexpr const char* kDatePatterns[] = {"d/M/yyyy", "M/d/yyyy", "yyyy/M/d",   "d.M.yyyy",
                                         "d-M-yyyy", "M-d-yyyy", "d MMM yyyy", "MMM d, yyyy"};

bool IsGroupedNumber(std::string cell) {
  const size_t point = std::min(cell.find('.'), cell.size());
  for (size_t at = point; at > 4 && cell[at - 4] == ',';) cell.erase(at -= 4, 1);
  return cell.find_first_not_of("+-.0123456789") == cell.npos && ParseDouble(cell);
}

bool HasDecimalComma(std::string cell) {
  std::erase_if(cell, [](char c) { return c == '.' || c == ' '; });
  std::ranges::replace(cell, ',', '.');
  return cell.find_first_not_of("+-.0123456789") == cell.npos && ParseDouble(cell);
}

/// The one text among cells that are otherwise numbers, or empty.
std::string LoneText(std::span<const std::string> cells) {
  std::vector<std::string> texts;
  std::ranges::copy_if(cells, std::back_inserter(texts),
                       [](auto& cell) { return !ParseDouble(cell); });
  const bool is_lone = !texts.empty() && 3 * texts.size() <= cells.size() &&
                       texts[0].find_first_of("0123456789") == std::string::npos &&
                       std::ranges::count(texts, texts[0]) == std::ssize(texts);
  return is_lone ? texts[0] : "";
}

}  // namespace

bool IsAmount(std::string_view cell) {
  bool has_sign = false, has_digit = false;
  const icu::UnicodeString text = icu::UnicodeString::fromUTF8(cell);
  for (int32_t at = 0; at < text.length(); at = text.moveIndex32(at, 1)) {
    const UChar32 c = text.char32At(at);
    if (u_charType(c) == U_CURRENCY_SYMBOL || c == '%') {
      has_sign = true;
    } else if (u_isdigit(c)) {
      has_digit = true;
    } else if (!u_isUWhiteSpace(c) &&
               std::u32string_view(U"+-.,'()").find(c) == std::u32string_view::npos) {
      return false;
    }
  }
  return has_sign && has_digit;
}

std::string AdviceOnSpelling(std::span<const std::string> cells) {
  std::vector<std::string> fitting;
  for (const char* text : kDatePatterns) {
    const DateTimePattern pattern(text);
    if (std::ranges::all_of(cells, [&](auto& cell) { return pattern.ParseDate(cell).has_value(); }))
      fitting.push_back(fmt::format("'{}'", text));
  }
  if (cells.empty()) return "";
  if (!fitting.empty()) {
    return fmt::format("it seems to hold dates such as {}; set dateFormat => {}", cells[0],
                       JoinText(fitting, " or "));
  }
  const auto amount = std::ranges::find_if(cells, IsAmount);
  if (amount != cells.end() && std::ranges::all_of(cells, [](auto& cell) {
        return IsAmount(cell) || IsGroupedNumber(cell);
      }))
    return fmt::format("it seems to hold amounts such as {}, and {}", *amount, kAmountAdvice);
  if (const std::string odd = LoneText(cells); !odd.empty()) {
    return fmt::format(
        "it holds numbers and '{}'; set `nullValue` if that marks a missing value, or give a type "
        "in `schemaHints` if it is of a row of totals or units",
        odd);
  }
  const auto grouped =
      std::ranges::find_if(cells, [](auto& cell) { return cell.find(',') != cell.npos; });
  if (grouped == cells.end()) return "";
  if (!std::ranges::all_of(cells, IsGroupedNumber)) {
    if (!std::ranges::all_of(cells, HasDecimalComma)) return "";
    return fmt::format(
        "it may hold numbers with a decimal comma, such as {}; replace that with a point before a "
        "cast",
        *grouped);
  }
  return fmt::format("it seems to hold numbers such as {}; a DECIMAL in `schemaHints` reads them",
                     *grouped);
}

}  // namespace headrace::formats
