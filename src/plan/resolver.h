#pragma once

#include <string>

#include "plan/environment.h"
#include "sql/query.h"

// From unresolved trees to typed plans. Errors have Spark's class, and the place of their cause.
namespace headrace::plan {

ResolvedQuery ResolveQuery(const sql::Query& query, Environment& environment);

struct ExpressionContext {
  std::string clause;  ///< For messages: "an expectation", "UPDATE".
  /// The table's name or alias, whose endings may qualify its columns. With none, they keep the
  /// qualifiers that they have in the query.
  sql::Name qualifier;
  bool allow_subqueries = false;
};

/// `expr` over one row of `input.rel->output`. It may hold no aggregate, window or generator.
kernel::ExprPtr ResolveExpression(const sql::Expr& expr, const ResolvedQuery& input,
                                  Environment& environment, const ExpressionContext& context);

/// As ResolveExpression, for an expression that must be a BOOLEAN.
kernel::ExprPtr ResolveCondition(const sql::Expr& expr, const ResolvedQuery& input,
                                 Environment& environment, const ExpressionContext& context);

}  // namespace headrace::plan
