#include "kernel/duck/partitioned_aggregate.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "base/memory_budget.h"
#include "base/scheduler.h"
#include "duckdb/execution/operator/join/physical_delim_join.hpp"
#include "duckdb/planner/expression/bound_aggregate_expression.hpp"
#include "kernel/duck/group_table.h"
#include "kernel/duck/hash_partitions.h"

namespace headrace::kernel::duck {
namespace {

using duckdb::ClientContext;
using duckdb::DataChunk;
using duckdb::ExecutionContext;
using duckdb::PhysicalHashAggregate;
using duckdb::PhysicalOperator;
using duckdb::unique_ptr;
using Kind = duckdb::PhysicalOperatorType;
using Rows = HashPartitions::Rows;

/// Groups take several times the room of their rows, and each thread has a partition's at once.
size_t PartitionBytesMax() {
  return std::max<size_t>(2 << 20, KernelMemoryBudget() / (8 * ThreadCount()));
}

/// Chooses some thousand keys whose rows are aggregated as they come, so that an input of few keys
/// is never stored. The first hash to reach a slot has it for good, and so all threads agree.
class ResidentKeys {
 public:
  bool Admit(duckdb::hash_t hash) {
    std::atomic<duckdb::hash_t>& slot = slots_[hash % slots_.size()];
    const duckdb::hash_t mark = hash | 1;
    duckdb::hash_t held = slot;
    return (held == 0 && slot.compare_exchange_strong(held, mark)) || held == mark;
  }

 private:
  std::array<std::atomic<duckdb::hash_t>, 16 << 10> slots_;
};

bool Collects(const duckdb::BoundAggregateExpression* call) {
  return call->function.name == "list";
}

/// Whether its state has a value of varying size, such as the greatest string.
bool HoldsValue(const duckdb::BoundAggregateExpression* call) {
  return call->function.name != "count" &&
         std::ranges::any_of(call->children, [](const auto& argument) {
           return !duckdb::TypeIsConstantSize(argument->return_type.InternalType());
         });
}

class PartitionedAggregate final : public PhysicalOperator {
 public:
  PartitionedAggregate(duckdb::PhysicalPlan& plan, PhysicalHashAggregate& whole)
      : PhysicalOperator(plan, Kind::EXTENSION, whole.types, whole.estimated_cardinality),
        whole_(whole),
        has_resident_keys_(whole.distinct_filter.empty() &&
                           std::ranges::none_of(whole.grouped_aggregate_data.bindings, Collects)) {
    children.push_back(whole.children[0]);
  }

  bool IsSink() const override { return true; }
  bool ParallelSink() const override { return true; }
  bool IsSource() const override { return true; }
  bool ParallelSource() const override { return true; }
  duckdb::OrderPreservationType SourceOrder() const override {
    return duckdb::OrderPreservationType::NO_ORDER;
  }

  unique_ptr<duckdb::GlobalSinkState> GetGlobalSinkState(ClientContext&) const override {
    return duckdb::make_uniq<Input>();
  }
  unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(ExecutionContext& context) const override {
    auto own = duckdb::make_uniq<ThreadInput>();
    own->partitions = NewPartitions(context.client, /*level=*/0);
    if (has_resident_keys_) own->resident = std::make_unique<GroupTable>(context.client, whole_);
    return own;
  }
  unique_ptr<duckdb::GlobalSourceState> GetGlobalSourceState(ClientContext&) const override {
    return duckdb::make_uniq<Output>();
  }
  unique_ptr<duckdb::LocalSourceState> GetLocalSourceState(
      ExecutionContext&, duckdb::GlobalSourceState&) const override {
    return duckdb::make_uniq<ThreadOutput>();
  }

  duckdb::SinkResultType Sink(ExecutionContext&, DataChunk& chunk,
                              duckdb::OperatorSinkInput& input) const override {
    auto& own = input.local_state.Cast<ThreadInput>();
    ResidentKeys& keys = input.global_state.Cast<Input>().keys;
    const std::vector<duckdb::hash_t> hashes = HashesOf(chunk);
    std::vector<duckdb::sel_t> resident, others;
    for (duckdb::sel_t row = 0; row < chunk.size(); ++row)
      (own.resident && keys.Admit(hashes[row]) ? resident : others).push_back(row);
    own.partitions->Append(chunk, hashes, others);
    if (!resident.empty()) {
      DataChunk rows;
      rows.InitializeEmpty(chunk.GetTypes());
      rows.Slice(chunk, duckdb::SelectionVector(resident.data()), resident.size());
      own.resident->Add(rows);
    }
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }

  duckdb::SinkCombineResultType Combine(ExecutionContext&,
                                        duckdb::OperatorSinkCombineInput& input) const override {
    auto& all = input.global_state.Cast<Input>();
    auto& own = input.local_state.Cast<ThreadInput>();
    const std::lock_guard lock(all.mutex);
    if (all.resident) all.resident->Merge(*own.resident);
    if (!all.resident) all.resident = std::move(own.resident);
    for (size_t i = 0; Rows& rows : own.partitions->Take()) {
      Rows& shared = all.partitions[i++];
      if (rows && shared) shared->Combine(*rows);
      if (!shared) shared = std::move(rows);
    }
    return duckdb::SinkCombineResultType::FINISHED;
  }

 protected:
  duckdb::SourceResultType GetDataInternal(ExecutionContext& context, DataChunk& chunk,
                                           duckdb::OperatorSourceInput& input) const override {
    auto& own = input.local_state.Cast<ThreadOutput>();
    while (!own.table || !own.table->Next(chunk)) {
      own.table.reset();
      if (own.waiting.empty()) {
        const size_t next = input.global_state.Cast<Output>().next++;
        if (next > HashPartitions::kCount) return duckdb::SourceResultType::FINISHED;
        auto& all = sink_state->Cast<Input>();
        if (next == HashPartitions::kCount) {
          own.table = std::move(all.resident);
          continue;
        }
        own.waiting.push_back({std::move(all.partitions[next]), 0});
      }
      TakePartition(context.client, own);
    }
    return duckdb::SourceResultType::HAVE_MORE_OUTPUT;
  }

