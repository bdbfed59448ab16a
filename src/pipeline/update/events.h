#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/graph/graph.h"
#include "pipeline/update/event.h"

// The events of an update, with the details that Databricks gives them.
namespace headrace::pipeline {

Event CreateUpdateEvent(const Project& project, const Selection& selection);
/// `state` is RUNNING, COMPLETED and so on.
Event UpdateEvent(std::string_view state, const std::optional<Error>& error = std::nullopt);
Event DatasetEvent(const Dataset& dataset);
Event FlowDefinitionEvent(const Flow& flow);
Event SchemaChangeEvent(const Dataset& table, const Schema& before, const Schema& after);
/// The flow is planned again, because of the change that `cause` tells of.
Event RestartEvent(const Flow& flow, const Error& cause);

/// `flow` is null for a warning of the update as a whole.
Event WarningEvent(const Flow* flow, const std::string& message);

/// What a flow did in one epoch or refresh.
struct FlowMetrics {
  std::optional<int64_t> output_rows;
  warehouse::QualityCounts quality;
  /// Of an AUTO CDC flow, whose output rows are upserts.
  std::optional<int64_t> deleted_rows;
};

Event FlowEvent(const Flow& flow, std::string_view status, const FlowMetrics& metrics = {},
                const std::optional<Error>& error = std::nullopt);

/// `report` is JSON, as Spark's StreamingQueryProgress.
Event StreamProgressEvent(const Flow& flow, const std::string& report);
/// The flow has committed all that its sources had at that time.
Event StreamIdleEvent(const Flow& flow, int64_t micros);

/// `technique` is without its prefix. `issue` and `reason` say why nothing cheaper would do, and
/// may be empty.
Event PlanningEvent(const Flow& flow, std::string_view technique, std::string_view issue,
                    std::string_view reason);

}  // namespace headrace::pipeline
