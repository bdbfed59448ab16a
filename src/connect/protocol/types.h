#pragma once

#include <map>
#include <string>
#include <string_view>

#include "connect/protocol/message.h"
#include "sql/expr.h"
#include "types/settings.h"

// Types and constants, to and from the protocol.
namespace headrace::connect {

DataType ReadType(const Message& type);
void WriteType(const DataType& type, const Draft& out);

sql::Literal ReadLiteral(const Message& literal);
void WriteLiteral(const Value& value, const DataType& type, const Draft& out);

/// A type or a schema, as DDL or in Spark's JSON form.
DataType ParseTypeText(std::string_view text, const Dialect& dialect = {});

/// A JSON object as Field::metadata.
std::map<std::string, std::string> ParseMetadata(std::string_view json);

}  // namespace headrace::connect
