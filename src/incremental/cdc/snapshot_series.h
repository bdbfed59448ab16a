#pragma once

#include <memory>

#include "incremental/cdc/snapshot_supplier.h"
#include "incremental/changes/helper_tables.h"
#include "warehouse/environment.h"

namespace headrace::incremental {

/// What a series takes from the definition of its flow, which outlives it.
struct SnapshotFlow {
  const warehouse::Scope& scope;
  const std::function<sql::QueryPtr(plan::Environment&)>& query;
  /// Null unless it is an AUTO CDC flow.
  const sql::ChangeCapture* clauses;
  const SnapshotSupplier& snapshots;
};

/// The numbered snapshots of an AUTO CDC flow: those of a function, or of a query WITH VERSION.
/// One thread uses it at a time.
class SnapshotSeries {
 public:
  /// Null for any other flow. `target` is null if there is no table yet. Resolving calls a
  /// function once, as only a snapshot tells the columns.
  static std::shared_ptr<SnapshotSeries> Resolve(const SnapshotFlow& flow,
                                                 warehouse::WarehouseEnvironment& environment,
                                                 const delta::SnapshotPtr& target,
                                                 int64_t generation);
  virtual ~SnapshotSeries() = default;

  /// Has the columns of every snapshot.
  const plan::ResolvedQuery& query() const { return query_; }
  /// The version of the snapshot that Next gave last. It is valid while the series is.
  kernel::ExprPtr Version() const;

  /// The rows of the snapshot after the one that `helpers` name, under the ids of query(); null if
  /// there is none yet. Makes `helpers` name the new one.
  kernel::RelPtr Next(HelperTables& helpers, const std::stop_token& stop);

 protected:
  explicit SnapshotSeries(const SnapshotFlow& flow);

  /// As Next, after `last`, which is NULL at first. Sets `version_`.
  virtual kernel::RelPtr After(const sql::Literal& last, const std::stop_token& stop) = 0;

  SnapshotFlow flow_;
  plan::ResolvedQuery query_;
  sql::Literal version_;
};

}  // namespace headrace::incremental
