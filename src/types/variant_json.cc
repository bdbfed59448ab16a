#include <cmath>
#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "types/base64.h"
#include "types/datetime_pattern.h"
#include "types/value_text.h"
#include "types/variant.h"

namespace headrace {
namespace {

using enum TypeId;

void AppendScalar(const VariantView& view, const TimeZone& zone, bool keep_zeros,
                  std::string& out) {
  const Value value = view.scalar();
  const DataType type = view.scalar_type();
  std::string text = value.is_null()    ? "null"
                     : type.Is(kBinary) ? EncodeBase64(value.text())
                                        : FormatValue(value, type, zone);
  if (type.scale() > 0 && !keep_zeros) {
    text.resize(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  if (type.Is(kTimestamp)) {
    static const DateTimePattern offset("xxx");
    offset.Format(value.integer(), zone, text);
  }
  const bool bare = type.id() <= kDecimal && (!type.IsFloating() || std::isfinite(value.real()));
  out += bare ? text : JsonString(text);
}

}  // namespace

void AppendVariantJson(const VariantView& value, const TimeZone& zone, std::string& out,
                       bool keep_zeros) {
  const bool object = value.kind() == kStruct;
  if (!object && value.kind() != kArray) return AppendScalar(value, zone, keep_zeros, out);
  out += object ? '{' : '[';
  for (size_t i = 0; i < value.size(); ++i) {
    if (i > 0) out += ',';
    if (object) {
      out += JsonString(value.name(i));
      out += ':';
    }
    AppendVariantJson(value.at(i), zone, out, keep_zeros);
  }
  out += object ? '}' : ']';
}

}  // namespace headrace
