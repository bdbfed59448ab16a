#include "pipeline/graph/table_policies.h"

#include <algorithm>

#include "pipeline/graph/stored_columns.h"
#include "warehouse/policies.h"

namespace headrace::pipeline {
namespace {

using catalog::Policies;

Policies OfDefinition(const Dataset& table) {
  return warehouse::DeclaredPolicies(table.definition.table, table.definition.scope.defaults);
}

/// Whether the table's definition is known to have the column.
bool Defines(const Dataset& table, const std::string& column) {
  const auto& listed = table.definition.table.columns;
  if (listed.empty())
    return FindField(ActiveColumns(table.plan.table.metadata), column).has_value();
  return std::ranges::any_of(listed,
                             [&](const auto& one) { return EqualsIgnoreCase(one.name, column); });
}

}  // namespace

Policies PoliciesToDeclare(const Dataset& table, const Policies& current) {
  Policies declared = OfDefinition(table);
  if (!table.stored) return declared;
  for (const auto& [column, policy] : current) {
    if (policy.is_declared && FindField(table.stored->metadata.schema, column) &&
        !Defines(table, column)) {
      declared.emplace(column, policy);
    }
  }
  return declared;
}

void CheckPlannedPolicies(const Dataset& table, warehouse::Warehouse& warehouse) {
  const warehouse::WarehouseEnvironment environment(warehouse, table.definition.scope);
  const Schema& columns = table.plan.wanted.schema;
  const Policies declared = OfDefinition(table);
  warehouse::CheckPolicies(declared, columns, environment);
  const auto stays = [&](const Field& field) { return FindField(columns, field.name).has_value(); };
  if (!table.stored || std::ranges::all_of(table.stored->metadata.schema, stays)) return;
  Policies all = warehouse::PoliciesOf(warehouse, table.name);
  warehouse::Redeclare(all, declared);
  try {
    warehouse::CheckPoliciesFit(warehouse::WithoutIdleMasks(all, columns), columns, environment);
  } catch (const Error& error) {
    throw Error(error.error_class(), "the row filter or a mask of {}: {}", table.label,
                error.message())
        .Hint("keep the column, or first drop the row filter or the mask with ALTER TABLE");
  }
}

}  // namespace headrace::pipeline
