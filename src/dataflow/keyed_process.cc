#include "dataflow/keyed_process.h"

#include "base/error.h"

namespace headrace::dataflow {
namespace {

/// The body of the call, which only a plan that is no stream would run.
struct Carrier {
  void operator()(std::span<const kernel::ColumnView>, size_t, kernel::ColumnWriter&) const {
    throw Unsupported(fmt::format("{} on a table", process.name));
  }

  KeyedProcess process;
};

}  // namespace

kernel::ExprPtr ProcessByKey(KeyedProcess process, kernel::ExprPtr key, kernel::ExprPtr row,
                             DataType rows) {
  kernel::Call call{{process.name}, nullptr, /*deterministic=*/false};
  call.body = std::make_shared<const kernel::ScalarBody>(Carrier{std::move(process)});
  return MakeExpr(std::move(call), std::move(rows), true, {std::move(key), std::move(row)});
}

const KeyedProcess* ProcessOf(const kernel::Expr& expr) {
  const auto* call = expr.As<kernel::Call>();
  const auto* carrier = call ? call->body->target<Carrier>() : nullptr;
  return carrier ? &carrier->process : nullptr;
}

}  // namespace headrace::dataflow
