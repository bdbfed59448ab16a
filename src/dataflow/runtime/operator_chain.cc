#include "dataflow/runtime/operator_chain.h"

#include "base/clock.h"
#include "base/error.h"
#include "dataflow/runtime/fan_out.h"
#include "dataflow/runtime/stage_input.h"

namespace headrace::dataflow {

using kernel::Batch;

void OperatorChain::Check(const StreamPlan& plan) {
  if (plan.is_complete) throw Unsupported("complete mode in real time").Hint("use update mode");
  bool chained = IsChained(*plan.root, true);
  for (const StreamPlan::Stage& stage : plan.stages) {
    for (const kernel::RelPtr& input : stage.inputs) chained &= IsChained(*input, true);
  }
  if (!chained) throw Unsupported("a subquery in real time").Hint("write it as a join");
}

OperatorChain::OperatorChain(const StreamPlan& plan, LookupJoins& lookups,
                             const kernel::RunContext& context)
    : query_time_micros(context.query_time_micros) {
  const auto connect = [&](const kernel::Rel& rel, const std::function<SinkPtr()>& make_sink) {
    const std::vector<Chain> chains = *ChainsOf(rel, context, &lookups);
    for (const Chain& chain : chains) {
      std::unique_ptr<FanOut>& fan = fans_[chain.source];
      if (!fan) fan = std::make_unique<FanOut>();
      fan->Add(chain, make_sink());
    }
  };
  for (const StreamPlan::Stage& stage : plan.stages) {
    FanOut& out = *(fans_[stage.output.get()] = std::make_unique<FanOut>(*stage.output));
    for (size_t i = 0; i < stage.inputs.size(); ++i)
      connect(*stage.inputs[i], [&] { return InlineInput(stage, i, out); });
  }
  const kernel::SinkFactory writing = kernel::CallbackSinks([this](Batch& batch) {
    if (write_micros == 0) write_micros = NowMicros();
    writer->Push(batch);
  });
  connect(*plan.root, [&] { return writing(0); });
}

OperatorChain::~OperatorChain() = default;

std::vector<size_t> OperatorChain::ColumnsOf(const kernel::Source* source) const {
  return fans_.at(source)->columns();
}

kernel::BatchSink& OperatorChain::From(const kernel::Source* source) { return *fans_.at(source); }

}  // namespace headrace::dataflow
