#include "pipeline/update/fence.h"

#include "delta/transaction.h"

namespace headrace::pipeline {

void FenceOff(Graph& graph) {
  std::vector<delta::LogPtr> logs;
  if (graph.project.standalone_folder.empty())
    logs.push_back(graph.warehouse.EventLogOf(graph.project.name));
  for (const Dataset& dataset : graph.datasets)
    logs.insert(logs.end(), {dataset.log, dataset.ledger.log});
  for (const delta::LogPtr& log : logs) {
    if (const delta::SnapshotPtr table = log ? log->Find() : nullptr)
      delta::Commit(*log, {table, "TAKE OVER"});
  }
}

}  // namespace headrace::pipeline
