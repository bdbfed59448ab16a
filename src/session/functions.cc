#include "session/command.h"
#include "warehouse/policies.h"
#include "warehouse/sql_functions.h"

// Stored functions, and their use as row filters and masks.
namespace headrace::session {
namespace {

using catalog::Securable;
using warehouse::Access;
using warehouse::CheckPolicies;
using warehouse::NamesPath;
using warehouse::PolicyOf;
using warehouse::Scope;
using warehouse::SqlFunction;
using warehouse::WarehouseEnvironment;

bool Exists(const Command& command, const catalog::TableName& name) {
  return command.warehouse().catalog().Look(
      [&](const catalog::Names& names) { return SqlFunction::Find(names, name).has_value(); });
}

/// With its maker's privileges, and without their temporary views.
void CheckBody(const Command& command, const SqlFunction& function) {
  Scope scope = function.ScopeFor(command.session);
  scope.definer.reset();
  WarehouseEnvironment stored(command.warehouse(), std::move(scope));
  const sql::Rows none{function.parameters, std::make_shared<std::vector<Value::Items>>()};
  const sql::QueryPtr row =
      sql::MakeQuery(sql::TableAlias{function.name.name}, {sql::MakeQuery(none)});
  // A filter takes no aggregate, window or generator.
  const sql::Filter test{sql::MakeCall("isnull", {function.Body()})};
  plan::ResolveQuery(*sql::MakeQuery(test, {row}), stored);
}

}  // namespace

Result Run(const Command& command, const sql::CreateFunction& create) {
  const SqlFunction function{command.NameOf(create.name),
                             create.parameters,
                             create.result,
                             create.body,
                             command.session.scope().defaults,
                             KeptSettings(command.environment.settings())};
  const Access access = command.access();
  command.CheckSchemaExists(function.name.parent);
  access.Require("CREATE FUNCTION", Securable::Of(function.name.parent));
  const bool replaces = Exists(command, function.name);
  if (replaces && create.if_not_exists) return std::nullopt;
  if (replaces && create.or_replace) access.Require("MANAGE", Securable::Function(function.name));
  CheckBody(command, function);
  command.warehouse().catalog().Update([&](catalog::NamesEditor& names) {
    if (SqlFunction::Find(names, function.name) && !(replaces && create.or_replace))
      throw Error("ROUTINE_ALREADY_EXISTS", "there is already a function {}",
                  function.name.ToString());
    function.Store(names);
    access.Own(names, Securable::Function(function.name));
  });
  return std::nullopt;
}

Result Run(const Command& command, const sql::DropFunction& drop) {
  const catalog::TableName name = command.NameOf(drop.name);
  if (drop.if_exists && !Exists(command, name)) return std::nullopt;
  SqlFunction::Get(command.warehouse(), name);
  command.access().Require("MANAGE", Securable::Function(name));
  command.warehouse().catalog().Update([&](auto& names) { SqlFunction::Remove(names, name); });
  return std::nullopt;
}

Result Run(const Command& command, const sql::SetPolicy& set) {
  if (NamesPath(set.table)) throw Unsupported("a row filter or a mask on a table without a name");
  const delta::LogPtr log = command.FindTable(set.table, Command::Use::kManage).log;
  const std::string column = Lower(set.column);
  catalog::Policies added;
  if (set.call) added[column] = PolicyOf(*set.call, command.session.scope().defaults);
  CheckPolicies(added, log->Latest()->metadata.schema, command.session);
  command.warehouse().catalog().Update([&](catalog::NamesEditor& names) {
    auto protection = catalog::Protection::Of(names, Securable::Of(command.NameOf(set.table)));
    catalog::Policies& policies = protection.policies;
    if (policies.contains(column) && policies[column].is_declared)
      throw Unsupported("changing a row filter or a mask that a pipeline declares")
          .Hint("edit the pipeline");
    policies.erase(column);
    policies.insert(added.begin(), added.end());
    protection.Store(names);
  });
  return std::nullopt;
}

}  // namespace headrace::session
