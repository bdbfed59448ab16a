#pragma once

#include "duckdb.hpp"
#include "duckdb/execution/aggregate_hashtable.hpp"
#include "duckdb/execution/operator/aggregate/physical_hash_aggregate.hpp"

namespace headrace::kernel::duck {

/// Does the work of a hash aggregate with one grouping set, on one thread and in memory.
class GroupTable {
 public:
  /// Where the keys are in the aggregate's input.
  static duckdb::vector<duckdb::idx_t> KeyColumns(const duckdb::PhysicalHashAggregate& aggregate);

  GroupTable(duckdb::ClientContext& context, const duckdb::PhysicalHashAggregate& aggregate);

  void Add(duckdb::DataChunk& input);
  /// Takes over the groups of `other`. Not for aggregates with DISTINCT.
  void Merge(GroupTable& other) { table_->Combine(*other.table_); }
  /// After the last Add. Returns false once it has given all groups. `out` refers to the table.
  bool Next(duckdb::DataChunk& out);

 private:
  /// Picks the rows that count for an aggregate with FILTER or DISTINCT.
  struct Mask {
    void Apply(duckdb::DataChunk& input, duckdb::Vector& counts) const;

    std::optional<duckdb::idx_t> filter_column;
    /// With DISTINCT: the keys and the arguments, and their values so far.
    duckdb::vector<duckdb::idx_t> distinct_columns;
    std::unique_ptr<duckdb::GroupedAggregateHashTable> seen;
    /// Its place in the payload.
    std::unique_ptr<duckdb::Expression> reference;
  };

  duckdb::vector<duckdb::idx_t> keys_;
  duckdb::vector<duckdb::idx_t> arguments_;
  std::vector<Mask> masks_;
  /// The arguments, then the masks.
  duckdb::vector<duckdb::LogicalType> payload_types_;
  std::unique_ptr<duckdb::GroupedAggregateHashTable> table_;
  std::optional<duckdb::AggregateHTScanState> scan_;
  duckdb::DataChunk groups_;
  duckdb::DataChunk results_;
};

}  // namespace headrace::kernel::duck
