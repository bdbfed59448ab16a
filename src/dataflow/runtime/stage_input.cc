#include "dataflow/runtime/stage_input.h"

#include "state/store.h"

namespace headrace::dataflow {

SinkPtr InlineInput(const StreamPlan::Stage& stage, size_t input, kernel::BatchSink& out) {
  const auto keys = std::make_shared<state::KeyList>(stage.key.is_tagged);
  return kernel::CallbackSinks([&stage, input, &out, keys](kernel::Batch& batch) {
    keys->Fill(batch, stage.key.columns);
    stage.op->Push(input, batch, *keys, out);
    stage.op->store->Trim();
  })(0);
}

}  // namespace headrace::dataflow
