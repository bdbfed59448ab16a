#pragma once

#include "dataflow/operators/stateful/keyed_operator.h"
#include "dataflow/output_mode.h"

namespace headrace::dataflow {

/// Groups by the keys of `group`, which has no grouping sets, and gives `output`. A group is due
/// when the watermark reaches its `time`; with none it stays for ever.
OperatorPlan Aggregation(const kernel::Group& group, const kernel::ExprPtr& time, OutputMode mode,
                         std::vector<kernel::Column> output);

/// The same where the key at `session_key` is a session, which merges with those that it touches.
/// In complete mode sessions stay for ever; else each is due at its end.
OperatorPlan SessionAggregation(const kernel::Group& group, size_t session_key, OutputMode mode,
                                bool has_watermark, std::vector<kernel::Column> output);

}  // namespace headrace::dataflow
