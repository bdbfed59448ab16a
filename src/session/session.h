#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "plan/resolver.h"
#include "sql/statement.h"
#include "warehouse/environment.h"

namespace headrace::session {

/// A user's run of SQL statements: its settings, its current schema and its temporary views. One
/// thread uses it at a time; a warehouse may have many.
class Session final : public warehouse::WarehouseEnvironment {
 public:
  /// Throws for a setting that Headrace refuses.
  Session(warehouse::Warehouse& warehouse, warehouse::Scope scope);

  /// Carries out `statement`. If it has a result, returns the plan of that, still to be run.
  /// `outer`, if given, is asked for the names in queries, and passes on what it does not know.
  std::optional<plan::ResolvedQuery> Execute(const sql::Statement& statement,
                                             const std::stop_token& stop = {},
                                             plan::Environment* outer = nullptr);

  plan::FoundTable FindTable(const plan::TableRequest& request) override;

  /// By name, in lower case.
  std::map<std::string, plan::View>& temporary_views() { return temporary_views_; }

 private:
  std::vector<std::string> OtherNames() const override;

  std::map<std::string, plan::View> temporary_views_;
};

}  // namespace headrace::session
