#pragma once

#include <optional>
#include <string>

#include "warehouse/environment.h"

namespace headrace::warehouse {

/// What CREATE FUNCTION has stored.
struct SqlFunction {
  static std::optional<SqlFunction> Find(const catalog::Names& names,
                                         const catalog::TableName& name);
  /// Throws UNRESOLVED_ROUTINE.
  static SqlFunction Get(Warehouse& warehouse, const catalog::TableName& name);
  static std::vector<catalog::TableName> NamesIn(const catalog::Names& names,
                                                 const catalog::SchemaName& schema);
  void Store(catalog::NamesEditor& names) const;
  /// Throws if a row filter or a mask calls it.
  static void Remove(catalog::NamesEditor& names, const catalog::TableName& name);

  /// Throws unless it takes so many.
  /// For AccessChecks, as it may be what hides rows.
  void RecordBody(Warehouse& warehouse) const;
  void CheckArguments(size_t count) const;
  /// Its body, cast to its result's type.
  sql::ExprPtr Body() const;
  /// The scope of its body, which none of the caller's settings and functions reach.
  Scope ScopeFor(const WarehouseEnvironment& caller) const;

  catalog::TableName name;
  Schema parameters;
  std::optional<DataType> result;
  std::string body;
  catalog::SchemaName defaults;
  std::map<std::string, std::string> settings;
};

/// A stored function, or one that asks who calls; empty if `name` is neither.
plan::FunctionBinder FindCatalogFunction(const WarehouseEnvironment& caller,
                                         const std::string& name);

}  // namespace headrace::warehouse
