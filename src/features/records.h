#pragma once

#include "features/fields.h"
#include "warehouse/warehouse.h"

namespace headrace::features {

inline constexpr std::string_view kNotFound = "RESOURCE_DOES_NOT_EXIST";

/// The catalog's definitions of one kind, as JSON by name.
class Records {
 public:
  static Records Streams(warehouse::Warehouse& warehouse) { return {warehouse, "stream"}; }
  static Records Features(warehouse::Warehouse& warehouse) { return {warehouse, "feature"}; }
  static Records Materialized(warehouse::Warehouse& warehouse) {
    return {warehouse, "materialization"};
  }
  static Records Stores(warehouse::Warehouse& warehouse) { return {warehouse, "online-store"}; }
  static Records Specs(warehouse::Warehouse& warehouse) { return {warehouse, "feature-spec"}; }
  static Records Endpoints(warehouse::Warehouse& warehouse) { return {warehouse, "endpoint"}; }

  std::optional<Json> Find(const std::string& name) const;
  /// Throws kNotFound.
  Json Get(const std::string& name) const;
  /// In the order of their names.
  std::vector<Json> All(const std::string& name_prefix = "") const;
  /// The same, unparsed.
  std::vector<std::string> AllTexts(const std::string& name_prefix = "") const;

  /// These two throw RESOURCE_ALREADY_EXISTS.
  void CheckFree(const std::string& name) const;
  void Add(const std::string& name, const Json& definition) const;
  /// Throws RESOURCE_CONFLICT unless the definition is still `before`.
  void Replace(const std::string& name, const Json& before, const Json& after) const;
  /// Throws kNotFound.
  void Remove(const std::string& name) const;

 private:
  Records(warehouse::Warehouse& warehouse, std::string kind)
      : catalog_(warehouse.catalog()), kind_(std::move(kind)) {}

  catalog::Catalog& catalog_;
  std::string kind_;
};

}  // namespace headrace::features
