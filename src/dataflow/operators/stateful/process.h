#pragma once

#include "dataflow/keyed_process.h"
#include "dataflow/operators/stateful/keyed_operator.h"

namespace headrace::dataflow {

/// Runs `call`, which ProcessByKey made, and gives its arrays as `output`. Rows whose `time`, if
/// there is one, is late are dropped.
OperatorPlan Processing(const kernel::Expr& call, const kernel::ExprPtr& time,
                        const kernel::Column& output);

}  // namespace headrace::dataflow
