#pragma once

#include "kernel/expr.h"

namespace headrace::kernel {

/// The body of a call whose value depends on how many rows came before, such as `rand(42)`. So that
/// a run can be repeated, one thread gives it the rows in order, and no filter moves past it.
struct InRowOrder {
  void operator()(std::span<const ColumnView> args, size_t rows, ColumnWriter& out) const {
    (*body)(args, rows, out);
  }

  std::shared_ptr<const ScalarBody> body;
};

inline bool DependsOnRowOrder(const ExprPtr& expr) {
  return Contains(*expr, [](const Expr& part) {
    const Call* call = part.As<Call>();
    return call && call->body && call->body->target<InRowOrder>() != nullptr;
  });
}

}  // namespace headrace::kernel
