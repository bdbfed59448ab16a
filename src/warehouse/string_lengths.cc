#include "warehouse/string_lengths.h"

#include <fmt/format.h>

#include "base/text.h"

namespace headrace::warehouse {
namespace {

/// The array of the elements, the keys or the values of a collection.
std::string ItemsSql(const std::string& value, const DataType& type, size_t part) {
  if (type.Is(TypeId::kArray)) return value;
  return fmt::format("{}({})", part == 0 ? "map_keys" : "map_values", value);
}

}  // namespace

std::string FittedSql(const std::string& value, const DataType& type, const StringSizes& sizes) {
  if (!sizes.any()) return value;
  if (!type.IsNested()) {
    return fmt::format("IF(length(rtrim({0})) > {1}, {0}, {2}({0}, {1}))", value, sizes.length,
                       sizes.kind == StringSizes::Kind::kChar ? "rpad" : "left");
  }
  std::vector<std::string> parts;
  for (const Field& field : type.fields()) {
    const StringSizes& part = sizes.parts[parts.size()];
    const std::string name = QuoteName(field.name);
    parts.push_back(
        type.Is(TypeId::kStruct)
            ? fmt::format("{} AS {}", FittedSql(value + "." + name, field.type, part), name)
            : fmt::format("transform({}, item -> {})", ItemsSql(value, type, parts.size()),
                          FittedSql("item", field.type, part)));
  }
  if (type.Is(TypeId::kArray)) return parts[0];
  if (type.Is(TypeId::kMap)) return fmt::format("map_from_arrays({}, {})", parts[0], parts[1]);
  return fmt::format("IF({} IS NULL, NULL, struct({}))", value, JoinText(parts, ", "));
}

std::string FitsSql(const std::string& value, const DataType& type, const StringSizes& sizes) {
  if (!type.IsNested()) return fmt::format("coalesce(length({}) <= {}, true)", value, sizes.length);
  std::vector<std::string> tests;
  for (size_t i = 0; i < sizes.parts.size(); ++i) {
    const Field& field = type.fields()[i];
    if (!sizes.parts[i].any()) continue;
    tests.push_back(type.Is(TypeId::kStruct)
                        ? FitsSql(value + "." + QuoteName(field.name), field.type, sizes.parts[i])
                        : fmt::format("coalesce(forall({}, item -> {}), true)",
                                      ItemsSql(value, type, i),
                                      FitsSql("item", field.type, sizes.parts[i])));
  }
  return JoinText(tests, " AND ");
}

}  // namespace headrace::warehouse
