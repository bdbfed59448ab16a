#pragma once

#include <array>
#include <map>
#include <mutex>
#include <stop_token>

#include "delta/new_files.h"
#include "delta/scan.h"
#include "delta/transaction.h"

namespace headrace::delta {

class KeptRowIds;

/// Rows taken out of one version of a table and rows put into it, for one commit. Removed rows go
/// into deletion vectors if the table has those turned on; else their files are rewritten.
class RowChanges {
 public:
  /// What the change feed calls the rows: deleted or inserted, or the two sides of an update.
  enum class Kind { kPlain, kUpdate };

  RowChanges(const kernel::Engine& engine, SnapshotPtr table);

  /// Removes the rows that the last two columns of `batch` name: the PositionColumns of a scan of
  /// all the table's files. Threads may call it at once.
  void Remove(const kernel::Batch& batch, Kind kind = Kind::kPlain);
  void Remove(size_t file, const RowNumbers& rows);
  /// For batches with the table's columns.
  kernel::SinkFactory Additions(Kind kind = Kind::kPlain);

  /// For rows that keep their row ids, in batches that end in the PositionColumns of the rows that
  /// they update. `through` leads from those to batches with the table's columns, and keeps all
  /// rows in order.
  kernel::SinkFactory Updates(
      const std::function<kernel::SinkFactory(kernel::SinkFactory)>& through);

  bool tracks_rows() const { return row_ids_ != nullptr; }
  /// For updated rows, in batches with the table's columns. Each takes the row id of a row with the
  /// same values in the columns `keys` that has been removed, by now, as an update.
  kernel::SinkFactory UpdatesByKey(const std::vector<size_t>& keys, const std::stop_token& stop);

  /// A row that is named twice counts twice.
  int64_t removed_rows(Kind kind) const;
  int64_t added_rows(Kind kind) const { return added_[static_cast<size_t>(kind)].rows(); }

  /// Lets Finish turn deletion vectors on, for a table that does not say whether to use them, if
  /// rewriting would cost much more. Until then the table needs no newer reader.
  void AllowDeletionVectors() { may_enable_vectors_ = true; }

  /// Writes what is left to write. Call it once, after every sink has finished.
  Transaction Finish(std::string operation, const std::stop_token& stop);

 private:
  using Removals = std::map<size_t, RowNumbers>;  // By the position of the file.

  Files Copy(std::vector<FileRows> parts, const char* change_type, const std::stop_token& stop);
  bool UsesVectors(const Removals& removals, Actions& actions) const;
  void MarkDeleted(const Removals& removals, Actions& actions);
  void Rewrite(const Removals& removals, Actions& actions, const std::stop_token& stop);

  const kernel::Engine& engine_;
  SnapshotPtr table_;
  SnapshotPtr tracked_;  // The same, with the columns of row tracking if it has that.
  std::shared_ptr<KeptRowIds> row_ids_;
  std::array<NewFiles, 2> added_;
  bool may_enable_vectors_ = false;
  std::mutex mutex_;
  std::array<Removals, 2> removed_;
};

}  // namespace headrace::delta
