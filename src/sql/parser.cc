#include "sql/parser.h"

#include "sql/grammar.h"

namespace headrace::sql {
namespace {

template <class Read>
auto ParseWhole(std::string_view text, Read read, const Dialect& dialect,
                std::string_view file = {}, const Options& parameters = {}) {
  Cursor in(SourceText(text, StartOf(file)), parameters, dialect);
  auto result = read(in);
  in.ExpectEnd();
  return result;
}

/// Parses text that is a value inside other source, and so has no useful place of its own.
template <class Read>
auto ParseFragment(std::string_view text, Read read, const Dialect& dialect) {
  try {
    return ParseWhole(text, read, dialect);
  } catch (const Error& error) {
    throw Error(error.error_class(), "in \"{}\" at {}: {}", Excerpt(text), error.place().ToString(),
                error.message())
        .Hint(error.hint());
  }
}

Schema ReadSchema(Cursor& in) {
  if (in.At("STRUCT <") || in.At("STRUCT <>")) return ReadDataType(in).fields();
  return ReadList(in, ReadField);
}

DataType ReadTypeOrSchema(Cursor& in) {
  const bool starts_field = in.Peek(1).Is(":") || in.Peek(1).IsName();
  const bool starts_long_type =
      (in.At("INTERVAL") &&
       in.Peek(1).IsAny({"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"})) ||
      in.Peek(1).IsAny({"COLLATE", "WITHOUT"});
  return starts_field && !starts_long_type ? DataType::Struct(ReadSchema(in)) : ReadDataType(in);
}

SchemaHint ReadSchemaHint(Cursor& in) {
  Name path = ReadName(in);
  in.Accept(":");
  return {std::move(path), ReadDataType(in)};
}

}  // namespace

QueryPtr ParseQuery(std::string_view text, std::string_view file, const Options& parameters,
                    const Dialect& dialect) {
  return ParseWhole(text, ReadQuery, dialect, file, parameters);
}

ExprPtr ParseExpression(std::string_view text, const Dialect& dialect, std::string_view file) {
  return ParseWhole(text, ReadNamedExpr, dialect, file);
}

Name ParseName(std::string_view text) { return ParseFragment(text, ReadObjectName, {}); }

DataType ParseDataType(std::string_view text, const Dialect& dialect) {
  return ParseFragment(text, ReadDataType, dialect);
}

Schema ParseSchema(std::string_view text, const Dialect& dialect) {
  return ParseFragment(text, ReadSchema, dialect);
}

DataType ParseTypeOrSchema(std::string_view text, const Dialect& dialect) {
  return ParseFragment(text, ReadTypeOrSchema, dialect);
}

std::vector<SchemaHint> ParseSchemaHints(std::string_view text, const Dialect& dialect) {
  return ParseFragment(text, [](Cursor& in) { return ReadList(in, ReadSchemaHint); }, dialect);
}

}  // namespace headrace::sql
