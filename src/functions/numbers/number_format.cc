#include <algorithm>

#include "functions/binding/constant_arguments.h"
#include "functions/binding/function.h"
#include "functions/numbers/digits.h"
#include "types/number_text.h"
#include "types/text_scanner.h"

// to_number and to_char.
namespace headrace::functions {
namespace {

using enum TypeId;

int CountDigits(Text text) { return static_cast<int>(std::ranges::count_if(text, IsDigit)); }

/// [sign] [$] digits [. digits] [$] [sign or PR]
class NumberFormat {
 public:
  NumberFormat(const Call& call, Text format) {
    std::string text = Upper(format);
    std::ranges::replace(text, 'G', ',');
    std::ranges::replace(text, 'D', '.');
    const auto take_sign = [](TextScanner& in) {
      return in.Take('S') ? 'S' : in.TakeText("MI") ? 'M' : '\0';
    };
    const auto in_digits = [](char c) { return c == '0' || c == '9' || c == ','; };
    TextScanner in(text);
    sign_before_ = take_sign(in);
    dollar_ = in.Take('$');
    whole_ = in.TakeWhile(in_digits);
    point_ = in.Take('.');
    fraction_ = in.TakeWhile(in_digits);
    sign_after_ = in.TakeText("PR") ? 'P' : take_sign(in);
    const int digits = CountDigits(whole_ + fraction_);
    if (!in.done() || digits == 0 || digits > kDecimalPrecisionMax ||
        (sign_before_ && sign_before_ == sign_after_) || whole_.starts_with(',') ||
        whole_.ends_with(',') || (whole_.find(",,") != Text::npos) ||
        fraction_.find(',') != Text::npos) {
      throw Error("INVALID_FORMAT.UNEXPECTED_TOKEN", "`{}` cannot use the number format '{}'",
                  call.name, Excerpt(format));
    }
  }

  DataType type() const {
    return DataType::Decimal(CountDigits(whole_ + fraction_), CountDigits(fraction_));
  }

  std::optional<Int128> Read(Text text) const {
    TextScanner in(text);
    bool negative = false;
    const auto take_sign = [&](char kind) {
      in.SkipSpaces();
      if (kind == 'S' && in.Take('+')) return;
      if ((kind == 'S' || kind == 'M') && in.Take('-')) negative = !negative;
    };
    in.SkipSpaces();
    const bool bracket = sign_after_ == 'P' && in.Take('<');
    take_sign(sign_before_);
    if (dollar_ && !in.Take('$')) return std::nullopt;
    std::string whole(in.TakeWhile([](char c) { return IsDigit(c) || c == ',' || c == ' '; }));
    std::erase(whole, ' ');
    if (!FitsGroups(whole)) return std::nullopt;
    std::erase(whole, ',');
    const Text fraction = point_ && in.Take('.') ? in.TakeWhile(IsDigit) : "";
    take_sign(sign_after_);
    if (bracket && !in.Take('>')) return std::nullopt;
    in.SkipSpaces();
    if (!in.done() || fraction.size() > fraction_.size() || (whole.empty() && fraction.empty()))
      return std::nullopt;
    return ParseDecimal(fmt::format("{}0{}.{}0", negative || bracket ? "-" : "", whole, fraction),
                        type().precision(), type().scale());
  }

