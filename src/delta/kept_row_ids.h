#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "delta/scan.h"
#include "kernel/query.h"

namespace headrace::delta {

/// Carries the ids of updated rows around the steps that make their new values.
class KeptRowIds {
 public:
  /// Those of the rows on their way from one Noting sink to one Adding sink.
  using Queue = std::shared_ptr<std::deque<std::optional<int64_t>>>;

  /// `tracked` is from WithTrackedColumns, and has them.
  KeptRowIds(const kernel::Engine& engine, SnapshotPtr tracked)
      : engine_(engine), table_(std::move(tracked)) {}

  /// For batches that end in PositionColumns.
  std::unique_ptr<kernel::BatchSink> Noting(Queue ids, std::unique_ptr<kernel::BatchSink> next);
  /// Adds the two tracked columns to each batch. With a null `ids`, rows get new ones.
  std::unique_ptr<kernel::BatchSink> Adding(Queue ids,
                                            std::unique_ptr<kernel::BatchSink> next) const;

  /// Adds the tracked columns for `sinks`. A row gets the id of one of `old_rows` that has the same
  /// values in the columns `keys`, if one is left.
  kernel::SinkFactory ByKey(std::vector<FileRows> old_rows, const std::vector<size_t>& keys,
                            const kernel::SinkFactory& sinks, const std::stop_token& stop);

 private:
  /// For each row of a file, its stored id or -1; empty if the file stores none.
  const std::vector<int64_t>& StoredIds(size_t file);

  const kernel::Engine& engine_;
  SnapshotPtr table_;
  std::mutex mutex_;
  std::map<size_t, std::vector<int64_t>> stored_;
};

}  // namespace headrace::delta
