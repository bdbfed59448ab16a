#pragma once

#include "dataflow/operators/stateful/accumulator.h"
#include "dataflow/operators/stateless.h"

// Rows of few keys are aggregated before an exchange, which then has a row for each key and part of
// the input. Such a partial row is an event time, a group as Accumulators has it, and the keys.
namespace headrace::dataflow {

/// An operator with one input, whose Push takes partial rows as a second.
class TakesPartialRows {
 public:
  static constexpr size_t kInput = 1;
  /// Without the keys.
  static std::vector<DataType> Types() { return {TypeId::kTimestamp, TypeId::kBinary}; }

  virtual ~TakesPartialRows() = default;
  /// Takes a part of the input, and gives each row to `rows`, or aggregated to `partial_rows`.
  /// Threads may call it at once.
  virtual SinkPtr BeforeExchange(SinkPtr rows, SinkPtr partial_rows) const = 0;
};

/// Its input is a time, the arguments of `accumulators`, and `keys` more columns. Late rows pass as
/// they are, and so do all rows once there have been many keys.
SinkPtr PartialAggregation(Accumulators accumulators, size_t keys, int64_t late_millis,
                           SinkPtr rows, SinkPtr partial_rows);

}  // namespace headrace::dataflow
