#pragma once

#include <string>

#include "delta/definition.h"

// A pipeline gives its table the definition in its code at each update. What ALTER TABLE or a
// default has set is listed in a property of the table, so that it outlasts that.
namespace headrace::warehouse {

/// Lists in `altered` the properties, constraints, comments and clustering in which it differs from
/// `table`. It does nothing if no pipeline made the table.
void RecordAlterations(const delta::Snapshot& table, delta::Definition& altered);

/// Adds to `wanted`, and lists, the properties that `table` has from the settings
/// `spark.databricks.delta.properties.defaults.*`; if `is_new`, first those of `configuration`.
/// `table` may be null. The definition and ALTER TABLE win.
void KeepDefaults(const delta::Snapshot* table, Options& wanted, const Options& configuration,
                  bool is_new);

/// Adds what else is listed in `table` to `wanted`. Where `wanted` says otherwise it wins, with a
/// warning that names `label`.
void KeepAlterations(const delta::Snapshot& table, delta::Definition& wanted,
                     const std::string& label);

/// The properties of `table` that ALTER TABLE has set.
Options AlteredProperties(const delta::Snapshot& table);

}  // namespace headrace::warehouse
