#include "kernel/duck/group_table.h"

#include "duckdb/common/types/row/partitioned_tuple_data.hpp"
#include "duckdb/planner/expression/bound_aggregate_expression.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/storage/buffer_manager.hpp"

namespace headrace::kernel::duck {
namespace {

using duckdb::DataChunk;
using duckdb::GroupedAggregateHashTable;
using duckdb::idx_t;
using duckdb::LogicalType;
using Columns = duckdb::vector<idx_t>;

void AppendColumns(const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& references,
                   Columns& columns) {
  for (const auto& reference : references)
    columns.push_back(reference->Cast<duckdb::BoundReferenceExpression>().index);
}

duckdb::vector<LogicalType> TypesAt(const duckdb::vector<LogicalType>& types,
                                    const Columns& columns) {
  duckdb::vector<LogicalType> chosen;
  for (const idx_t column : columns) chosen.push_back(types[column]);
  return chosen;
}

void Share(DataChunk& from, const Columns& columns, DataChunk& to) {
  for (const idx_t column : columns) to.data.emplace_back(from.data[column]);
  to.SetCardinality(from);
}

}  // namespace

Columns GroupTable::KeyColumns(const duckdb::PhysicalHashAggregate& aggregate) {
  Columns keys;
  AppendColumns(aggregate.grouped_aggregate_data.groups, keys);
  return keys;
}

GroupTable::GroupTable(duckdb::ClientContext& context,
                       const duckdb::PhysicalHashAggregate& aggregate)
    : keys_(KeyColumns(aggregate)) {
  const duckdb::GroupedAggregateData& data = aggregate.grouped_aggregate_data;
  const duckdb::vector<LogicalType>& input = aggregate.children[0].get().GetTypes();
  duckdb::Allocator& allocator = duckdb::BufferAllocator::Get(context);
  for (const auto* call : data.bindings) AppendColumns(call->children, arguments_);
  payload_types_ = TypesAt(input, arguments_);
  duckdb::vector<duckdb::AggregateObject> calls;
  for (duckdb::BoundAggregateExpression* call : data.bindings) {
    duckdb::AggregateObject& masked = calls.emplace_back(call);
    if (!call->filter && !call->IsDistinct()) continue;
    Mask& mask = masks_.emplace_back();
    if (call->filter) mask.filter_column = aggregate.filter_indexes.at(call->filter.get());
    if (call->IsDistinct()) {
      mask.distinct_columns = keys_;
      AppendColumns(call->children, mask.distinct_columns);
      mask.seen = std::make_unique<GroupedAggregateHashTable>(
          context, allocator, TypesAt(input, mask.distinct_columns));
    }
    mask.reference = std::make_unique<duckdb::BoundReferenceExpression>(LogicalType::BOOLEAN,
                                                                        payload_types_.size());
    payload_types_.push_back(LogicalType::BOOLEAN);
    masked.aggr_type = duckdb::AggregateType::NON_DISTINCT;
    masked.filter = mask.reference.get();
  }
  table_ = std::make_unique<GroupedAggregateHashTable>(context, allocator, data.group_types,
                                                       payload_types_, std::move(calls));
  groups_.Initialize(allocator, data.group_types);
  results_.Initialize(allocator, data.aggregate_return_types);
}

void GroupTable::Mask::Apply(DataChunk& input, duckdb::Vector& counts) const {
  if (!seen) return counts.Reference(input.data[*filter_column]);
  duckdb::SelectionVector passing(input.size()), firsts(input.size());
  duckdb::UnifiedVectorFormat filter;
  if (filter_column) input.data[*filter_column].ToUnifiedFormat(input.size(), filter);
  bool* flags = duckdb::FlatVector::GetData<bool>(counts);
  idx_t count = 0;
  for (idx_t row = 0; row < input.size(); ++row) {
    flags[row] = false;
    const idx_t at = filter_column ? filter.sel->get_index(row) : row;
    if (!filter_column ||
        (filter.validity.RowIsValid(at) && duckdb::UnifiedVectorFormat::GetData<bool>(filter)[at]))
      passing.set_index(count++, row);
  }
  if (count == 0) return;
  DataChunk values;
  Share(input, distinct_columns, values);
  values.Slice(passing, count);
  duckdb::Vector places(LogicalType::POINTER);
  const idx_t added = seen->FindOrCreateGroups(values, places, firsts);
  for (idx_t i = 0; i < added; ++i) flags[passing.get_index(firsts.get_index(i))] = true;
}

void GroupTable::Add(DataChunk& input) {
  DataChunk keys, payload;
  Share(input, keys_, keys);
  Share(input, arguments_, payload);
  for (const Mask& mask : masks_)
    mask.Apply(input, payload.data.emplace_back(LogicalType::BOOLEAN));
  table_->AddChunk(keys, payload, duckdb::AggregateType::NON_DISTINCT);
}

bool GroupTable::Next(DataChunk& out) {
  if (!scan_) table_->InitializeScan(scan_.emplace());
  do {
    if (!table_->Scan(*scan_, groups_, results_)) return false;
  } while (groups_.size() == 0);
  size_t column = 0;
  for (DataChunk* part : {&groups_, &results_}) {
    for (duckdb::Vector& values : part->data) out.data[column++].Reference(values);
  }
  out.SetCardinality(groups_);
  return true;
}

}  // namespace headrace::kernel::duck
