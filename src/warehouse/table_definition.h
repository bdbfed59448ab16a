#pragma once

#include "delta/definition.h"
#include "sql/statement.h"

namespace headrace::warehouse {

/// Whether `written` gives each column's type, so that no query is needed to tell the schema.
bool DeclaresSchema(const sql::TableDefinition& written);

/// `queried` as a table's columns: all nullable, and with no metadata but comments.
Schema StorableSchema(const Schema& queried);

/// The Delta table that `written` describes. Unless it declares a schema, its columns are
/// `queried`, under the names and with the comments that it lists. What Headrace cannot honour is
/// refused.
delta::Definition DeltaDefinition(const sql::TableDefinition& written, const Schema& queried);

/// Adds those that `configuration` has defaults for, which are for new tables.
void AddDefaultProperties(Options& properties, const Options& configuration);

}  // namespace headrace::warehouse
