#pragma once

#include "pipeline/update/flow_run.h"

namespace headrace::pipeline {

/// Makes a materialized view equal to its query.
void RefreshView(FlowRun& run);

/// What the update will do to a view's inputs before it comes to the view.
struct InputChanges {
  bool commits = false;
  /// How many rows will come or go, at the least; none if no row will.
  std::optional<int64_t> rows;
};

struct RefreshChoice {
  enum class Kind { kNothing, kIncrement, kRecompute };
  Kind kind = Kind::kNothing;
  /// Why it is recomputed.
  std::string reason;
};

/// What RefreshView would set out to do. It writes nothing, and reads no rows.
RefreshChoice ForeseeRefresh(FlowRun& run, const InputChanges& coming);

}  // namespace headrace::pipeline
