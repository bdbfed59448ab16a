#include "dataflow/runtime/fan_out.h"

#include <algorithm>
#include <numeric>

namespace headrace::dataflow {

FanOut::FanOut(const kernel::Source& source) : columns_(source.schema().size()) {
  std::iota(columns_.begin(), columns_.end(), 0);
}

void FanOut::Add(const Chain& chain, SinkPtr sink) {
  std::vector<size_t> positions;
  std::vector<DataType> types;
  for (const size_t column : chain.request.columns) {
    if (std::ranges::count(columns_, column) == 0) columns_.push_back(column);
    positions.push_back(std::ranges::find(columns_, column) - columns_.begin());
    types.push_back(chain.source->schema()[column].type);
  }
  branches_.push_back({positions, kernel::Batch(types), Before(chain.steps, std::move(sink))});
}

void FanOut::Push(kernel::Batch& batch) {
  for (auto& [positions, own, sink] : branches_) {
    if (branches_.size() == 1 && positions.size() == columns_.size()) return sink->Push(batch);
    own.Reset();
    for (size_t i = 0; i < positions.size(); ++i) own.Share(i, batch, positions[i]);
    own.SetRows(batch.rows());
    sink->Push(own);
  }
}

void FanOut::Finish() {
  for (const Branch& branch : branches_) branch.sink->Finish();
}

}  // namespace headrace::dataflow
