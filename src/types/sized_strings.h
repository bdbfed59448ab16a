#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "types/data_type.h"

// CHAR(n) and VARCHAR(n). As in Spark, such a column is a STRING whose metadata has the type as
// written.
namespace headrace {

inline constexpr const char* kSizedTypeKey = "__CHAR_VARCHAR_TYPE_STRING";

/// The lengths within a type.
struct StringSizes {
  enum class Kind { kNone, kChar, kVarchar };

  static StringSizes Of(const Field& field);
  /// From SQL text for `type`. Parts that only one of them has are passed over.
  static StringSizes Parse(std::string_view text, const DataType& type);
  /// The n of a column that is CHAR(n) itself, or -1.
  static int64_t CharLength(const std::map<std::string, std::string>& metadata);

  bool any() const;
  /// Whether there is a CHAR at any depth.
  bool pads() const;
  /// Such as "array<char(3)>".
  std::string ToString(const DataType& type) const;
  /// Makes them those of `field`.
  void WriteTo(Field& field) const;
  /// With VARCHAR in place of each CHAR.
  StringSizes Unpadded() const;

  Kind kind = Kind::kNone;
  int64_t length = 0;
  /// One for each field of a nested type.
  std::vector<StringSizes> parts;
};

}  // namespace headrace
