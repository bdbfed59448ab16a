#pragma once

#include <atomic>
#include <optional>

#include "dataflow/operators/stateless.h"
#include "pipeline/update/events.h"
#include "pipeline/update/progress.h"

namespace headrace::pipeline {

/// Counts the rows that one run of a flow writes and drops, and shows them in the progress.
class RowTally {
 public:
  RowTally(Flow& flow, Progress& progress);
  /// Takes the rows that were not committed out of the progress.
  ~RowTally();
  RowTally(const RowTally&) = delete;

  /// Counts the rows that pass as written. Any number of threads may use it.
  dataflow::Step Counting();
  /// For a flow that does not write every row that it counts.
  void SetWritten(int64_t rows) { rows_ = rows; }
  void SetDeleted(int64_t rows) { deleted_rows_ = rows; }
  /// Forgets the counts since the last commit.
  void Discard();

  /// Ends the counts of the next commit, and returns them. Later rows count for the one after it.
  const FlowMetrics& Seal();
  const FlowMetrics& sealed() const { return sealed_; }
  /// Adds the sealed counts to the totals.
  void OnCommit();

  /// A word beside the flow in the progress, such as "unchanged".
  void Note(const std::string& note);

 private:
  void Show();

  Flow& flow_;
  Progress& progress_;
  std::atomic<int64_t> committed_rows_;
  std::atomic<int64_t> committed_dropped_;
  std::atomic<int64_t> rows_ = 0;
  std::optional<int64_t> deleted_rows_;
  FlowMetrics sealed_;
};

}  // namespace headrace::pipeline
