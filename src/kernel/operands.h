#pragma once

#include "kernel/expr.h"

// Evaluating an operand once, however often an expression mentions it.
namespace headrace::kernel {

/// Whether `expr` is random or calls the user's code, so that each evaluation shows.
bool IsVolatile(const Expr& expr);
/// Whether `operand` is small, holds no subquery and is not volatile.
bool MayRepeat(const Expr& operand);

/// `whole`, in which `operand` is evaluated once for all its mentions.
ExprPtr MakeLet(const ExprPtr& operand, const ExprPtr& whole);

/// `whole`, with a Let for each of `operands` that it mentions more often than they list it. Those
/// that may be repeated stay in place, where filters, joins and views can see into them.
ExprPtr EvaluatingOnce(std::span<const ExprPtr> operands, ExprPtr whole);

/// The body of `let`, with `value` in the place of its operand.
ExprPtr BodyWith(const Expr& let, const ExprPtr& value);

}  // namespace headrace::kernel
