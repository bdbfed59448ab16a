#include "warehouse/policies.h"

#include "plan/resolver.h"
#include "sql/parser.h"
#include "warehouse/sql_functions.h"

namespace headrace::warehouse {
namespace {

using catalog::Policies;
using catalog::Policy;
using sql::ExprPtr;
using sql::MakeExpr;
using sql::MakeQuery;

constexpr const char* kInput = "#input";

ExprPtr Named(const std::string& name, ExprPtr value) {
  return MakeExpr(sql::Alias{{name}}, {std::move(value)});
}

/// The first `count` columns of the input, under names that no parameter has.
std::vector<ExprPtr> Carried(size_t count) {
  std::vector<ExprPtr> items;
  for (size_t i = 0; i < count; ++i)
    items.push_back(Named(fmt::format("#{}", i), MakeExpr(sql::ColumnAt{i})));
  return items;
}

/// `rows` with one more column, last: what the policy's function gives for each. The columns keep
/// their names. `first`, if not null, is passed before the policy's own arguments.
plan::ResolvedQuery WithResult(const plan::ResolvedQuery& rows, const Policy& policy,
                               const ExprPtr& first, const WarehouseEnvironment& reader) {
  const SqlFunction function =
      SqlFunction::Get(reader.warehouse(), catalog::TableName::Of(policy.function, {}));
  function.RecordBody(reader.warehouse());
  std::vector<ExprPtr> args;
  if (first) args.push_back(first);
  for (const std::string& text : policy.args) args.push_back(sql::ParseExpression(text));
  function.CheckArguments(args.size());

  std::vector<ExprPtr> bound = Carried(rows.schema.size()), result = bound;
  for (size_t i = 0; i < args.size(); ++i) {
    const Field& parameter = function.parameters[i];
    bound.push_back(Named(parameter.name, MakeExpr(sql::Cast{parameter.type}, {args[i]})));
  }
  result.push_back(function.Body());
  const sql::QueryPtr parameters =
      MakeQuery(sql::TableAlias{function.name.name},
                {MakeQuery(sql::Project{bound}, {MakeQuery(sql::Table{{kInput}})})});

  Scope scope = function.ScopeFor(reader);
  scope.find_table = [&](const plan::TableRequest& request) {
    return request.name == sql::Name{kInput} ? std::optional(rows) : std::nullopt;
  };
  WarehouseEnvironment inside(reader.warehouse(), std::move(scope));
  plan::ResolvedQuery wider = ResolveQuery(*MakeQuery(sql::Project{result}, {parameters}), inside);
  std::ranges::copy(rows.schema, wider.schema.begin());
  wider.schema.back().name = fmt::format("#result{}", rows.schema.size());
  return wider;
}

}  // namespace

Policies PoliciesOf(Warehouse& warehouse, const catalog::TableName& table) {
  return warehouse.catalog().Look([&](const catalog::Names& names) {
    return catalog::Protection::Of(names, Securable::Of(table)).policies;
  });
}

Policy PolicyOf(const sql::PolicyCall& call, const catalog::SchemaName& defaults) {
  return {catalog::TableName::Of(call.function, defaults).Parts(), call.args};
}

Policies DeclaredPolicies(const sql::TableDefinition& table, const catalog::SchemaName& defaults) {
  Policies policies;
  if (table.row_filter) policies[""] = PolicyOf(*table.row_filter, defaults);
  for (const sql::ColumnDefinition& column : table.columns) {
    if (column.mask) policies[Lower(column.name)] = PolicyOf(*column.mask, defaults);
  }
  return policies;
}

void Redeclare(Policies& policies, const Policies& declared) {
  std::erase_if(policies, [](const auto& entry) { return entry.second.is_declared; });
  for (const auto& [column, policy] : declared) (policies[column] = policy).is_declared = true;
}

Policies WithoutIdleMasks(Policies policies, const Schema& columns) {
  std::erase_if(policies, [&](const auto& entry) {
    return !entry.first.empty() && !FindField(columns, entry.first);
  });
  return policies;
}

void CheckPoliciesFit(const Policies& policies, const Schema& columns,
                      const WarehouseEnvironment& environment) {
  if (policies.empty()) return;
  WithPolicies(kernel::FixedSource(columns, nullptr, "a table"), policies, environment);
}

void CheckPolicies(const Policies& policies, const Schema& columns,
                   const WarehouseEnvironment& environment) {
  for (const auto& [column, policy] : policies) {
    const SqlFunction function =
        SqlFunction::Get(environment.warehouse(), catalog::TableName::Of(policy.function, {}));
    environment.access().Require("EXECUTE", Securable::Function(function.name));
  }
  CheckPoliciesFit(policies, columns, environment);
}

plan::ResolvedQuery WithPolicies(const kernel::SourcePtr& table, const Policies& policies,
                                 const WarehouseEnvironment& reader) {
  Schema columns = table->schema();
  plan::ResolvedQuery rows{MakeScan(table), columns};
  std::vector<ExprPtr> shown;
  for (size_t i = 0; i < columns.size(); ++i) shown.push_back(MakeExpr(sql::ColumnAt{i}));
  ExprPtr keeps;
  // Each function sees the values as they are stored.
  for (const auto& [column, policy] : policies) {
    const ExprPtr result = MakeExpr(sql::ColumnAt{rows.schema.size()});
    if (column.empty()) {
      rows = WithResult(rows, policy, nullptr, reader);
      if (!rows.schema.back().type.Is(TypeId::kBoolean))
        throw Error("DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN", "a row filter must return a BOOLEAN");
      keeps = result;
    } else if (const std::optional<size_t> at = FindField(columns, column)) {
      rows = WithResult(rows, policy, MakeExpr(sql::ColumnAt{*at}), reader);
      shown[*at] = MakeExpr(sql::Cast{AsNullable(columns[*at].type)}, {result});
    } else {
      throw Error("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "there is no column `{}` to mask", column)
          .Hint("drop its mask with ALTER TABLE ... ALTER COLUMN ... DROP MASK");
    }
  }
  sql::QueryPtr input = MakeQuery(sql::Table{{kInput}});
  if (keeps) {
    input = MakeQuery(sql::Filter{keeps}, {input});
    // The optimizer may test the reader's own condition first, and its errors quote values.
    for (ExprPtr& value : shown) value = sql::MakeCall("when", {keeps, value});
  }
  WarehouseEnvironment plain(reader.warehouse(),
                             {.find_table = [&](const auto&) { return std::optional(rows); }});
  plan::ResolvedQuery result = ResolveQuery(*MakeQuery(sql::Project{shown}, {input}), plain);
  for (size_t i = 0; i < columns.size(); ++i) {
    result.schema[i].name = columns[i].name;
    result.schema[i].metadata = columns[i].metadata;
  }
  return result;
}

}  // namespace headrace::warehouse
