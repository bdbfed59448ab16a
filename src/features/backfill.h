#pragma once

#include "features/stream.h"

namespace headrace::features {

/// The copying of a Stream's history into its table, once that history overlaps the live rows.
class Backfill {
 public:
  Backfill(warehouse::Warehouse& warehouse, const Stream& stream);

  /// Throws unless the source suits a Stream whose records have these columns.
  void Check(const Schema& columns) const;
  bool IsDue(int64_t now_micros);
  /// Running it again adds nothing. Ingestion must not run meanwhile.
  void Merge(const std::stop_token& stop) const;

 private:
  /// The source's rows, with the columns of `table`.
  plan::ResolvedQuery RowsFor(const Schema& table) const;

  warehouse::Warehouse& warehouse_;
  const Stream& stream_;
  Fields field_;
  catalog::TableName source_;
  Value first_live_;
  int64_t checked_version_ = -1;
};

}  // namespace headrace::features
