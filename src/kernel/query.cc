#include "kernel/query.h"

#include <atomic>

#include "base/cancel.h"
#include "base/query_clock.h"
#include "base/scheduler.h"
#include "base/stop_scope.h"
#include "duckdb/execution/operator/helper/physical_result_collector.hpp"
#include "duckdb/execution/physical_plan_generator.hpp"
#include "duckdb/main/client_config.hpp"
#include "duckdb/main/prepared_statement_data.hpp"
#include "duckdb/parser/statement/select_statement.hpp"
#include "kernel/duck/database.h"
#include "kernel/duck/errors.h"
#include "kernel/duck/lowering.h"
#include "kernel/duck/partitioned_aggregate.h"
#include "kernel/duck/wide_rows.h"

namespace headrace::kernel {
namespace {

using duckdb::unique_ptr;

/// The end of a DuckDB plan: each thread pushes its rows into a sink of its own.
class SinkCollector final : public duckdb::PhysicalResultCollector {
 public:
  SinkCollector(duckdb::PhysicalPlan& physical, duckdb::PreparedStatementData& data, const Rel& rel,
                const SinkFactory& make_sink, bool parallel)
      : PhysicalResultCollector(physical, data),
        rel_(rel),
        make_sink_(make_sink),
        parallel_(parallel) {}

  bool ParallelSink() const override { return parallel_; }
  bool SinkOrderDependent() const override { return !parallel_; }

  unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(duckdb::ExecutionContext&) const override {
    return duckdb::make_uniq<Part>(ColumnTypes(rel_.output));
  }

  duckdb::SinkResultType Sink(duckdb::ExecutionContext&, duckdb::DataChunk& chunk,
                              duckdb::OperatorSinkInput& input) const override {
    auto& part = input.local_state.Cast<Part>();
    part.batch.Reset();
    for (size_t i = 0; i < part.batch.columns(); ++i) {
      part.batch.chunk().data[i].Reference(chunk.data[i]);
    }
    part.batch.SetRows(chunk.size());
    const StopScope scope(stop_);
    duck::FromDuckCall([&] {
      if (!part.sink) part.sink = make_sink_(parts_++);
      part.sink->Push(part.batch);
    });
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }

  duckdb::SinkCombineResultType Combine(duckdb::ExecutionContext&,
                                        duckdb::OperatorSinkCombineInput& input) const override {
    const auto sink = std::move(input.local_state.Cast<Part>().sink);
    if (sink) duck::FromDuckCall([&] { sink->Finish(); });
    return duckdb::SinkCombineResultType::FINISHED;
  }

  unique_ptr<duckdb::QueryResult> GetResult(duckdb::GlobalSinkState&) const override {
    return duckdb::make_uniq<duckdb::MaterializedQueryResult>(
        statement_type, properties, names,
        duckdb::make_uniq<duckdb::ColumnDataCollection>(duckdb::Allocator::DefaultAllocator(),
                                                        types),
        duckdb::ClientProperties());
  }

 private:
  struct Part final : duckdb::LocalSinkState {
    explicit Part(std::vector<DataType> column_types) : batch(std::move(column_types)) {}
    Batch batch;
    std::unique_ptr<BatchSink> sink;
  };

  const Rel& rel_;
  const SinkFactory& make_sink_;
  bool parallel_;
  std::stop_token stop_ = StopScope::Current();
  mutable std::atomic<size_t> parts_ = 0;
};

class CallbackSink final : public BatchSink {
 public:
  explicit CallbackSink(std::function<void(Batch&)> take) : take_(std::move(take)) {}
  void Push(Batch& batch) override { take_(batch); }
  void Finish() override {}

 private:
  std::function<void(Batch&)> take_;
};

bool IsSorted(const Rel& rel) {
  if (rel.As<Project>() || rel.As<Filter>() || rel.As<Limit>()) return IsSorted(*rel.inputs[0]);
  return rel.As<Sort>();
}

void Run(const Rel& rel, const RunContext& context, const SinkFactory& make_sink, bool parallel) {
  const StopScope scope(context.stop);
  duck::Lowering lowering(context);
  duck::CallDuck([&] {
    std::optional<duck::BatchAllowance> allowance;
    duckdb::Connection connection(duck::Database());
    duckdb::ClientConfig::GetConfig(*connection.context).get_result_collector =
        [&](duckdb::ClientContext&,
            duckdb::PreparedStatementData& data) -> duckdb::PhysicalOperator& {
      duck::PartitionGrowingAggregates(*data.physical_plan);
      allowance.emplace(data.physical_plan->Root());
      return data.physical_plan->Make<SinkCollector>(data, rel, make_sink, parallel);
    };
    // Starting a query clears an interrupt, so ours is armed only after that.
    const auto pending = connection.PendingQuery(lowering.Statement(rel));
    if (pending->HasError()) throw duck::FromDuckError(pending->GetErrorObject());
    const std::stop_callback interrupt(context.stop, [&] { connection.Interrupt(); });
    const auto result = pending->Execute();
    if (result->HasError()) throw duck::FromDuckError(result->GetErrorObject());
  });
  ThrowIfCanceled(context.stop);  // It may have ended before the interrupt was armed.
}

}  // namespace

RunContext RunContext::For(const Rel& rel, std::stop_token stop) {
  RunContext context{QueryMicros(), std::move(stop)};
  ForEachRel(rel, [&](const Rel& part) {
    const Scan* scan = part.As<Scan>();
    if (scan && !scan->source->is_stream() && !context.tables.contains(scan->source.get())) {
      context.tables[scan->source.get()] = scan->source->Snapshot();
    }
  });
  return context;
}

void RunParallel(const Engine&, const RelPtr& rel, const RunContext& context,
                 const SinkFactory& make_sink) {
  Run(*rel, context, make_sink, !IsSorted(*rel));
}

void CopyRows(const Engine&, const Table& table, std::vector<size_t> columns,
              const SinkFactory& make_sink, const std::stop_token& stop) {
  const std::vector<Split> splits = table.Splits({std::move(columns)});
  ParallelFor(splits.size(), [&](size_t part) {
    const auto sink = make_sink(part);
    Drain(splits[part], *sink, stop);
    sink->Finish();
  });
}

void Drain(const Split& split, BatchSink& sink, const std::stop_token& stop) {
  const StopScope scope(stop);
  const auto reader = split.open();
  while (Batch* batch = reader->Next()) {
    ThrowIfCanceled(stop);
    if (batch->rows() > 0) sink.Push(*batch);
  }
}

SinkFactory CallbackSinks(std::function<void(Batch&)> take) {
  return [take = std::move(take)](size_t) { return std::make_unique<CallbackSink>(take); };
}

void RunOrdered(const Engine&, const RelPtr& rel, const RunContext& context,
                const std::function<void(Batch&)>& take) {
  Run(*rel, context, CallbackSinks(take), false);
}

std::vector<Value::Items> Collect(const Engine& engine, const RelPtr& rel) {
  std::vector<Value::Items> rows;
  RunOrdered(engine, rel, RunContext::For(*rel), [&](Batch& batch) { AppendRows(batch, rows); });
  return rows;
}

}  // namespace headrace::kernel