  std::string Write(Int128 unscaled, int scale) const {
    const bool negative = unscaled < 0;
    Digits digits = Digits::Parse(FormatDecimal(unscaled, scale));
    digits.fraction.resize(digits.fraction.find_last_not_of('0') + 1);
    const auto places = static_cast<size_t>(CountDigits(whole_));
    if (digits.whole.size() > places || digits.fraction.size() > fraction_.size()) {
      digits = {std::string(places, '#'), std::string(fraction_.size(), '#')};
    }
    digits.fraction.resize(fraction_.size(), '0');
    if (digits.whole.empty() && places > 0 && point_) digits.whole = "0";

    std::string whole = whole_;
    const bool zeros = whole_.starts_with('0');
    for (auto at = whole.rbegin(); at != whole.rend(); ++at) {
      if (digits.whole.empty()) {
        *at = !zeros ? ' ' : *at == ',' ? ',' : '0';
      } else if (*at != ',') {
        *at = digits.whole.back();
        digits.whole.pop_back();
      }
    }
    const auto sign = [&](char kind) -> Text {
      if (kind == 'P') return negative ? ">" : "  ";
      return !kind ? "" : negative ? "-" : kind == 'S' ? "+" : " ";
    };
    std::string out = fmt::format("{}{}{}{}", dollar_ ? "$" : "", whole,
                                  point_ ? fraction_.empty() ? " " : "." : "", digits.fraction);
    // What leads the number stands right before its first character.
    out.insert(std::min(out.find_first_not_of(' '), out.size()),
               fmt::format("{}{}", negative && sign_after_ == 'P' ? "<" : "", sign(sign_before_)));
    return out += sign(sign_after_);
  }

 private:
  /// Commas must stand where the format has them; a group that starts with 0 must be full.
  bool FitsGroups(Text whole) const {
    const std::vector<std::string> wanted = SplitText(whole_, ',');
    const std::vector<std::string> given = SplitText(whole, ',');
    if (given.size() > std::max<size_t>(wanted.size(), 1)) return false;
    for (size_t i = 1; i <= wanted.size(); ++i) {
      const std::string& group = wanted[wanted.size() - i];
      const size_t size = i <= given.size() ? given[given.size() - i].size() : 0;
      if (size > group.size() || (size < group.size() && group.starts_with('0'))) return false;
    }
    return true;
  }

  char sign_before_;
  char sign_after_;
  bool dollar_;
  bool point_;
  std::string whole_;
  std::string fraction_;
};

ExprPtr ToNumber(Call& call) {
  const std::string text = TextArgument(call, 1);
  const NumberFormat format(call, text);
  return call.Map(format.type(), [format, text](Row& row, Text number) -> std::optional<Int128> {
    if (const auto value = format.Read(number)) return value;
    return row.Fail("INVALID_FORMAT.MISMATCH_INPUT", "'{}' does not fit the format '{}'",
                    Excerpt(number), text);
  });
}

ExprPtr ToText(Call& call) {
  const ExprPtr& value = call.args[0];
  if (!value->type.Is(kDecimal) && !value->type.Is(kBinary)) {
    call.text = call.Print("date_format");
    return call.Apply("date_format", {value, call.args[1]});
  }
  const std::string text = TextArgument(call, 1);
  if (value->type.Is(kDecimal)) {
    return call.Map([format = NumberFormat(call, text), scale = value->type.scale()](
                        Int128 unscaled) { return format.Write(unscaled, scale); });
  }
  const std::string encoding = Lower(Trim(text));
  if (encoding == "utf-8") {
    call.text = call.Print(call.name == "to_char" ? "decode" : call.name);
    return call.Apply("decode", {value, StringLiteral(encoding)});
  }
  if (encoding != "hex" && encoding != "base64") {
    throw Error("INVALID_PARAMETER_VALUE.BINARY_FORMAT",
                "the format must be 'hex', 'base64' or 'utf-8'");
  }
  call.text = call.Print(call.name == "to_char" ? encoding : call.name, 1);
  return call.Apply(encoding, {value});
}

constexpr Function kFunctions[] = {
    {"to_number(str STRING, format STRING)", "A decimal, read with a format such as '$9,999.99'.",
     Strict<ToNumber>},
    {"try_to_number(str STRING, format STRING)", "The same, but NULL for bad text.",
     Lenient<ToNumber>},
    {"to_char to_varchar:to_char(value DECIMAL|DATE|ANY_TIMESTAMP|BINARY, format STRING) -> STRING",
     "A number in such a format, a time in a date pattern, or bytes in an encoding.", ToText},
};

}  // namespace

extern constexpr FunctionGroup kNumberFormats = {"Strings", kFunctions};

}  // namespace headrace::functions
