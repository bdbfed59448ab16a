#pragma once

#include <map>
#include <optional>

#include "incremental/changes/key_filter.h"
#include "kernel/table.h"

namespace headrace::incremental {

/// A table, less most of the rows that lack one of some keys. It skips what statistics rule out.
class NarrowedTable final : public kernel::Table {
 public:
  NarrowedTable(kernel::TablePtr rows, Schema schema, bool leads)
      : rows_(std::move(rows)),
        schema_(std::move(schema)),
        leads_(leads),
        estimate_(rows_->EstimateRows()) {}

  std::vector<kernel::Split> Splits(const kernel::ScanRequest& request) const override;
  int64_t EstimateRows() const override { return estimate_; }

  /// From now on, only rows whose `column` is among the sealed `keys` are wanted.
  void Require(size_t column, std::shared_ptr<const KeyFilter> keys);
  bool Requires(size_t column) const { return keys_.contains(column); }
  /// Whether its keys are worth looking for in other tables: it was made so, or has been narrowed.
  bool leads() const { return leads_ || !keys_.empty(); }

  /// The work of a scan, in the measure of kernel::Split.
  int64_t Bytes() const;
  /// Adds the values of `column` to `keys`. Gives up, with false, once those are more than `most`.
  bool AddValues(size_t column, size_t most, KeyFilter& keys) const;

 private:
  class Reader;

  kernel::TablePtr rows_;
  Schema schema_;
  bool leads_;
  int64_t estimate_;
  std::map<size_t, std::shared_ptr<const KeyFilter>> keys_;
  mutable std::optional<int64_t> bytes_;
};

}  // namespace headrace::incremental
