#include "kernel/duck/partitioned_aggregate.h"

#include <algorithm>
#include <atomic>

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

class PartitionedAggregate final : public PhysicalOperator {
 public:
  PartitionedAggregate(duckdb::PhysicalPlan& plan, PhysicalHashAggregate& whole)
      : PhysicalOperator(plan, Kind::EXTENSION, whole.types, whole.estimated_cardinality),
        whole_(whole) {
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
    return duckdb::make_uniq<ThreadInput>(NewPartitions(context.client, /*level=*/0));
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
    input.local_state.Cast<ThreadInput>().partitions->Append(chunk);
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }

  duckdb::SinkCombineResultType Combine(ExecutionContext&,
                                        duckdb::OperatorSinkCombineInput& input) const override {
    auto& all = input.global_state.Cast<Input>();
    const std::lock_guard lock(all.mutex);
    for (size_t i = 0; Rows& rows : input.local_state.Cast<ThreadInput>().partitions->Take()) {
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
        if (next >= HashPartitions::kCount) return duckdb::SourceResultType::FINISHED;
        own.waiting.push_back({std::move(sink_state->Cast<Input>().partitions[next]), 0});
      }
      TakePartition(context.client, own);
    }
    return duckdb::SourceResultType::HAVE_MORE_OUTPUT;
  }

 private:
  struct Input final : duckdb::GlobalSinkState {
    std::mutex mutex;
    std::array<Rows, HashPartitions::kCount> partitions;
  };
  struct ThreadInput final : duckdb::LocalSinkState {
    explicit ThreadInput(std::unique_ptr<HashPartitions> empty) : partitions(std::move(empty)) {}
    std::unique_ptr<HashPartitions> partitions;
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
    std::optional<GroupTable> table;
  };

  std::unique_ptr<HashPartitions> NewPartitions(ClientContext& context, size_t level) const {
    return std::make_unique<HashPartitions>(context, children[0].get().GetTypes(),
                                            GroupTable::KeyColumns(whole_), level);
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
    if (level >= HashPartitions::kLevels || partition.rows->SizeInBytes() <= PartitionBytesMax())
      return scan(std::bind_front(&GroupTable::Add, &own.table.emplace(context, whole_)));
    const auto parts = NewPartitions(context, level);
    scan(std::bind_front(&HashPartitions::Append, parts.get()));
    for (Rows& rows : parts->Take()) {
      // Rows that all stay together are most likely of one key.
      const bool is_whole = rows && rows->Count() == partition.rows->Count();
      own.waiting.push_back({std::move(rows), is_whole ? HashPartitions::kLevels : level});
    }
  }

  const PhysicalHashAggregate& whole_;
};

/// A generous guess: DuckDB's own assumes that filters drop most rows, and generators add none.
double RowsAtMost(const PhysicalOperator& op) {
  constexpr double kElementsPerArray = 32;
  auto rows = static_cast<double>(op.estimated_cardinality);
  for (const PhysicalOperator& child : op.GetChildren()) rows = std::max(rows, RowsAtMost(child));
  return op.type == Kind::UNNEST ? rows * kElementsPerArray : rows;
}

bool MayOutgrowMemory(const PhysicalHashAggregate& aggregate) {
  constexpr double kRowBytes = 1024;
  const duckdb::GroupedAggregateData& data = aggregate.grouped_aggregate_data;
  const auto grows = [](const auto* call) { return call->function.name == "list"; };
  return aggregate.grouping_sets.size() == 1 && !data.groups.empty() &&
         aggregate.grouping_sets[0].size() == data.groups.size() &&
         data.grouping_functions.empty() && std::ranges::any_of(data.bindings, grows) &&
         RowsAtMost(aggregate) * kRowBytes > static_cast<double>(KernelMemoryBudget());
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
