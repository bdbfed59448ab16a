#include "functions/binding/rows.h"

namespace headrace::functions {

void Row::Throw(std::string_view error_class, fmt::string_view message, fmt::format_args values) {
  throw Error(error_class, "{}", fmt::vformat(message, values))
      .Hint("with spark.sql.ansi.enabled set to false, this is no error");
}

RowFunction::RowFunction(const RowFunction&) = default;
RowFunction::~RowFunction() = default;

void RowFunction::Own(const void* function, void (*destroy)(const void*)) {
  function_.reset(function, destroy);
}

kernel::ScalarBody RowFunction::Body(const Settings& settings) const {
  return [function = function_, run = run_, settings](std::span<const kernel::ColumnView> args,
                                                      size_t rows, kernel::ColumnWriter& out) {
    Row row{settings, args, {&out, 0}};
    run(function.get(), row, rows);
  };
}

}  // namespace headrace::functions
