#pragma once

#include "session/session.h"

// SQL that this layer writes itself.
namespace headrace::features {

plan::ResolvedQuery Resolve(warehouse::Warehouse& warehouse, const warehouse::Scope& scope,
                            const std::string& query);

/// The first column of the first row.
Value ValueOf(warehouse::Warehouse& warehouse, const std::string& query);

void Execute(warehouse::Warehouse& warehouse, const warehouse::Scope& scope,
             const sql::Statement& statement, const std::stop_token& stop);

/// `scope`, in which `name` reads what `make` gives.
warehouse::Scope Offering(warehouse::Scope scope, std::string name,
                          std::function<plan::ResolvedQuery()> make);

}  // namespace headrace::features
