#include "formats/inferred_types.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/error.h"
#include "formats/name_index.h"
#include "formats/scalar_cells.h"

namespace headrace::formats {
namespace {

DataType DecimalOrDouble(int64_t precision, int64_t scale) {
  if (precision > kDecimalPrecisionMax) return TypeId::kDouble;
  return DataType::Decimal(static_cast<int>(precision), static_cast<int>(scale));
}

DataType AsDecimal(const DataType& type) {
  if (type.Is(TypeId::kDecimal)) return type;
  return DataType::Decimal(type.Is(TypeId::kLong) ? 20 : 10, 0);
}

DataType CommonNumber(const DataType& a, const DataType& b) {
  if (a.IsFloating() || b.IsFloating()) return TypeId::kDouble;
  if (a.IsIntegral() && b.IsIntegral()) return std::max(a.id(), b.id());
  const DataType x = AsDecimal(a);
  const DataType y = AsDecimal(b);
  const int scale = std::max(x.scale(), y.scale());
  return DecimalOrDouble(std::max(x.precision() - x.scale(), y.precision() - y.scale()) + scale,
                         scale);
}

Schema MergeRepeatedNames(const Schema& fields, bool ignore_case) {
  Schema merged;
  NameIndex names;
  for (const Field& field : fields) {
    const auto match = names.Find(field.name);
    if (match && (ignore_case || match->same_case)) {
      merged[match->position].type = CommonType(merged[match->position].type, field.type);
    } else {
      names.Add(field.name);
      merged.push_back(field);
    }
  }
  CheckInferredFields(merged.size());
  return merged;
}

bool IsDateOrTimestamp(const DataType& type) {
  return type.Is(TypeId::kDate) || type.Is(TypeId::kTimestamp) || type.Is(TypeId::kTimestampNtz);
}

}  // namespace

void CheckInferredFields(size_t count) {
  if (count <= kInferredFieldsMax) return;
  throw Error("UNABLE_TO_INFER_SCHEMA", "the data has more than {} fields", kInferredFieldsMax)
      .Hint("give a `schema`, with a MAP for objects whose keys are data");
}

void CheckSchemaSize(size_t fields, int depth) {
  if (fields <= kInferredFieldsMax && depth <= kInferredDepthMax) return;
  throw Error("SCHEMA_TOO_LARGE", "the schema has more than {} fields, or more than {} levels",
              kInferredFieldsMax, kInferredDepthMax);
}

DataType CommonType(const DataType& a, const DataType& b) {
  if (b.Is(TypeId::kVoid) || a == b) return a;
  if (a.Is(TypeId::kVoid)) return b;
  if (a.IsNumeric() && b.IsNumeric()) return CommonNumber(a, b);
  if (IsDateOrTimestamp(a) && IsDateOrTimestamp(b)) {
    const bool has_zone = a.Is(TypeId::kTimestamp) || b.Is(TypeId::kTimestamp);
    return has_zone ? TypeId::kTimestamp : TypeId::kTimestampNtz;
  }
  if (!a.IsNested() || a.id() != b.id()) return TypeId::kString;
  Schema fields = a.fields();
  fields.insert(fields.end(), b.fields().begin(), b.fields().end());
  return a.WithFields(MergeRepeatedNames(fields, /*ignore_case=*/false));
}

DataType MergeCaseVariants(const DataType& type) {
  if (!type.IsNested()) return type;
  Schema fields = MergeRepeatedNames(type.fields(), /*ignore_case=*/true);
  for (Field& field : fields) field.type = MergeCaseVariants(field.type);
  return type.WithFields(std::move(fields));
}

bool ExceedsDouble(std::string_view number) {
  if (number.find_first_not_of("-.0123456789") != number.npos) return false;
  // No DOUBLE is printed with over 17 significant digits, nor with a last zero after 15 places.
  const auto digits = number.substr(std::min(number.find_first_of("123456789"), number.size()));
  const size_t fraction = number.size() - std::min(number.find('.'), number.size());
  return std::ssize(digits) - std::ranges::count(digits, '.') > 17 ||
         (fraction > 16 && number.ends_with('0'));
}

bool IsRoundedByDouble(std::string_view number) {
  const auto significant = [](std::string_view text) {
    std::string digits(text.substr(0, text.find_first_of("eE")));
    std::erase_if(digits, [](char c) { return c == '-' || c == '.'; });
    digits.erase(digits.find_last_not_of('0') + 1);
    return digits.erase(0, digits.find_first_not_of('0'));
  };
  constexpr size_t kAlwaysKept = std::numeric_limits<double>::digits10;
  if (number.size() <= kAlwaysKept) return false;
  double value = 0;
  const auto [end, fault] = std::from_chars(number.begin(), number.end(), value);
  if (end != number.end()) return false;
  if (fault != std::errc()) return true;
  const std::string digits = significant(number);
  // Writers give a DOUBLE its shortest digits, or round it to a number of their own.
  return digits.size() > kAlwaysKept && digits != significant(fmt::format("{}", value)) &&
         digits != significant(fmt::format("{:.{}e}", value, digits.size() - 1));
}

DataType DecimalTypeOf(std::string_view number) {
  const size_t exponent_at = number.find_first_of("eE");
  const std::string_view mantissa = number.substr(0, exponent_at);
  const size_t point = mantissa.find('.');
  auto scale = static_cast<int64_t>(point == mantissa.npos ? 0 : mantissa.size() - point - 1);
  if (exponent_at != number.npos) {
    const auto exponent = ParseDigits(number.substr(exponent_at + 1));
    if (!exponent || *exponent < INT32_MIN || *exponent > scale) return TypeId::kDouble;
    scale -= *exponent;
  }
  const std::string_view significant =
      mantissa.substr(std::min(mantissa.find_first_of("123456789"), mantissa.size()));
  const int64_t digits = std::ssize(significant) - std::ranges::count(significant, '.');
  return DecimalOrDouble(std::max({digits, scale, int64_t{1}}), scale);
}

}  // namespace headrace::formats
