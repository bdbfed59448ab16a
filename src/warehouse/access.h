#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "catalog/protection.h"
#include "warehouse/warehouse.h"

namespace headrace::warehouse {

using catalog::Securable;

/// What one principal may do. Every protocol asks here. The empty principal is whoever has the
/// warehouse's files, and may do anything at no cost.
class Access {
 public:
  Access(Warehouse& warehouse, std::string principal)
      : Access(warehouse.catalog(), std::move(principal)) {}

  const std::string& principal() const { return principal_; }
  bool IsAdmin() const;
  /// Whether it is `principal`, or lies in that group.
  bool Is(const std::string& principal) const { return identities_.contains(principal); }

  /// `privilege` is as in a GRANT. What lies in a catalog also takes the use of what holds it.
  bool Has(std::string_view privilege, const Securable& on) const;
  /// Whether it has any privilege at all.
  bool Sees(const Securable& securable) const;

  /// These throw PERMISSION_DENIED. All but RequireAdmin are recorded for AccessChecks.
  void RequireExists() const;
  void Require(std::string_view privilege, const Securable& on) const;
  void RequireAdmin(std::string_view to_do_what) const;
  /// For what would get past a table's row filter or masks: if it has any, this takes MANAGE too.
  void RequireUnfiltered(std::string_view privilege, const catalog::TableName& table) const;

  /// Makes it the owner of what it has just made.
  void Own(catalog::NamesEditor& names, const Securable& securable) const;

 private:
  Access(catalog::Catalog& catalog, std::string principal);

  /// Has AccessChecks make `check` again, of the principal as it is then.
  void Record(const std::string& key, std::function<void(const Access&)> check) const;
  /// What it lacks, as "SELECT ON TABLE a.b.c"; empty if nothing.
  std::string Lacks(std::string_view privilege, const Securable& on) const;
  bool Holds(const catalog::Names& names, std::string_view privilege, const Securable& on) const;

  catalog::Catalog& catalog_;
  std::string principal_;
  std::set<std::string> identities_;
};

}  // namespace headrace::warehouse
