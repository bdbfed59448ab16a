#pragma once

#include "sql/statement.h"
#include "warehouse/environment.h"

// Row filters and column masks.
namespace headrace::warehouse {

catalog::Policies PoliciesOf(Warehouse& warehouse, const catalog::TableName& table);

catalog::Policy PolicyOf(const sql::PolicyCall& call, const catalog::SchemaName& defaults);
/// Those that a table's definition has.
catalog::Policies DeclaredPolicies(const sql::TableDefinition& table,
                                   const catalog::SchemaName& defaults);
/// Puts `declared` in place of those of `policies` that were declared.
void Redeclare(catalog::Policies& policies, const catalog::Policies& declared);

/// `policies` without the masks of columns that are not among `columns`.
catalog::Policies WithoutIdleMasks(catalog::Policies policies, const Schema& columns);
/// Throws unless the row filter and the masks can be applied to a table of these columns.
void CheckPoliciesFit(const catalog::Policies& policies, const Schema& columns,
                      const WarehouseEnvironment& environment);

/// Throws unless the user of `environment` may put `policies` on a table of these columns.
void CheckPolicies(const catalog::Policies& policies, const Schema& columns,
                   const WarehouseEnvironment& environment);

/// What the principal of `reader` gets of `table`.
plan::ResolvedQuery WithPolicies(const kernel::SourcePtr& table, const catalog::Policies& policies,
                                 const WarehouseEnvironment& reader);

}  // namespace headrace::warehouse
