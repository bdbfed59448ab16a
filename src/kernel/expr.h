#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "kernel/batch.h"
#include "kernel/call_key.h"

// Typed expressions. Every cast is explicit: the kernel never picks a type.
namespace headrace::kernel {

struct Expr;
struct Rel;
using ExprPtr = std::shared_ptr<const Expr>;
using RelPtr = std::shared_ptr<const Rel>;

/// Names one column of a plan, and no other anywhere in that plan, its subqueries included.
enum class ColumnId : uint64_t {};
ColumnId NewColumnId();

/// Computes `rows` rows of `out` from `args`, NULLs included. It may throw Error. Any number of
/// threads may call it at once.
using ScalarBody =
    std::function<void(std::span<const ColumnView> args, size_t rows, ColumnWriter& out)>;

/// A column of the input or, in a subquery or a lateral join, of an enclosing query.
struct ColumnRef {
  ColumnId id;
};

struct Literal {
  Value value;
};

/// One of our own functions.
struct Call {
  CallKey key;
  std::shared_ptr<const ScalarBody> body;
  bool deterministic = true;
  /// DuckDB moves a filter down to its table only if no row can make it fail. That also keeps an
  /// error from quoting a row that a view's join hides.
  bool never_fails = false;
  /// Whether it is called for each row even if its arguments are constant, as a user's function is.
  bool per_row = false;
};

/// DuckDB's scalar function of this name, with its result cast to the expression's type. Only for
/// those that agree with Spark on every input.
struct Native {
  std::string name;
};

/// Forms that the kernel evaluates itself. Operands that are compared or chosen among have one
/// shape.
enum class Op {
  kAnd,  ///< Two or more arguments, as kOr.
  kOr,
  kNot,
  kIsNull,
  kIsNotNull,
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kNullSafeEqual,
  kIn,          ///< The value, then the list.
  kCase,        ///< Condition, result, ..., else. Evaluates only the branch that a row takes.
  kCoalesce,    ///< Evaluates an argument only for the rows that need it.
  kTry,         ///< NULL for the rows on which its deterministic argument throws.
  kConvert,     ///< DuckDB's cast. Free between types of one layout; lets filters reach a scan.
  kMakeStruct,  ///< An argument for each field.
  kQueryTime,   ///< The TIMESTAMP at which the query or epoch began.
};

/// A field of its one argument, a struct.
struct GetField {
  size_t index = 0;
};

struct SortOrder {
  bool descending = false;
  bool nulls_first = true;
  bool operator==(const SortOrder&) const = default;
};

/// DuckDB's aggregate of this name (`count_star` for no argument), with its result cast to the
/// expression's type. Arguments: the function's own, the sort keys, then the filter.
struct Aggregate {
  std::string name;
  bool distinct = false;
  std::vector<SortOrder> order;
  bool has_filter = false;
  bool operator==(const Aggregate&) const = default;
};

struct Frame {
  enum class Bound {
    kUnboundedPreceding,
    kPreceding,
    kCurrentRow,
    kFollowing,
    kUnboundedFollowing
  };
  /// Offsets are not negative. For a range they have the type of the one sort key, a number.
  bool range = true;
  Bound start = Bound::kUnboundedPreceding;
  Bound end = Bound::kCurrentRow;
  bool operator==(const Frame&) const = default;
};

/// DuckDB's window function or aggregate of this name, with its result cast to the expression's
/// type. Arguments: the function's own (for lead and lag: value, offset, default), the partition
/// keys, the sort keys, the offset of each bound that has one, then the filter.
struct Window {
  std::string name;
  size_t partition_count = 0;
  std::vector<SortOrder> order;
  Frame frame;
  bool ignore_nulls = false;
  bool distinct = false;
  bool has_filter = false;
  bool operator==(const Window&) const = default;
};

struct Subquery {
  enum class Kind {
    kScalar,  ///< Its one column; more than one row throws SCALAR_SUBQUERY_TOO_MANY_ROWS.
    kExists,
    kIn,  ///< An argument for each of its columns.
  };
  Kind kind = Kind::kScalar;
  RelPtr query;
};

/// Arguments: an operand, which is evaluated once, and the result, in which each Operand of the
/// same level stands for it. See kernel/operands.h.
struct Let {
  size_t level = 0;
};

struct Operand {
  size_t level = 0;
};

struct Expr {
  using Node = std::variant<ColumnRef, Literal, Call, Native, Op, GetField, Aggregate, Window,
                            Subquery, Let, Operand>;
  Node node;
  DataType type;
  bool nullable = true;
  std::vector<ExprPtr> args;

  template <class T>
  const T* As() const {
    return std::get_if<T>(&node);
  }
  bool Is(Op op) const { return As<Op>() && *As<Op>() == op; }
  bool IsCall(std::string_view name) const { return As<Call>() && As<Call>()->key.name == name; }
};

ExprPtr MakeExpr(Expr::Node node, DataType type, bool nullable, std::vector<ExprPtr> args = {});
ExprPtr MakeLiteral(Value value, DataType type);
ExprPtr MakeCall(CallKey key, ScalarBody body, DataType type, bool nullable,
                 std::vector<ExprPtr> args);
/// A BOOLEAN operation, from kAnd to kIn.
ExprPtr MakeTest(Op op, std::vector<ExprPtr> args);
ExprPtr MakeGetField(ExprPtr value, size_t index);
ExprPtr WithArgs(const Expr& expr, std::vector<ExprPtr> args);

/// Whether `test` holds for `expr` or for anything under it, subqueries' plans aside.
bool Contains(const Expr& expr, const std::function<bool(const Expr&)>& test);

/// Rebuilds `expr` from the top down. Where `replace` gives an expression, that stands for the
/// whole subtree; where it gives null, the walk goes on into the arguments.
ExprPtr Rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace);

/// Whether the two always give the same result. An expression is the same as itself.
bool SameExpr(const Expr& a, const Expr& b);

/// Whether the value depends on no row, clock or chance.
bool IsConstant(const Expr& expr);

}  // namespace headrace::kernel
