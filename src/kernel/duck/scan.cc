#include "kernel/duck/scan.h"

#include <atomic>

#include "base/warning_scope.h"
#include "duckdb/storage/statistics/node_statistics.hpp"
#include "kernel/duck/errors.h"
#include "kernel/duck/join_filters.h"
#include "kernel/duck/predicates.h"
#include "kernel/duck/types.h"
#include "kernel/duck/wide_rows.h"
#include "kernel/table.h"

namespace headrace::kernel::duck {
namespace {

using duckdb::ClientContext;
using duckdb::unique_ptr;

struct BoundScan final : duckdb::TableFunctionData {
  unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<BoundScan>(*this); }

  const Schema* schema = nullptr;
  const Table* table = nullptr;
  std::vector<Predicate> predicates;
  /// That of the thread that makes the query.
  const WarningScope::Listener* listener = WarningScope::Current();
};

struct SharedScan final : duckdb::GlobalTableFunctionState {
  duckdb::idx_t MaxThreads() const override {
    return std::clamp<size_t>(splits.size(), 1, threads_max);
  }

  size_t threads_max = 1;
  std::vector<Split> splits;
  std::atomic<size_t> next = 0;
  /// For each output column, its place in the batches; none for the column of `count(*)`.
  std::vector<std::optional<size_t>> outputs;
};

struct ThreadScan final : duckdb::LocalTableFunctionState {
  explicit ThreadScan(JoinFilters of_joins) : filters(std::move(of_joins)) {}

  JoinFilters filters;
  std::unique_ptr<BatchReader> reader;
  size_t split = 0;
};

unique_ptr<duckdb::FunctionData> Bind(ClientContext&, duckdb::TableFunctionBindInput& input,
                                      duckdb::vector<duckdb::LogicalType>& types,
                                      duckdb::vector<std::string>& names) {
  auto scan = duckdb::make_uniq<BoundScan>();
  scan->schema = reinterpret_cast<const Schema*>(input.inputs[0].GetPointer());
  scan->table = reinterpret_cast<const Table*>(input.inputs[1].GetPointer());
  types = LayoutsOf(FieldTypes(*scan->schema));
  if (types.empty()) types.push_back(duckdb::LogicalType::BOOLEAN);
  while (names.size() < types.size()) names.push_back(FieldName(names.size()));
  return scan;
}

unique_ptr<duckdb::GlobalTableFunctionState> Start(ClientContext&,
                                                   duckdb::TableFunctionInitInput& input) {
  const auto& bound = input.bind_data->Cast<BoundScan>();
  const WarningScope scope(bound.listener);
  auto scan = duckdb::make_uniq<SharedScan>();
  ScanRequest request{{}, bound.predicates};
  for (const duckdb::column_t column : input.column_ids) {
    std::optional<size_t>& output = scan->outputs.emplace_back();
    if (column >= bound.schema->size()) continue;
    output = std::ranges::find(request.columns, column) - request.columns.begin();
    if (*output == request.columns.size()) request.columns.push_back(column);
  }
  std::vector<DataType> types;
  for (const size_t column : request.columns) types.push_back((*bound.schema)[column].type);
  scan->threads_max = ScanThreadsMax(LayoutsOf(types));
  if (input.filters) {
    for (const auto& [output, filter] : input.filters->filters)
      AddPredicates(input.column_ids[output], *bound.schema, *filter, request.predicates);
  }
  scan->splits = FromDuckCall([&] { return bound.table->Splits(request); });
  return scan;
}

Batch* NextBatch(ClientContext& context, SharedScan& shared, ThreadScan& own) {
  while (!context.interrupted) {
    if (!own.reader) {
      const size_t split = shared.next++;
      if (split >= shared.splits.size()) return nullptr;
      own.split = split;
      own.reader = shared.splits[split].open();
    }
    Batch* batch = own.reader->Next();
    if (!batch) own.reader.reset();
    if (batch && batch->rows() > 0) return batch;
  }
  throw duckdb::InterruptException();
}

void Read(ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  auto& shared = input.global_state->Cast<SharedScan>();
  auto& own = input.local_state->Cast<ThreadScan>();
  const WarningScope scope(input.bind_data->Cast<BoundScan>().listener);
  while (output.size() == 0) {
    const Batch* batch = FromDuckCall([&] { return NextBatch(context, shared, own); });
    if (!batch) return;
    for (size_t i = 0; i < shared.outputs.size(); ++i) {
      if (shared.outputs[i]) {
        output.data[i].Reference(batch->chunk().data[*shared.outputs[i]]);
      } else {
        output.data[i].Reference(duckdb::Value(output.data[i].GetType()));
      }
    }
    output.SetCardinality(batch->rows());
    own.filters.Apply(output);
  }
}

}  // namespace

duckdb::TableFunction ScanFunction() {
  duckdb::TableFunction function(kScanFunction,
                                 {duckdb::LogicalType::POINTER, duckdb::LogicalType::POINTER}, Read,
                                 Bind, Start);
  function.projection_pushdown = true;
  function.init_local = [](duckdb::ExecutionContext& context, duckdb::TableFunctionInitInput& input,
                           duckdb::GlobalTableFunctionState*) {
    return unique_ptr<duckdb::LocalTableFunctionState>(
        duckdb::make_uniq<ThreadScan>(JoinFilters(context.client, input.filters.get())));
  };
  function.cardinality = [](ClientContext&, const duckdb::FunctionData* data) {
    const Table& table = *data->Cast<BoundScan>().table;
    return duckdb::make_uniq<duckdb::NodeStatistics>(
        FromDuckCall([&] { return table.EstimateRows(); }));
  };
  function.get_partition_data = [](ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<ThreadScan>().split);
  };
  function.get_virtual_columns = [](ClientContext&, duckdb::optional_ptr<duckdb::FunctionData>) {
    return duckdb::virtual_column_map_t{
        {duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", duckdb::LogicalType::BOOLEAN)}};
  };
  function.pushdown_complex_filter = [](ClientContext&, duckdb::LogicalGet& get,
                                        duckdb::FunctionData* data,
                                        duckdb::vector<unique_ptr<duckdb::Expression>>& filters) {
    auto& scan = data->Cast<BoundScan>();
    for (const auto& filter : filters) AddPredicates(get, *scan.schema, *filter, scan.predicates);
  };
  return function;
}

}  // namespace headrace::kernel::duck
