#pragma once

#include <string_view>

#include "sql/statement.h"

namespace headrace::connect {

/// A table with the columns of a dataset's `schema` argument: Spark's JSON form of a struct, or all
/// that SQL takes between the parentheses after a table's name.
sql::TableDefinition TableWithColumns(std::string_view schema, const Options& configuration = {});

/// From "ROW FILTER f ON (a, b)".
sql::PolicyCall RowFilterOf(std::string_view clause);

}  // namespace headrace::connect
