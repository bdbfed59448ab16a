#include "types/data_type.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace headrace {
namespace {

std::string IntervalName(const DataType& type) {
  constexpr std::array kFields = {"year", "month", "day", "hour", "minute", "second"};
  std::string name = fmt::format("interval {}", kFields[static_cast<size_t>(type.start_field())]);
  if (type.start_field() == type.end_field()) return name;
  return fmt::format("{} to {}", name, kFields[static_cast<size_t>(type.end_field())]);
}

std::string LeafName(const DataType& type) {
  constexpr std::array kNames = {
      "void",   "boolean", "tinyint",  "smallint", "int",   "bigint",    "float",
      "double", "decimal", "string",   "binary",   "date",  "timestamp", "timestamp_ntz",
      "",       "",        "interval", "variant",  "array", "map",       "struct"};
  switch (type.id()) {
    case TypeId::kDecimal:
      return fmt::format("decimal({},{})", type.precision(), type.scale());
    case TypeId::kYearMonthInterval:
    case TypeId::kDayTimeInterval:
      return IntervalName(type);
    default:
      return kNames[static_cast<size_t>(type.id())];
  }
}

}  // namespace

DataType DataType::Decimal(int precision, int scale) {
  Check(precision >= 1 && precision <= kDecimalPrecisionMax && scale >= 0 && scale <= precision,
        "a decimal's precision and scale are in range");
  DataType type(TypeId::kDecimal);
  type.first_ = static_cast<uint8_t>(precision);
  type.second_ = static_cast<uint8_t>(scale);
  return type;
}

DataType DataType::Interval(IntervalField start, IntervalField end) {
  DataType type(start <= IntervalField::kMonth ? TypeId::kYearMonthInterval
                                               : TypeId::kDayTimeInterval);
  type.first_ = static_cast<uint8_t>(start);
  type.second_ = static_cast<uint8_t>(end);
  return type;
}

DataType DataType::Array(DataType element, bool contains_null) {
  return DataType(TypeId::kArray).WithFields({{"element", std::move(element), contains_null}});
}

DataType DataType::Map(DataType key, DataType value, bool value_contains_null) {
  return DataType(TypeId::kMap)
      .WithFields(
          {{"key", std::move(key), false}, {"value", std::move(value), value_contains_null}});
}

DataType DataType::Struct(Schema fields) {
  return DataType(TypeId::kStruct).WithFields(std::move(fields));
}

DataType DataType::WithFields(Schema fields) const {
  DataType type(id_);
  type.fields_ = std::make_shared<const Schema>(std::move(fields));
  return type;
}

const Schema& DataType::fields() const {
  static const Schema none;
  return fields_ ? *fields_ : none;
}

const DataType& DataType::element() const { return fields().at(0).type; }
const DataType& DataType::key() const { return fields().at(0).type; }
const DataType& DataType::value() const { return fields().at(1).type; }
bool DataType::contains_null() const { return fields().back().nullable; }

std::string DataType::ToString() const {
  if (!IsNested()) return LeafName(*this);
  std::vector<std::string> parts;
  for (const Field& field : fields()) {
    parts.push_back((Is(TypeId::kStruct) ? field.name + ":" : "") + field.type.ToString());
  }
  return fmt::format("{}<{}>", LeafName(*this), JoinText(parts, ","));
}

std::string DataType::ToSql(bool not_null) const {
  if (!IsNested()) return Upper(LeafName(*this));
  std::vector<std::string> parts;
  for (const Field& field : fields()) {
    std::string& part = parts.emplace_back(field.type.ToSql(not_null));
    if (!Is(TypeId::kStruct)) continue;
    part = fmt::format("{}: {}{}", QuoteName(field.name), part,
                       not_null && !field.nullable ? " NOT NULL" : "");
  }
  return fmt::format("{}<{}>", Upper(LeafName(*this)), JoinText(parts, ", "));
}

bool DataType::operator==(const DataType& other) const {
  return id_ == other.id_ && first_ == other.first_ && second_ == other.second_ &&
         (fields_ == other.fields_ || fields() == other.fields());
}

std::optional<size_t> FindField(const Schema& schema, std::string_view name) {
  for (size_t i = 0; i < schema.size(); ++i) {
    if (EqualsIgnoreCase(schema[i].name, name)) return i;
  }
  return std::nullopt;
}

std::vector<std::string> FieldNames(const Schema& schema) {
  std::vector<std::string> names;
  for (const Field& field : schema) names.push_back(field.name);
  return names;
}

bool SameShape(const DataType& a, const DataType& b) {
  if (!a.IsNested()) return a == b;
  return a.id() == b.id() &&
         std::ranges::equal(a.fields(), b.fields(), SameShape, &Field::type, &Field::type);
}

DataType AsNullable(const DataType& type) {
  if (!type.IsNested()) return type;
  Schema fields = type.fields();
  for (Field& field : fields) {
    field.type = AsNullable(field.type);
    field.nullable = true;
  }
  if (type.Is(TypeId::kMap)) fields[0].nullable = false;
  return type.WithFields(std::move(fields));
}

}  // namespace headrace
