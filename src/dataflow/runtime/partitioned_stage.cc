#include "dataflow/runtime/partitioned_stage.h"

#include "base/cancel.h"
#include "base/memory_budget.h"

namespace headrace::dataflow {

/// An operator with the buffers for its input, which threads pass on from group to group.
struct PartitionedStage::Instance {
  std::unique_ptr<KeyedOperator> op;
  state::KeyList keys;
  std::vector<state::RowBuilder> inputs;
};

PartitionedStage::PartitionedStage(const StreamPlan::Stage& stage, state::Store& store,
                                   state::Budget& budget, state::Spool& out, std::stop_token stop)
    : stage_(stage),
      aggregate_(dynamic_cast<const TakesPartialRows*>(stage.op.get())),
      store_(store),
      budget_(budget),
      out_(out),
      stop_(std::move(stop)) {
  while (exchanges_.size() < stage.inputs.size() + (aggregate_ ? 1 : 0))
    exchanges_.push_back(std::make_unique<state::Exchange>(stage.key.columns, budget));
}

PartitionedStage::~PartitionedStage() = default;

SinkPtr PartitionedStage::Input(size_t input, size_t part) {
  SinkPtr rows = exchanges_[input]->Writer(part);
  if (!aggregate_) return rows;
  return aggregate_->BeforeExchange(std::move(rows), exchanges_.back()->Writer(part));
}

std::unique_ptr<PartitionedStage::Instance> PartitionedStage::TakeInstance() {
  const std::lock_guard lock(mutex_);
  if (!idle_.empty()) {
    std::unique_ptr<Instance> instance = std::move(idle_.back());
    idle_.pop_back();
    return instance;
  }
  auto instance = std::make_unique<Instance>(stage_.make(), state::KeyList(stage_.key.is_tagged));
  instance->op->clocks = stage_.op->clocks;
  for (const kernel::RelPtr& input : stage_.inputs) {
    std::vector<DataType> types = ColumnTypes(input->output);
    types.resize(types.size() - stage_.key.columns);
    instance->inputs.emplace_back(std::move(types));
  }
  if (aggregate_) instance->inputs.emplace_back(TakesPartialRows::Types());
  return instance;
}

void PartitionedStage::EndRound() {
  if (!stage_.op->RemembersRows() || stage_.op->clocks.real_time) Drain(/*is_final=*/false);
}

int64_t PartitionedStage::WorkingBytes(size_t group) const {
  // Such an operator may wait for a function of the user's, and must hold up no one meanwhile.
  if (stage_.op->RemembersRows()) return 0;
  // The rows of a hot key may all stay in one entry, which is copied as it grows and is saved.
  constexpr int64_t kCopies = 3;
  int64_t bytes = 0;
  for (const auto& exchange : exchanges_) bytes += exchange->BytesOf(group);
  return kCopies * bytes;
}

void PartitionedStage::Drain(bool is_final) {
  const size_t first_part = rounds_++ * state::kKeyGroups;
  store_.ForEachGroup(is_final, [&](size_t group, state::StoreView& view) {
    const MemoryReservation memory(WorkingBytes(group), stop_);
    std::unique_ptr<Instance> instance = TakeInstance();
    KeyedOperator& op = *instance->op;
    op.store = &view;
    const SinkPtr out = out_.Writer(first_part + group);
    for (size_t i = 0; i < exchanges_.size(); ++i) {
      const auto push = [&](kernel::Batch& batch, state::KeyList& keys) {
        ThrowIfCanceled(stop_);
        op.Push(i, batch, keys, *out);
        view.Trim();
      };
      exchanges_[i]->Read(group, instance->inputs[i], instance->keys, push);
    }
    ThrowIfCanceled(stop_);
    if (is_final) op.Advance(*out);
    out->Finish();
    const std::lock_guard lock(mutex_);
    stage_.op->counts += std::exchange(op.counts, {});
    idle_.push_back(std::move(instance));
  });
  for (auto& exchange : exchanges_)
    exchange = std::make_unique<state::Exchange>(stage_.key.columns, budget_);
}

}  // namespace headrace::dataflow