 private:
  struct Input final : duckdb::GlobalSinkState {
    std::mutex mutex;
    std::array<Rows, HashPartitions::kCount> partitions;
    ResidentKeys keys;
    std::unique_ptr<GroupTable> resident;
  };
  struct ThreadInput final : duckdb::LocalSinkState {
    std::unique_ptr<HashPartitions> partitions;
    std::unique_ptr<GroupTable> resident;
  };
  struct Output final : duckdb::GlobalSourceState {
    duckdb::idx_t MaxThreads() override { return HashPartitions::kCount; }
    std::atomic<size_t> next = 0;
  };
  struct Partition {
    Rows rows;
    size_t level;
  };
  struct ThreadOutput final : duckdb::LocalSourceState {
    std::vector<Partition> waiting;
    std::unique_ptr<GroupTable> table;
  };

  std::unique_ptr<HashPartitions> NewPartitions(ClientContext& context, size_t level) const {
    return std::make_unique<HashPartitions>(context, children[0].get().GetTypes(), level);
  }

  std::vector<duckdb::hash_t> HashesOf(DataChunk& chunk) const {
    duckdb::vector<duckdb::idx_t> keys = GroupTable::KeyColumns(whole_);
    duckdb::Vector hashes(duckdb::LogicalType::HASH);
    chunk.Hash(keys, hashes);
    hashes.Flatten(chunk.size());
    const auto* first = duckdb::FlatVector::GetData<duckdb::hash_t>(hashes);
    return {first, first + chunk.size()};
  }

  /// Aggregates the last of those that wait, or divides it if it is too large.
  void TakePartition(ClientContext& context, ThreadOutput& own) const {
    const Partition partition = std::move(own.waiting.back());
    own.waiting.pop_back();
    if (!partition.rows) return;
    const auto scan = [&](const auto& take) {
      for (DataChunk& chunk : partition.rows->Chunks()) {
        if (context.interrupted) throw duckdb::InterruptException();
        take(chunk);
      }
    };
    const size_t level = partition.level + 1;
    if (level >= HashPartitions::kLevels || partition.rows->SizeInBytes() <= PartitionBytesMax()) {
      own.table = std::make_unique<GroupTable>(context, whole_);
      return scan([&](DataChunk& chunk) { own.table->Add(chunk); });
    }
    const auto parts = NewPartitions(context, level);
    scan([&](DataChunk& chunk) {
      std::vector<duckdb::sel_t> all(chunk.size());
      std::iota(all.begin(), all.end(), 0);
      parts->Append(chunk, HashesOf(chunk), all);
    });
    for (Rows& rows : parts->Take()) {
      // Rows that all stay together are most likely of one key.
      const bool is_whole = rows && rows->Count() == partition.rows->Count();
      own.waiting.push_back({std::move(rows), is_whole ? HashPartitions::kLevels : level});
    }
  }

  const PhysicalHashAggregate& whole_;
  bool has_resident_keys_;
};

/// A generous guess: DuckDB's own assumes that filters drop most rows, and generators add none.
double RowsAtMost(const PhysicalOperator& op) {
  constexpr double kElementsPerArray = 32;
  auto rows = static_cast<double>(op.estimated_cardinality);
  for (const PhysicalOperator& child : op.GetChildren()) rows = std::max(rows, RowsAtMost(child));
  return op.type == Kind::UNNEST ? rows * kElementsPerArray : rows;
}

/// What a row may add to the groups. Nothing tells the length of a string in advance.
double RowBytesAtMost(const duckdb::BoundAggregateExpression* call) {
  if (Collects(call)) return HoldsValue(call) ? 32 << 10 : 1 << 10;
  return HoldsValue(call) ? 256 : 0;
}

bool MayOutgrowMemory(const PhysicalHashAggregate& aggregate) {
  const duckdb::GroupedAggregateData& data = aggregate.grouped_aggregate_data;
  double row_bytes = 0;
  for (const duckdb::BoundAggregateExpression* call : data.bindings)
    row_bytes = std::max(row_bytes, RowBytesAtMost(call));
  return aggregate.grouping_sets.size() == 1 && !data.groups.empty() &&
         aggregate.grouping_sets[0].size() == data.groups.size() &&
         data.grouping_functions.empty() &&
         RowsAtMost(aggregate) * row_bytes > static_cast<double>(KernelMemoryBudget());
}

PhysicalOperator& Rewritten(duckdb::PhysicalPlan& plan, PhysicalOperator& op) {
  // Its operators run again for each round, and a partition can be read only once.
  if (op.type == Kind::RECURSIVE_CTE) return op;
  for (auto& child : op.children) child = Rewritten(plan, child);
  if (op.type == Kind::LEFT_DELIM_JOIN || op.type == Kind::RIGHT_DELIM_JOIN)
    Rewritten(plan, static_cast<duckdb::PhysicalDelimJoin&>(op).join);
  if (op.type != Kind::HASH_GROUP_BY) return op;
  auto& aggregate = op.Cast<PhysicalHashAggregate>();
  return MayOutgrowMemory(aggregate) ? plan.Make<PartitionedAggregate>(aggregate) : op;
}

}  // namespace

void PartitionGrowingAggregates(duckdb::PhysicalPlan& plan) {
  plan.SetRoot(Rewritten(plan, plan.Root()));
}

}  // namespace headrace::kernel::duck
