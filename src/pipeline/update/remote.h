#pragma once

#include "incremental/changes/helper_tables.h"
#include "incremental/views/stage_upkeep.h"
#include "pipeline/graph/remote_engine.h"
#include "pipeline/update/flow_run.h"

namespace headrace::pipeline {

/// A RemoteEngine's part of one FlowRun.
class RemoteRun {
 public:
  /// What both ways to refresh a materialized view work on, and commit.
  struct View {
    const incremental::ViewPlan& plan;
    incremental::Derivative& inputs;
    const Manifest& manifest;
  };

  virtual ~RemoteRun() = default;

  /// As RunNextEpoch.
  virtual bool RunNextEpoch(bool look) = 0;
  /// For a flow into a streaming table that reads no stream.
  virtual void RunBatch() = 0;

  virtual void Recompute(const View& view, const delta::Actions& redefinition) = 0;
  /// Calls `chosen` just before it commits. Throws, with nothing committed, if the change cannot be
  /// followed.
  virtual void Increment(const View& view,
                         const std::function<void(incremental::Technique)>& chosen) = 0;
};

}  // namespace headrace::pipeline
