#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

enum class TypeId : uint8_t {
  kVoid,
  kBoolean,
  kByte,
  kShort,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kDecimal,
  kString,
  kBinary,
  kDate,
  kTimestamp,
  kTimestampNtz,
  kYearMonthInterval,
  kDayTimeInterval,
  kCalendarInterval,
  kVariant,
  kArray,
  kMap,
  kStruct,
};

enum class IntervalField : uint8_t { kYear, kMonth, kDay, kHour, kMinute, kSecond };

inline constexpr int kDecimalPrecisionMax = 38;

struct Field;
using Schema = std::vector<Field>;

/// A Spark type. Immutable and cheap to copy.
class DataType {
 public:
  /// A type without parameters. Implicit, so that `TypeId::kInt` serves as a type.
  DataType(TypeId id = TypeId::kVoid) : id_(id) {}
  static DataType Decimal(int precision, int scale);
  /// A year-month or a day-time interval, by its first field.
  static DataType Interval(IntervalField start, IntervalField end);
  static DataType Array(DataType element, bool contains_null = true);
  static DataType Map(DataType key, DataType value, bool value_contains_null = true);
  static DataType Struct(Schema fields);

  TypeId id() const { return id_; }
  bool Is(TypeId id) const { return id_ == id; }
  bool IsIntegral() const { return id_ >= TypeId::kByte && id_ <= TypeId::kLong; }
  bool IsFloating() const { return id_ == TypeId::kFloat || id_ == TypeId::kDouble; }
  bool IsNumeric() const { return id_ >= TypeId::kByte && id_ <= TypeId::kDecimal; }
  bool IsNested() const { return id_ >= TypeId::kArray; }

  int precision() const { return first_; }
  int scale() const { return second_; }
  IntervalField start_field() const { return static_cast<IntervalField>(first_); }
  IntervalField end_field() const { return static_cast<IntervalField>(second_); }

  /// A struct's fields; an array's `element`; a map's `key` and `value`; otherwise none.
  const Schema& fields() const;
  const DataType& element() const;
  const DataType& key() const;
  const DataType& value() const;
  /// Whether an array's elements or a map's values may be NULL.
  bool contains_null() const;
  /// The same kind of nested type over other `fields()`.
  DataType WithFields(Schema fields) const;

  /// As `typeof` prints it: `array<struct<a:int>>`.
  std::string ToString() const;
  /// As error messages print it: `ARRAY<STRUCT<a: INT>>`.
  /// With `not_null`, a struct's fields that are never NULL say so.
  std::string ToSql(bool not_null = false) const;

  /// Equal in all respects, nested names, nullability and metadata included.
  bool operator==(const DataType& other) const;

 private:
  TypeId id_;
  uint8_t first_ = 0;
  uint8_t second_ = 0;
  std::shared_ptr<const Schema> fields_;
};

struct Field {
  std::string name;
  DataType type;
  bool nullable = true;
  /// Each value is JSON text.
  std::map<std::string, std::string> metadata;

  bool operator==(const Field&) const = default;
};

/// The position of the first field called `name`, ignoring case.
std::optional<size_t> FindField(const Schema& schema, std::string_view name);
std::vector<std::string> FieldNames(const Schema& schema);

/// Whether values are laid out alike: equal but for nested names, nullability and metadata.
bool SameShape(const DataType& a, const DataType& b);

/// `type` with everything in it nullable, map keys aside.
DataType AsNullable(const DataType& type);

}  // namespace headrace
