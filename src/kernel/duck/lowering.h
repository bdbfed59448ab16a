#pragma once

#include "duckdb.hpp"
#include "duckdb/parser/query_node/select_node.hpp"
#include "kernel/query.h"

namespace headrace::kernel::duck {

using ParsedPtr = duckdb::unique_ptr<duckdb::ParsedExpression>;

/// Turns our typed plans into DuckDB's query nodes. The nodes point into the plan, the context and
/// this object, so all three must outlive them.
class Lowering {
 public:
  explicit Lowering(const RunContext& context) : context_(context) {}

  /// Its columns are the plan's, in order; a plan without any gets one stand-in column.
  duckdb::unique_ptr<duckdb::SelectStatement> Statement(const Rel& rel);
  ParsedPtr Lower(const Expr& expr);

  /// What lowered expressions call the column.
  static std::string NameOf(ColumnId id);

 private:
  using SelectPtr = duckdb::unique_ptr<duckdb::SelectNode>;
  using TablePtr = duckdb::unique_ptr<duckdb::TableRef>;

  static ParsedPtr Reference(ColumnId id);
  static ParsedPtr Constant(duckdb::Value value);
  static ParsedPtr Address(const void* object);
  static ParsedPtr CastTo(const DataType& type, ParsedPtr value);
  static duckdb::OrderByNode OrderBy(SortOrder order, ParsedPtr key);
  static ParsedPtr Function(const std::string& name, duckdb::vector<ParsedPtr> args);
  template <class... Args>
  static duckdb::vector<ParsedPtr> List(Args... args) {
    duckdb::vector<ParsedPtr> list;
    (list.push_back(std::move(args)), ...);
    return list;
  }

  // lower_expr.cc
  duckdb::vector<ParsedPtr> LowerAll(std::span<const ExprPtr> exprs);
  ParsedPtr Keep(ExprPtr expr);
  ParsedPtr LowerOp(Op op, const Expr& expr);
  ParsedPtr LowerConvert(const Expr& expr);
  ParsedPtr LowerAggregate(const Aggregate& aggregate, const Expr& expr);
  ParsedPtr LowerWindow(const Window& window, const Expr& expr);
  ParsedPtr LowerSubquery(const Subquery& subquery, const Expr& expr);

  // lower_rel.cc
  static duckdb::unique_ptr<duckdb::SelectStatement> StatementOf(
      duckdb::unique_ptr<duckdb::QueryNode> node);
  /// Gives `table` a name of its own, and its columns the names of `columns`.
  static TablePtr Named(TablePtr table, std::span<const Column> columns);
  TablePtr From(const Rel& rel);
  /// Selects no column yet from `input`, for computing `exprs`.
  SelectPtr SelectFor(std::span<const ExprPtr> exprs, const Rel& input);
  TablePtr Joined(const Rel& rel);
  SelectPtr SelectFrom(TablePtr table, std::span<const Column> columns);
  /// `input` with a column for each of `exprs`, whose ids go to `added`.
  TablePtr Extended(const Rel& input, std::span<const ExprPtr> exprs, std::vector<Column>& added);
  duckdb::unique_ptr<duckdb::QueryNode> Node(const Scan& scan, const Rel& rel);
  duckdb::unique_ptr<duckdb::QueryNode> Node(const Values& values, const Rel& rel);
  duckdb::unique_ptr<duckdb::QueryNode> Node(const Filter& filter, const Rel& rel);
  duckdb::unique_ptr<duckdb::QueryNode> Node(const Project& project, const Rel& rel);
  duckdb::unique_ptr<duckdb::QueryNode> Node(const Generate& generate, const Rel& rel);
  duckdb::unique_ptr<duckdb::QueryNode> Node(const Group& group, const Rel& rel);
  duckdb::unique_ptr<duckdb::QueryNode> Node(const Join& join, const Rel& rel);
  duckdb::unique_ptr<duckdb::QueryNode> Node(const SetOperation& operation, const Rel& rel);
  duckdb::unique_ptr<duckdb::QueryNode> Node(const Sort& sort, const Rel& rel);
  duckdb::unique_ptr<duckdb::QueryNode> Node(const Limit& limit, const Rel& rel);

  // lower_common.cc
  SelectPtr SelectFromCommon(const std::string& name, std::span<const Column> columns);
  duckdb::unique_ptr<duckdb::QueryNode> Node(const Reuse& reuse, const Rel& rel);
  duckdb::unique_ptr<duckdb::QueryNode> Node(const Recurse& recurse, const Rel& rel);
  duckdb::unique_ptr<duckdb::QueryNode> Node(const PreviousRound& previous, const Rel& rel);

  const RunContext& context_;
  std::vector<ExprPtr> kept_;
  size_t depth_ = 0;
  duckdb::CommonTableExpressionMap reused_;  // For the outermost statement.
};

}  // namespace headrace::kernel::duck
