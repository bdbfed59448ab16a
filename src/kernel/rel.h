#pragma once

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "kernel/expr.h"
#include "kernel/table.h"

// Typed plans. The resolver builds them; a query runs one whole, and the dataflow runs one by
// epochs.
namespace headrace::kernel {

struct Column {
  ColumnId id;
  DataType type;
  bool nullable = true;

  static Column New(DataType type, bool nullable) {
    return {NewColumnId(), std::move(type), nullable};
  }
  static Column For(const Expr& expr) { return New(expr.type, expr.nullable); }
  ExprPtr Ref() const { return MakeExpr(ColumnRef{id}, type, nullable); }
};

/// No inputs. Output: a column for each field of the source's schema.
struct Scan {
  SourcePtr source;
};

/// No inputs. Each row has an expression for each output column; there may be no rows or no
/// columns.
struct Values {
  std::vector<std::vector<ExprPtr>> rows;
};

/// Output: the input's columns.
struct Filter {
  ExprPtr condition;
};

/// Output: a column for each expression; one that only passes a column on may keep its id.
/// Only here may an expression hold a Window, and never one inside another.
struct Project {
  std::vector<ExprPtr> exprs;
};

/// A row for each element of `array`; if `outer`, also one with a NULL element for a NULL or empty
/// array. Output: the input's columns, then the element.
struct Generate {
  ExprPtr array;
  bool outer = false;
};

/// Output: the keys, the aggregates (each an Aggregate node) and, if there are grouping sets, a
/// BIGINT with a bit set for each key that the row's set leaves out, the first key highest.
struct Group {
  std::vector<ExprPtr> keys;
  std::vector<ExprPtr> aggregates;
  /// Positions in `keys`. None means the one set of all keys.
  std::vector<std::vector<size_t>> sets;
};

/// Two inputs; the right may refer to the left's columns. Output: the left's columns, then, unless
/// the join is semi or anti, the right's, under the same ids.
struct Join {
  enum class Kind { kInner, kLeft, kRight, kFull, kSemi, kAnti };
  Kind kind = Kind::kInner;
  ExprPtr condition;  ///< Null matches every pair.
};

/// Two or more inputs, whose columns have one shape by position. Output: new columns.
struct SetOperation {
  enum class Kind { kUnion, kIntersect, kExcept };
  Kind kind = Kind::kUnion;
  bool all = true;
};

/// Output: the input's columns. Projections, filters and limits above it keep the order.
struct Sort {
  std::vector<ExprPtr> keys;
  std::vector<SortOrder> order;
};

/// Output: the input's columns.
struct Limit {
  std::optional<int64_t> count;
  int64_t offset = 0;
};

/// Its input is computed once for all the Reuse nodes that share it, and refers to no column
/// outside itself. Output: new columns.
struct Reuse {};

/// Two inputs, whose columns have one shape by position: the first round, and a step that makes
/// each round from the PreviousRound of this `name`, until one is empty. Output: new columns.
struct Recurse {
  ColumnId name;
};

/// No inputs.
struct PreviousRound {
  ColumnId name;
};

struct Rel {
  using Node = std::variant<Scan, Values, Filter, Project, Generate, Group, Join, SetOperation,
                            Sort, Limit, Reuse, Recurse, PreviousRound>;
  Node node;
  std::vector<RelPtr> inputs;
  std::vector<Column> output;
  /// Whether a stream is among the scans under it, subqueries aside.
  bool is_stream = false;

  template <class T>
  const T* As() const {
    return std::get_if<T>(&node);
  }
};

RelPtr MakeRel(Rel::Node node, std::vector<RelPtr> inputs, std::vector<Column> output);
RelPtr MakeScan(SourcePtr source);
RelPtr MakeFilter(RelPtr input, ExprPtr condition);
/// Gives every output a new id.
RelPtr MakeProject(RelPtr input, std::vector<ExprPtr> exprs);

std::vector<ExprPtr> RefsOf(std::span<const Column> columns);
std::vector<DataType> ColumnTypes(std::span<const Column> columns);

/// The expressions that `rel` itself holds.
std::vector<ExprPtr> ExprsOf(const Rel& rel);

/// Visits `rel` and every plan under it, those of subqueries too, parents first.
void ForEachRel(const Rel& rel, const std::function<void(const Rel&)>& visit);

/// Whether the same input rows always give the same result: nothing depends on clock or chance.
bool IsRepeatable(const Rel& rel);

/// An indented listing for people. To compare or store a plan, take its Fingerprint.
std::string Explain(const Rel& rel);

}  // namespace headrace::kernel
