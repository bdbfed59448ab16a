#include "cli/testing/cells.h"

#include <nlohmann/json.hpp>

#include "base/json_text.h"
#include "formats/from_text.h"
#include "functions/registry.h"
#include "kernel/evaluator.h"
#include "types/base64.h"
#include "types/value_text.h"

namespace headrace::cli {
namespace {

using Kind = Setting::Kind;

constexpr std::string_view kBinaryTag = "tag:yaml.org,2002:binary";

std::vector<std::string> KeysOf(const Setting& map) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : map.Entries()) keys.push_back(key);
  std::ranges::stable_sort(keys, {}, [&](const std::string& key) {
    return std::pair(map[key].place.line, map[key].place.column);
  });
  return keys;
}

Value BytesOf(const Setting& cell) {
  if (cell.kind != Kind::kText) return JsonOf(cell);
  if (cell.tag != kBinaryTag) return cell.text;
  std::string text = cell.text;
  std::erase_if(text, [](char c) { return c == '\n' || c == ' '; });
  const std::optional<std::string> bytes = DecodeBase64(text);
  if (!bytes) throw cell.Invalid("this is not base64");
  return *bytes;
}

Value ScalarOf(const Setting& cell, const DataType& type, const TimeZone& zone) {
  const std::optional<Value> value = ParseValue(cell.Text(), type, zone);
  const auto real = [](const std::string& text) { return ParseValue(text, TypeId::kDouble); };
  // Rounding would make a wrong number look right.
  if (value && !(type.Is(TypeId::kDecimal) && real(FormatValue(*value, type)) != real(cell.text)))
    return *value;
  throw cell.Invalid(fmt::format("'{}' is no {}", Excerpt(cell.text), type.ToSql()));
}

}  // namespace

std::vector<std::string> ColumnsOf(std::span<const Setting> rows) {
  std::vector<std::string> columns;
  std::set<std::string, LessIgnoreCase> seen;
  for (const Setting& row : rows) {
    for (const std::string& key : KeysOf(row)) {
      if (seen.insert(key).second) columns.push_back(key);
    }
  }
  return columns;
}

Schema InferColumns(std::span<const Setting> rows) {
  std::vector<std::string> objects;
  for (const Setting& row : rows) objects.push_back(JsonOf(row));
  const Schema sorted =
      formats::InferJsonType("[" + JoinText(objects, ",") + "]", {}, {}).element().fields();
  Schema columns;
  for (const std::string& name : ColumnsOf(rows)) {
    const std::optional<size_t> at = FindField(sorted, name);
    columns.push_back({name, at ? sorted[*at].type : TypeId::kString});
  }
  return columns;
}

std::string JsonOf(const Setting& cell) {
  std::vector<std::string> parts;
  switch (cell.kind) {
    case Kind::kMissing:
      return "null";
    case Kind::kText:
      return cell.tag == "?" && nlohmann::json::accept(cell.text) ? cell.text
                                                                  : JsonString(cell.text);
    case Kind::kList:
      for (const Setting& item : cell.items) parts.push_back(JsonOf(item));
      return "[" + JoinText(parts, ",") + "]";
    case Kind::kMap:
      break;
  }
  for (const std::string& key : KeysOf(cell))
    parts.push_back(JsonString(key) + ":" + JsonOf(cell[key]));
  return "{" + JoinText(parts, ",") + "}";
}

Value ValueOf(const Setting& cell, const DataType& type, const TimeZone& zone) {
  if (!cell) return {};
  Value::Items items;
  switch (type.id()) {
    case TypeId::kString:
      return cell.kind == Kind::kText ? cell.text : JsonOf(cell);
    case TypeId::kBinary:
      return BytesOf(cell);
    case TypeId::kVariant:
      return kernel::EvaluateConstant(
          functions::Apply("parse_json", {kernel::MakeLiteral(JsonOf(cell), TypeId::kString)}, {}));
    case TypeId::kStruct:
      return RowOf(cell, type.fields(), zone);
    case TypeId::kArray:
      for (const Setting& item : cell.Items()) items.push_back(ValueOf(item, type.element(), zone));
      return items;
    case TypeId::kMap:
      for (const std::string& key : KeysOf(cell)) {
        items.emplace_back(
            Value::Items{ValueOf({Kind::kText, cell[key].place, key}, type.key(), zone),
                         ValueOf(cell[key], type.value(), zone)});
      }
      return items;
    default:
      return ScalarOf(cell, type, zone);
  }
}

Value::Items RowOf(const Setting& row, const Schema& columns, const TimeZone& zone) {
  Value::Items values(columns.size());
  for (const auto& [name, cell] : row.Entries()) {
    const std::optional<size_t> at = FindField(columns, name);
    if (at) {
      values[*at] = ValueOf(cell, columns[*at].type, zone);
      continue;
    }
    const std::vector<std::string> names = FieldNames(columns);
    const std::string guess = DidYouMean(name, names);
    throw Error("UNRESOLVED_COLUMN", "there is no column `{}`", name)
        .At(cell.place)
        .Hint(guess.empty() ? "there are " + Excerpt(JoinText(names, ", "), 400) : guess);
  }
  return values;
}

}  // namespace headrace::cli
