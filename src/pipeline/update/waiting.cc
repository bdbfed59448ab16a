#include "pipeline/update/waiting.h"

#include "pipeline/graph/resolution.h"

namespace headrace::pipeline {

std::vector<Error> Waiting::Resolve(Graph& graph, const Progress& progress) {
  std::set<std::string> completed;
  for (const FlowReport& report : progress.Flows()) {
    if (report.status == FlowStatus::kCompleted) completed.insert(report.flow);
  }
  for (const Flow& flow : graph.flows) {
    flow.target.run.is_stale |= flow.target.refresh.is_selected && !completed.contains(flow.label);
  }
  for (Dataset& table : graph.datasets) {
    if (table.refresh.is_full || !to_reset_.contains(table.name)) continue;
    table.refresh.is_full = true;
    ++table.generation;
  }
  std::vector<Error> errors = pipeline::Resolve(graph);
  if (!errors.empty()) return errors;
  to_reset_.clear();
  for (Dataset& table : graph.datasets) {
    if (!table.run.waits) continue;
    if (table.refresh.is_full) to_reset_.insert(table.name);
    // All its flows share the fate of the inputs that any of them waits for.
    std::set<Dataset*> inputs;
    for (Flow* flow : table.flows) inputs.merge(flow->inputs);
    for (Flow* flow : table.flows) flow->inputs = inputs;
  }
  return {};
}

}  // namespace headrace::pipeline
