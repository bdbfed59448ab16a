#include <array>
#include <map>

#include "base/json_text.h"
#include "sql/grammar.h"
#include "types/schema_json.h"

namespace headrace::sql {
namespace {

const std::map<std::string, TypeId, LessIgnoreCase>& PlainTypes() {
  static const std::map<std::string, TypeId, LessIgnoreCase> types = {
      {"VOID", TypeId::kVoid},
      {"BOOLEAN", TypeId::kBoolean},
      {"TINYINT", TypeId::kByte},
      {"BYTE", TypeId::kByte},
      {"SMALLINT", TypeId::kShort},
      {"SHORT", TypeId::kShort},
      {"INT", TypeId::kInt},
      {"INTEGER", TypeId::kInt},
      {"BIGINT", TypeId::kLong},
      {"LONG", TypeId::kLong},
      {"FLOAT", TypeId::kFloat},
      {"REAL", TypeId::kFloat},
      {"DOUBLE", TypeId::kDouble},
      {"STRING", TypeId::kString},
      {"BINARY", TypeId::kBinary},
      {"DATE", TypeId::kDate},
      {"TIMESTAMP", TypeId::kTimestamp},
      {"TIMESTAMP_LTZ", TypeId::kTimestamp},
      {"TIMESTAMP_NTZ", TypeId::kTimestampNtz},
      {"VARIANT", TypeId::kVariant}};
  return types;
}

void ExpectPart(Cursor& in, char symbol) {
  if (!in.AcceptPart(symbol)) throw in.Unexpected(fmt::format("'{}'", symbol));
}

void OpenParameters(Cursor& in, std::string_view example) {
  if (in.AcceptPart('<')) return;
  throw Error("INCOMPLETE_TYPE_DEFINITION", "this type needs the types of its parts")
      .At(in.place())
      .Hint(fmt::format("write it as in {}", example));
}

DataType ReadArray(Cursor& in) {
  OpenParameters(in, "ARRAY<INT>");
  DataType element = ReadDataType(in);
  ExpectPart(in, '>');
  return DataType::Array(std::move(element));
}

DataType ReadMap(Cursor& in) {
  OpenParameters(in, "MAP<STRING, INT>");
  DataType key = ReadDataType(in);
  in.Expect(",");
  DataType value = ReadDataType(in);
  ExpectPart(in, '>');
  return DataType::Map(std::move(key), std::move(value));
}

DataType ReadStruct(Cursor& in) {
  OpenParameters(in, "STRUCT<a: INT>");
  if (in.AcceptPart('>')) return DataType::Struct({});
  Schema fields = ReadList(in, ReadField);
  if (!in.AcceptPart('>')) throw in.Unexpected("',' or '>'");
  return DataType::Struct(std::move(fields));
}

DataType ReadDecimal(Cursor& in) {
  const Place place = in.place();
  if (!in.Accept("(")) return DataType::Decimal(10, 0);
  const int64_t precision = ReadInteger(in);
  const int64_t scale = in.Accept(",") ? ReadInteger(in) : 0;
  in.Expect(")");
  if (precision > kDecimalPrecisionMax) {
    throw Error("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "a DECIMAL has at most {} digits",
                kDecimalPrecisionMax)
        .At(place);
  }
  if (precision < 1 || scale < 0 || scale > precision) {
    throw Error("UNSUPPORTED_DATATYPE", "there is no DECIMAL({},{})", precision, scale)
        .At(place)
        .Hint("the precision counts all digits, and the scale those after the point");
  }
  return DataType::Decimal(static_cast<int>(precision), static_cast<int>(scale));
}

DataType ReadIntervalType(Cursor& in) {
  const auto start = AcceptIntervalField(in);
  if (!start) return TypeId::kCalendarInterval;
  if (!in.Accept("TO")) return DataType::Interval(*start, *start);
  const Place place = in.place();
  const auto end = AcceptIntervalField(in);
  if (!end || *end <= *start || (*start < IntervalField::kDay) != (*end < IntervalField::kDay)) {
    throw Error("PARSE_SYNTAX_ERROR", "an interval is YEAR TO MONTH, or within DAY TO SECOND")
        .At(place);
  }
  return DataType::Interval(*start, *end);
}

DataType ReadSizedString(Cursor& in) {
  if (!in.Accept("(")) {
    throw Error("DATATYPE_MISSING_SIZE", "CHAR and VARCHAR need a length")
        .At(in.place())
        .Hint("write VARCHAR(10), or STRING");
  }
  ReadInteger(in);
  in.Expect(")");
  return TypeId::kString;
}

Error UnknownType(const Cursor& in) {
  const Token& token = in.Peek();
  if (token.IsAny({"TIME", "GEOMETRY", "GEOGRAPHY"})) {
    return Unsupported(fmt::format("the {} type", Upper(token.text))).At(in.place());
  }
  if (!token.IsName()) return in.Unexpected("a type");
  std::vector<std::string> names = {"ARRAY", "MAP", "STRUCT", "DECIMAL", "INTERVAL", "VARCHAR"};
  for (const auto& [name, type] : PlainTypes()) names.push_back(name);
  return Error("UNSUPPORTED_DATATYPE", "there is no type called {}", Excerpt(token.text))
      .At(in.place())
      .Hint(DidYouMean(token.text, names));
}

DataType ReadUncollatedType(Cursor& in) {
  if (in.Accept("ARRAY")) return ReadArray(in);
  if (in.Accept("MAP")) return ReadMap(in);
  if (in.Accept("STRUCT")) return ReadStruct(in);
  if (in.Accept("DECIMAL") || in.Accept("DEC") || in.Accept("NUMERIC")) return ReadDecimal(in);
  if (in.Accept("INTERVAL")) return ReadIntervalType(in);
  if (in.Accept("CHAR") || in.Accept("CHARACTER") || in.Accept("VARCHAR")) {
    return ReadSizedString(in);
  }
  if (in.Accept("TIMESTAMP WITHOUT TIME ZONE")) return TypeId::kTimestampNtz;
  if (in.Accept("TIMESTAMP")) return in.dialect().timestamp_type;
  const auto plain = PlainTypes().find(in.Peek().text);
  if (plain == PlainTypes().end()) throw UnknownType(in);
  in.Take();
  return plain->second;
}

}  // namespace

DataType ReadDataType(Cursor& in) {
  const Cursor::Nesting nesting(in);
  DataType type = ReadUncollatedType(in);
  if (!in.Accept("COLLATE UTF8_BINARY") && in.At("COLLATE")) {
    throw Unsupported("collations").At(in.place());
  }
  return type;
}

Field ReadField(Cursor& in) {
  Field field{ReadIdentifier(in)};
  in.Accept(":");
  field.type = ReadDataType(in);
  while (true) {
    if (in.Accept("NOT NULL")) {
      field.nullable = false;
    } else if (in.Accept("COMMENT")) {
      field.metadata["comment"] = JsonString(ReadString(in));
    } else {
      return field;
    }
  }
}

std::optional<IntervalField> AcceptIntervalField(Cursor& in) {
  constexpr std::array kNames = {"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"};
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (in.Accept(kNames[i])) return static_cast<IntervalField>(i);
  }
  return std::nullopt;
}

}  // namespace headrace::sql
