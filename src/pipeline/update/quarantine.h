#pragma once

#include "delta/new_files.h"
#include "pipeline/graph/graph.h"
#include "warehouse/quarantine_log.h"

namespace headrace::pipeline {

/// Keeps the rows that a table's expectations drop from one flow, as they pass on their way to the
/// table. For each commit: Gate, then Seal, then Committed. After a throw it is to be dropped.
class Quarantine {
 public:
  /// `target` is the table as of the flow's last commit.
  Quarantine(const Flow& flow, const delta::Snapshot& target);

  bool empty() const { return !log_.held() || log_.held()->files.empty(); }

  /// `sinks`, behind the expectations. Rows for which `judged`, if given, is false just pass.
  kernel::SinkFactory Gate(int64_t time_micros, const kernel::ExprPtr& judged,
                           const kernel::SinkFactory& sinks);
  /// For a replay: pushes the rows that are held, oldest first, with the columns of the query. They
  /// leave with the commit, and those that Gate drops again come back.
  void Release(const kernel::RunContext& context, const kernel::SinkFactory& sinks) const;

  void Seal(delta::Transaction& target);
  void Committed() { log_.CollectGarbage(); }

 private:
  /// From the query's columns and a verdict for each rule to the dropped rows, as they are stored.
  std::vector<dataflow::Step> Diversion(const std::vector<kernel::Column>& columns,
                                        int64_t time_micros) const;

  const Flow& flow_;
  Settings settings_;
  warehouse::QuarantineLog log_;
  delta::Snapshot next_;
  std::optional<delta::NewFiles> files_;
};

}  // namespace headrace::pipeline
