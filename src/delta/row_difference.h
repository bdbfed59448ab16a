#pragma once

#include "base/error.h"
#include "delta/log.h"
#include "delta/scan.h"

namespace headrace::delta {

/// The rows that commits put into a table and took out of it. A row that only moved to another file
/// as part of a change is on both sides.
struct RowDifference {
  /// Adds what one commit did to `table`. Files that were only rearranged are left out.
  void Add(storage::FileSystem& files, const Snapshot& table, const Actions& commit);

  /// Of the commits after `version`, up to that of `table`. Throws kVersionMissing if the files of
  /// that span cannot be read with the columns and partitions of `table`.
  static RowDifference Since(int64_t version, Log& log, const Snapshot& table);
  /// The same, after the last commit that has a `txn` of that id.
  static RowDifference SinceCommitOf(const std::string& app_id, Log& log, const Snapshot& table);

  bool empty() const { return added.empty() && removed.empty(); }

  std::vector<FileRows> added;
  std::vector<FileRows> removed;
};

bool ChangesRows(const Actions& commit);

/// Whether others have added or removed rows since the last commit that has a `txn` of that id, as
/// far back as the log goes.
bool IsChangedSince(const std::string& app_id, const Log& log, const Snapshot& table);

/// What has become of `earlier` in `table` that makes its files unfit to read as those of `table`;
/// empty for nothing.
std::string LayoutBreak(const Metadata& earlier, const Metadata& table);

/// Whether `error` says that commits or files of a table's past are gone or unfit.
bool IsPastGone(const Error& error);

}  // namespace headrace::delta
