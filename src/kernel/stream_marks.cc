#include "kernel/stream_marks.h"

namespace headrace::kernel {
namespace {

constexpr std::string_view kPrefix = "mark:";

void CopyFirst(std::span<const ColumnView> args, size_t rows, ColumnWriter& out) {
  for (size_t row = 0; row < rows; ++row) out.Copy(row, args[0], row);
}

std::string_view MarkOf(const Expr& expr) {
  const Call* call = expr.As<Call>();
  const std::string_view name = call ? call->key.name : std::string_view();
  return name.starts_with(kPrefix) ? name.substr(kPrefix.size()) : "";
}

}  // namespace

ExprPtr Mark(std::string_view mark, std::vector<ExprPtr> args) {
  const ExprPtr value = args[0];
  return MakeCall({std::string(kPrefix).append(mark)}, CopyFirst, value->type, value->nullable,
                  std::move(args));
}

bool IsMark(const Expr& expr, std::string_view mark) { return MarkOf(expr) == mark; }

ExprPtr WithoutMarks(const ExprPtr& expr) {
  return Rewrite(expr, [](const ExprPtr& part) {
    return MarkOf(*part).empty() ? nullptr : WithoutMarks(part->args[0]);
  });
}

}  // namespace headrace::kernel
