#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/expr.h"
#include "types/settings.h"

// Spark's functions and operators, as binders from typed arguments to typed kernel expressions.
// Errors carry no place: the caller adds it.
//
// Operators are functions with these names:
//
//   + - * / % div & | ^ << >> >>> ||   two arguments; `-`, `+` and `~` also take one
//   = == != <> <=> < <= > >=           two arguments; IS TRUE and IS FALSE are `<=>`
//   and or not isnull isnotnull
//   in                                 the value, then the list; a row is a `struct` call
//   between                            value, low, high
//   like ilike rlike                   value, pattern; the first two may add an escape character
//   when                               CASE: condition, result, ..., then ELSE if there is one
//   case                               the same with a subject first, and values for conditions
//   extract                            the field as a string literal, then the source
//   timestampadd timestampdiff         the unit as a string literal, then the other two; so too
//                                      dateadd, date_add, datediff, date_diff and timediff
//   trim ltrim rtrim                   TRIM(chars FROM text) passes chars, then text
//   position substring overlay         arguments in the order of the text
//
// The negated forms (NOT IN, NOT LIKE, IS DISTINCT FROM) are `not` over the plain one. `count(*)`
// is `count` of the literal 1. `grouping` and `grouping_id` belong to the resolver.
namespace headrace::functions {

enum class FunctionKind {
  kScalar,
  /// Binds to a tree that holds one or more kernel::Aggregate nodes, none inside another and none
  /// with an order or a filter. The caller adds FILTER to each, or turns each into a Window.
  kAggregate,
  /// Binds to a tree that holds one kernel::Window, with only the function's own arguments. The
  /// caller adds the keys and the frame.
  kWindow,
  /// Binds to an array, for kernel::Generate.
  kGenerator,
};

/// An expression, and how Spark prints it in the name of a column: `a`, `(a + 1)`, `upper(a)`.
struct Named {
  kernel::ExprPtr expr;
  std::string text;
};

/// An argument such as `(x, i) -> x + i`.
struct Lambda {
  size_t parameter_count = 1;
  /// Resolves the body, given an expression for each parameter; these print as
  /// `namedlambdavariable()`. Returns the body alone. It may be called more than once.
  std::function<Named(std::span<const kernel::ExprPtr> parameters)> bind;
};

struct Argument {
  /// Null for a lambda.
  kernel::ExprPtr expr;
  /// As Named::text.
  std::string text;
  /// The alias, or the name of the column or field that it is; else empty. `struct` uses it.
  std::string field_name;
  /// The name in `name => value`.
  std::string keyword;
  std::optional<Lambda> lambda;
};

struct SortKey {
  Named key;
  kernel::SortOrder order;
};

struct FunctionCall {
  /// In any letter case.
  std::string name;
  std::vector<Argument> args;
  bool distinct = false;
  bool ignore_nulls = false;
  /// WITHIN GROUP (ORDER BY ...).
  std::vector<SortKey> within_group;
  /// Whether RESPECT NULLS is written.
  bool respect_nulls = false;
};

/// What a generator makes of each element of its array.
struct Generated {
  /// With Spark's default names.
  Schema columns;
  /// Whether the element is a struct with a field for each column; else it is the one column.
  bool spread = false;
  /// As in `explode_outer`.
  bool outer = false;
};

struct BoundCall {
  kernel::ExprPtr expr;
  /// As Named::text, without FILTER and OVER.
  std::string text;
  /// For a generator.
  Generated generated;
};

/// nullopt if there is no such function. `name` is in any letter case.
std::optional<FunctionKind> FindFunction(std::string_view name);

/// Checks the arguments, casts them as Spark does, and gives the call. Throws Spark's error for a
/// bad call, UNRESOLVED_ROUTINE with a hint for an unknown name, and Unsupported for a function
/// that Headrace knows of and lacks.
BoundCall BindCall(const FunctionCall& call, const Settings& settings);

/// BindCall for plain arguments, where the column's name is of no interest.
kernel::ExprPtr Apply(std::string_view name, std::vector<kernel::ExprPtr> args,
                      const Settings& settings);

/// Sorted, in lower case.
std::vector<std::string> FunctionNames();

/// The text of docs/functions.md.
std::string FunctionReference();

}  // namespace headrace::functions
