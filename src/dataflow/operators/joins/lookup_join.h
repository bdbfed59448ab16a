#pragma once

#include <map>

#include "dataflow/operators/plans.h"
#include "dataflow/operators/stateless.h"

namespace headrace::dataflow {

/// Joins of a stream with a table that is held in memory. Unlike the kernel's, they keep the order
/// of the stream, and can take a row at a time.
class LookupJoins {
 public:
  /// The columns of the stream that a step takes are `input`, and it gives `output`.
  struct Bound {
    std::vector<kernel::Column> input;
    std::vector<kernel::Column> output;
    std::vector<Step> steps;
  };

  explicit LookupJoins(const kernel::Engine& engine) : engine_(engine) {}

  /// Whether `join`, of a stream and a table, is of a form that it runs.
  static bool Takes(const kernel::Rel& join);

  /// Reads the table of `join` as `context` has it, unless it is the same as the last time.
  Bound Bind(const kernel::Rel& join, const ColumnIds& needed, const kernel::RunContext& context);

 private:
  struct Rows;
  class Lookup;

  std::shared_ptr<const Rows> Read(const kernel::Rel& join, const kernel::RelPtr& table,
                                   size_t columns, const kernel::RunContext& context);

  const kernel::Engine& engine_;
  std::map<const kernel::Rel*, std::shared_ptr<const Rows>> read_;
};

}  // namespace headrace::dataflow
