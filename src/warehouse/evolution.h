#pragma once

#include "delta/definition.h"

// How a table's columns follow the rows that are written to it.
namespace headrace::warehouse {

/// Whether a write with these options, under these settings, may change the table's columns.
bool MergesSchema(const Options& options, const Options& configuration);

/// Throws UNRESOLVED_COLUMN if there is no such field.
size_t PositionIn(const Schema& fields, const std::string& name);

/// Gives the field at `path` a wider type, and notes that as Delta asks. Throws if it is not wider.
void Widen(Schema& fields, std::span<const std::string> path, const DataType& to);

/// Adds the fields that only `incoming` has to the end of their struct, and if the table allows it
/// widens those that are wider there. Other types stay.
void Evolve(delta::Definition& table, const Schema& incoming);

/// Throws unless `table` has all fields of `incoming`, in the same type or a wider one.
void CheckTakes(const Schema& table, const Schema& incoming);

}  // namespace headrace::warehouse
