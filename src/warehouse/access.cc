#include "warehouse/access.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "catalog/principals.h"
#include "warehouse/access_checks.h"

namespace headrace::warehouse {

using catalog::Names;
using catalog::Protection;

Access::Access(catalog::Catalog& catalog, std::string principal)
    : catalog_(catalog), principal_(std::move(principal)) {
  if (principal_.empty()) return;
  identities_ = catalog_.Look([&](const Names& names) { return IdentitiesOf(names, principal_); });
}

bool Access::IsAdmin() const { return principal_.empty() || Is(catalog::kAdmins); }

bool Access::Holds(const Names& names, std::string_view privilege, const Securable& on) const {
  if (privilege == "USE CATALOG" && on.name[0] == "main") return !identities_.empty();
  const bool manages = privilege == "MANAGE";
  for (const Securable& level : on.Lineage()) {
    const Protection protection = Protection::Of(names, level);
    // The owner of a schema manages its tables, and has to grant themselves the rest.
    if (Is(protection.owner) && (manages || level.kind == on.kind)) return true;
    for (const auto& [principal, privileges] : protection.grants) {
      if (Is(principal) && (privileges.contains(std::string(privilege)) ||
                            (!manages && privileges.contains("ALL PRIVILEGES"))))
        return true;
    }
  }
  return false;
}

std::string Access::Lacks(std::string_view privilege, const Securable& on) const {
  if (IsAdmin()) return "";
  return catalog_.Look([&](const Names& names) -> std::string {
    const std::vector<Securable> lineage = on.Lineage();
    for (const Securable& level : lineage | std::views::reverse) {
      if (level.kind != "CATALOG" && level.kind != "SCHEMA") continue;
      if (!Holds(names, "USE " + level.kind, level))
        return fmt::format("USE {} ON {}", level.kind, level.ToString());
    }
    return Holds(names, privilege, on) ? "" : fmt::format("{} ON {}", privilege, on.ToString());
  });
}

bool Access::Has(std::string_view privilege, const Securable& on) const {
  return Lacks(privilege, on).empty();
}

bool Access::Sees(const Securable& securable) const {
  return IsAdmin() || std::ranges::any_of(
                          securable.Privileges(),
                          [&](const std::string& privilege) { return Has(privilege, securable); });
}

void Access::Record(const std::string& key, std::function<void(const Access&)> check) const {
  if (principal_.empty()) return;
  AccessChecks::Record(catalog_, fmt::format("{}: {}", QuoteName(principal_), key),
                       [&catalog = catalog_, principal = principal_, check = std::move(check)] {
                         check(Access(catalog, principal));
                       });
}

void Access::RequireExists() const {
  Record("", &Access::RequireExists);
  if (!principal_.empty() && identities_.empty())
    throw Error("PERMISSION_DENIED", "`{}` has been dropped", principal_);
}

void Access::Require(std::string_view privilege, const Securable& on) const {
  Record(
      fmt::format("{} ON {}", privilege, on.ToString()),
      [privilege = std::string(privilege), on](const Access& now) { now.Require(privilege, on); });
  if (const std::string lacking = Lacks(privilege, on); !lacking.empty())
    throw Error("PERMISSION_DENIED", "`{}` lacks {}", principal_, lacking);
}

void Access::RequireAdmin(std::string_view to_do_what) const {
  if (!IsAdmin()) throw Error("PERMISSION_DENIED", "only admins may {}", to_do_what);
}

void Access::RequireUnfiltered(std::string_view privilege, const catalog::TableName& table) const {
  const Securable on = Securable::Of(table);
  Record(fmt::format("{} ON {}, unfiltered", privilege, on.ToString()),
         [privilege = std::string(privilege), table](const Access& now) {
           now.RequireUnfiltered(privilege, table);
         });
  Require(privilege, on);
  if (Has("MANAGE", on) ||
      catalog_.Look([&](const Names& names) { return Protection::Of(names, on).policies.empty(); }))
    return;
  throw Error("PERMISSION_DENIED", "`{}` lacks MANAGE ON {}, which has a row filter or a mask",
              principal_, on.ToString());
}

void Access::Own(catalog::NamesEditor& names, const Securable& securable) const {
  Protection protection = Protection::Of(names, securable);
  protection.owner = principal_;
  protection.Store(names);
}

}  // namespace headrace::warehouse
