#include "features/queries.h"

#include <condition_variable>

#include "kernel/query.h"
#include "sql/parser.h"

namespace headrace::features {

plan::ResolvedQuery Resolve(warehouse::Warehouse& warehouse, const warehouse::Scope& scope,
                            const std::string& query) {
  session::Session session(warehouse, scope);
  return plan::ResolveQuery(*sql::ParseQuery(query), session);
}

Value ValueOf(warehouse::Warehouse& warehouse, const std::string& query) {
  return Collect(warehouse.engine(), Resolve(warehouse, {}, query).rel).at(0).at(0);
}

void Execute(warehouse::Warehouse& warehouse, const warehouse::Scope& scope,
             const sql::Statement& statement, const std::stop_token& stop) {
  session::Session(warehouse, scope).Execute(statement, stop);
}

warehouse::Scope Offering(warehouse::Scope scope, std::string name,
                          std::function<plan::ResolvedQuery()> make) {
  scope.find_table = [name = std::move(name), make = std::move(make), others = scope.find_table](
                         const plan::TableRequest& request) -> std::optional<plan::ResolvedQuery> {
    if (request.name == sql::Name{name}) return make();
    return others ? others(request) : std::nullopt;
  };
  return scope;
}

}  // namespace headrace::features
