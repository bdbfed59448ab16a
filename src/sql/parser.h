#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sql/query.h"
#include "types/settings.h"

// Spark SQL, from text to tree. Each function takes the whole of `text` or throws, mostly
// PARSE_SYNTAX_ERROR. Errors in a name, a type or a schema quote the text and leave the place to
// the caller. Only a Script (sql/script.h) replaces `${key}`.
namespace headrace::sql {

/// `file` names the text in places. `parameters` are what `:name` means inside IDENTIFIER().
QueryPtr ParseQuery(std::string_view text, std::string_view file = {},
                    const Options& parameters = {}, const Dialect& dialect = {});

/// The expression may have an alias.
ExprPtr ParseExpression(std::string_view text, const Dialect& dialect = {},
                        std::string_view file = {});

/// "a.`b c`".
Name ParseName(std::string_view text);

/// CHAR(n) and VARCHAR(n) are read as STRING.
DataType ParseDataType(std::string_view text, const Dialect& dialect = {});

/// "a INT NOT NULL, b STRUCT<c: STRING>", or "struct<a:int>".
Schema ParseSchema(std::string_view text, const Dialect& dialect = {});

/// A type as ParseDataType takes it, or else a schema as a struct.
DataType ParseTypeOrSchema(std::string_view text, const Dialect& dialect = {});

struct SchemaHint {
  Name path;
  DataType type;
};

/// "a.b.element DATE, c MAP<STRING, INT>".
std::vector<SchemaHint> ParseSchemaHints(std::string_view text, const Dialect& dialect = {});

}  // namespace headrace::sql
