#pragma once

#include <map>

#include "dataflow/plan/chains.h"
#include "dataflow/runtime/resident_plan.h"

namespace headrace::dataflow {

class FanOut;

/// A whole plan as push operators, from its sources through its stages to one writer, for one epoch
/// in real time. One thread uses it at a time.
class OperatorChain {
 public:
  /// Throws unless the plan can run so.
  static void Check(const StreamPlan& plan);

  /// Reads the static tables as `context` has them.
  OperatorChain(ResidentPlan& resident, const kernel::RunContext& context);
  ~OperatorChain();

  /// The columns of `source` that its batches are to have.
  std::vector<size_t> ColumnsOf(const kernel::Source* source) const;
  /// Where the rows of a source, or of a stage, go.
  kernel::BatchSink& From(const kernel::Source* source);

  /// Has the effect of pushing `batches` to From(source), but works on all cores. Only the rows of
  /// one key keep their order through a stage.
  void PushBacklog(const kernel::Source* source, std::vector<kernel::Batch> batches,
                   state::Budget& budget);

  int64_t query_time_micros;
  /// Takes the rows of the query. It is to be set before any are pushed.
  SinkPtr writer;
  /// When `writer` was first given rows since this was last 0.
  int64_t write_micros = 0;

 private:
  void Write(kernel::Batch& batch);

  ResidentPlan& resident_;
  /// Those of each stage's inputs, and of the query.
  std::map<const kernel::Rel*, std::vector<Chain>> chains_;
  std::map<const kernel::Source*, std::unique_ptr<FanOut>> fans_;
};

}  // namespace headrace::dataflow
