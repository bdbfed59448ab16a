#pragma once

#include "dataflow/operators/joins/terms.h"
#include "dataflow/operators/stateful/keyed_operator.h"

namespace headrace::dataflow {

struct JoinSide {
  /// Those that the output or the condition needs.
  std::vector<kernel::Column> columns;
  /// Rows for which it is late are dropped. It may be null.
  kernel::ExprPtr event_time;
  /// A row is evicted once this is at or before the watermark plus the offset; if null, never.
  kernel::ExprPtr eviction_time;
  int64_t eviction_offset_millis = 0;
};

/// Joins two streams. It emits a match at once, and an outer side's unmatched row on its eviction.
OperatorPlan StreamJoin(kernel::Join::Kind kind, const JoinTerms& terms,
                        const std::array<JoinSide, 2>& sides, std::vector<kernel::Column> output);

}  // namespace headrace::dataflow
