#pragma once

#include "dataflow/operators/stateful/keyed_operator.h"

namespace headrace::dataflow {

/// Passes `columns` of the first row of each key. Rows whose `time`, if there is one, is late are
/// dropped. With `memory_micros`, a key is forgotten that long after its first row's time.
OperatorPlan Deduplication(const std::vector<kernel::ExprPtr>& keys, const kernel::ExprPtr& time,
                           std::optional<int64_t> memory_micros,
                           std::vector<kernel::Column> columns);

/// Passes `columns` of the first `count` rows of the stream.
OperatorPlan StreamLimit(int64_t count, std::vector<kernel::Column> columns);

}  // namespace headrace::dataflow
