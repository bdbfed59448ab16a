#pragma once

#include <variant>
#include <vector>

#include "dataflow/stream_sink.h"
#include "incremental/cdc/change_plan.h"

// What a flow does to its target with the rows of its query.
namespace headrace::pipeline {

/// Adds them to a Delta table.
struct AppendFlow {};

/// Each epoch of its stream takes the place of all rows, as in Spark's complete mode.
struct OverwriteFlow {};

/// Keeps a materialized view equal to the query.
struct ViewFlow {};

/// AUTO CDC.
using CdcFlow = incremental::ChangePlan;

/// They take the place of the rows that these expressions over `row` choose.
struct ReplaceFlow {
  std::vector<kernel::Column> row;
  kernel::ExprPtr condition;  ///< Of REPLACE WHERE; the others are of REPLACE USING.
  std::vector<kernel::ExprPtr> keys;
  kernel::ExprPtr sequence;
};

/// Sends them to a sink that is no Delta table.
struct SinkFlow {
  /// Empty if the sink takes whole epochs, and not rows as they come.
  dataflow::SinkOpener open;
};

using FlowKind = std::variant<AppendFlow, OverwriteFlow, ViewFlow, CdcFlow, ReplaceFlow, SinkFlow>;

}  // namespace headrace::pipeline
