#include <algorithm>
#include <array>

#include "base/error.h"
#include "duckdb/parser/expression/list.hpp"
#include "duckdb/parser/query_node/set_operation_node.hpp"
#include "duckdb/parser/statement/select_statement.hpp"
#include "duckdb/parser/tableref/list.hpp"
#include "kernel/duck/lowering.h"
#include "kernel/duck/scan.h"
#include "kernel/duck/types.h"
#include "kernel/row_order.h"

namespace headrace::kernel::duck {
namespace {

using duckdb::make_uniq;
using NodePtr = duckdb::unique_ptr<duckdb::QueryNode>;

/// DuckDB runs an OFFSET on one thread, and moves no filter past it.
void AddBarrier(duckdb::SelectNode& select) {
  auto modifier = make_uniq<duckdb::LimitModifier>();
  modifier->offset = make_uniq<duckdb::ConstantExpression>(duckdb::Value::BIGINT(0));
  select.modifiers.push_back(std::move(modifier));
}

}  // namespace

duckdb::unique_ptr<duckdb::SelectStatement> Lowering::StatementOf(NodePtr node) {
  if (node->type == duckdb::QueryNodeType::SELECT_NODE) {
    auto& list = node->Cast<duckdb::SelectNode>().select_list;
    if (list.empty()) list.push_back(make_uniq<duckdb::ConstantExpression>(duckdb::Value(true)));
  }
  auto statement = make_uniq<duckdb::SelectStatement>();
  statement->node = std::move(node);
  return statement;
}

Lowering::TablePtr Lowering::Named(TablePtr table, std::span<const Column> columns) {
  table->alias = "t" + Lowering::NameOf(NewColumnId());
  for (const Column& column : columns) {
    table->column_name_alias.push_back(Lowering::NameOf(column.id));
  }
  return table;
}

duckdb::unique_ptr<duckdb::SelectStatement> Lowering::Statement(const Rel& rel) {
  ++depth_;
  auto statement =
      StatementOf(std::visit([&](const auto& node) { return Node(node, rel); }, rel.node));
  if (--depth_ > 0 || reused_.map.empty()) return statement;
  SelectPtr select = SelectFrom(
      Named(make_uniq<duckdb::SubqueryRef>(std::move(statement)), rel.output), rel.output);
  select->cte_map = std::move(reused_);
  return StatementOf(std::move(select));
}

Lowering::TablePtr Lowering::From(const Rel& rel) {
  return Named(make_uniq<duckdb::SubqueryRef>(Statement(rel)), rel.output);
}

Lowering::SelectPtr Lowering::SelectFrom(TablePtr table, std::span<const Column> columns) {
  auto select = make_uniq<duckdb::SelectNode>();
  select->from_table = std::move(table);
  for (const Column& column : columns) select->select_list.push_back(Reference(column.id));
  return select;
}

Lowering::SelectPtr Lowering::SelectFor(std::span<const ExprPtr> exprs, const Rel& input) {
  if (std::ranges::none_of(exprs, DependsOnRowOrder)) return SelectFrom(From(input), {});
  SelectPtr rows = SelectFrom(From(input), input.output);
  AddBarrier(*rows);
  SelectPtr select = SelectFrom(
      Named(make_uniq<duckdb::SubqueryRef>(StatementOf(std::move(rows))), input.output), {});
  AddBarrier(*select);
  return select;
}

Lowering::TablePtr Lowering::Extended(const Rel& input, std::span<const ExprPtr> exprs,
                                      std::vector<Column>& added) {
  SelectPtr select = SelectFor(exprs, input);
  select->select_list = LowerAll(RefsOf(input.output));
  std::vector<Column> columns = input.output;
  for (const ExprPtr& expr : exprs) {
    select->select_list.push_back(Lower(*expr));
    added.push_back(columns.emplace_back(Column::For(*expr)));
  }
  return Named(make_uniq<duckdb::SubqueryRef>(StatementOf(std::move(select))), columns);
}

NodePtr Lowering::Node(const Scan& scan, const Rel& rel) {
  const auto bound = context_.tables.find(scan.source.get());
  Check(bound != context_.tables.end(), "every source of a running plan has a table");
  auto table = make_uniq<duckdb::TableFunctionRef>();
  table->function =
      Function(kScanFunction, List(Address(&scan.source->schema()), Address(bound->second.get())));
  return SelectFrom(Named(std::move(table), rel.output), rel.output);
}

NodePtr Lowering::Node(const Values& values, const Rel& rel) {
  auto table = make_uniq<duckdb::ExpressionListRef>();
  table->expected_types = LayoutsOf(ColumnTypes(rel.output));
  for (const Column& column : rel.output) table->expected_names.push_back(NameOf(column.id));
  for (const std::vector<ExprPtr>& row : values.rows) table->values.push_back(LowerAll(row));
  // DuckDB's list needs a row and a column.
  if (values.rows.empty()) {
    auto& row = table->values.emplace_back();
    for (const Column& column : rel.output) row.push_back(Constant(ToDuck({}, column.type)));
  }
  if (rel.output.empty()) {
    for (auto& row : table->values) row.push_back(Constant(duckdb::Value(true)));
  }
  SelectPtr select = SelectFrom(Named(std::move(table), {}), rel.output);
  if (values.rows.empty()) select->where_clause = Constant(duckdb::Value(false));
  return select;
}

NodePtr Lowering::Node(const Filter& filter, const Rel& rel) {
  SelectPtr select = SelectFor({&filter.condition, 1}, *rel.inputs[0]);
  select->select_list = LowerAll(RefsOf(rel.output));
  select->where_clause = Lower(*filter.condition);
  return select;
}

NodePtr Lowering::Node(const Project& project, const Rel& rel) {
  SelectPtr select = SelectFor(project.exprs, *rel.inputs[0]);
  select->select_list = LowerAll(project.exprs);
  return select;
}

NodePtr Lowering::Node(const Generate& generate, const Rel& rel) {
  std::vector<Column> array;
  SelectPtr select =
      SelectFrom(Extended(*rel.inputs[0], {&generate.array, 1}, array), rel.inputs[0]->output);
  ExprPtr elements = array[0].Ref();
  if (generate.outer) {
    const ExprPtr length = MakeExpr(Native{"length"}, TypeId::kLong, true, {elements});
    const ExprPtr filled = MakeTest(Op::kGreater, {length, MakeLiteral(0, TypeId::kLong)});
    const ExprPtr one_null = MakeLiteral(Value::Items(1), elements->type);
    elements = MakeExpr(Op::kCase, elements->type, false, {filled, elements, one_null});
  }
  select->select_list.push_back(Function("unnest", List(Keep(elements))));
  return select;
}

NodePtr Lowering::Node(const Group& group, const Rel& rel) {
  std::vector<Column> keys;
  TablePtr input = Extended(*rel.inputs[0], group.keys, keys);
  SelectPtr select = SelectFrom(std::move(input), keys);
  duckdb::GroupingSet all;
  duckdb::vector<ParsedPtr> grouping;
  for (const Column& key : keys) {
    all.insert(all.size());
    select->groups.group_expressions.push_back(Reference(key.id));
    grouping.push_back(Reference(key.id));
  }
  for (const ExprPtr& aggregate : group.aggregates)
    select->select_list.push_back(Lower(*aggregate));
  for (const auto& set : group.sets)
    select->groups.grouping_sets.emplace_back(set.begin(), set.end());
  if (!group.sets.empty()) {
    select->select_list.push_back(
        keys.empty() ? Constant(duckdb::Value::BIGINT(0))
                     : make_uniq<duckdb::OperatorExpression>(
                           duckdb::ExpressionType::GROUPING_FUNCTION, std::move(grouping)));
  } else {
    select->groups.grouping_sets.push_back(std::move(all));
  }
  return select;
}

// DuckDB chooses the order only of joins that have no subquery between them.
Lowering::TablePtr Lowering::Joined(const Rel& rel) {
  const Join& join = *rel.As<Join>();
  using duckdb::JoinType;
  constexpr std::array kTypes = {JoinType::INNER, JoinType::LEFT, JoinType::RIGHT,
                                 JoinType::OUTER, JoinType::SEMI, JoinType::ANTI};
  auto table = make_uniq<duckdb::JoinRef>();
  table->type = kTypes[static_cast<size_t>(join.kind)];
  table->left = rel.inputs[0]->As<Join>() ? Joined(*rel.inputs[0]) : From(*rel.inputs[0]);
  table->right = From(*rel.inputs[1]);
  table->condition = join.condition ? Lower(*join.condition) : Constant(duckdb::Value(true));
  return table;
}

NodePtr Lowering::Node(const Join&, const Rel& rel) { return SelectFrom(Joined(rel), rel.output); }

NodePtr Lowering::Node(const SetOperation& operation, const Rel& rel) {
  using duckdb::SetOperationType;
  constexpr std::array kTypes = {SetOperationType::UNION, SetOperationType::INTERSECT,
                                 SetOperationType::EXCEPT};
  NodePtr result = std::move(Statement(*rel.inputs[0])->node);
  for (size_t i = 1; i < rel.inputs.size(); ++i) {
    // Only a union takes more than two inputs at once.
    if (i == 1 || operation.kind != SetOperation::Kind::kUnion) {
      auto node = make_uniq<duckdb::SetOperationNode>();
      node->setop_type = kTypes[static_cast<size_t>(operation.kind)];
      node->setop_all = operation.all;
      node->children.push_back(std::move(result));
      result = std::move(node);
    }
    result->Cast<duckdb::SetOperationNode>().children.push_back(
        std::move(Statement(*rel.inputs[i])->node));
  }
  return result;
}

NodePtr Lowering::Node(const Sort& sort, const Rel& rel) {
  std::vector<Column> keys;
  SelectPtr select = SelectFrom(Extended(*rel.inputs[0], sort.keys, keys), rel.output);
  auto order = make_uniq<duckdb::OrderModifier>();
  for (size_t i = 0; i < keys.size(); ++i) {
    order->orders.push_back(OrderBy(sort.order[i], Reference(keys[i].id)));
  }
  select->modifiers.push_back(std::move(order));
  return select;
}

NodePtr Lowering::Node(const Limit& limit, const Rel& rel) {
  SelectPtr select = SelectFrom(From(*rel.inputs[0]), rel.output);
  auto modifier = make_uniq<duckdb::LimitModifier>();
  if (limit.count) modifier->limit = Constant(duckdb::Value::BIGINT(*limit.count));
  modifier->offset = Constant(duckdb::Value::BIGINT(limit.offset));
  select->modifiers.push_back(std::move(modifier));
  return select;
}

}  // namespace headrace::kernel::duck
