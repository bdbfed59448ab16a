#pragma once

#include <map>
#include <string>

#include "delta/transaction.h"
#include "incremental/changes/row_marks.h"
#include "kernel/batch.h"
#include "types/value.h"

namespace headrace::incremental {

/// What a materialized view or a CDC target keeps beside its rows, to work out later changes. Each
/// helper is laid out as a Delta table with deletion vectors, but has no log: one numbered file
/// lists the files of them all, and the target's own log holds the number that counts.
class HelperTables {
 public:
  /// Those of one version of `target`; or none, to take their place.
  HelperTables(const kernel::Engine& engine, const delta::Snapshot& target, int64_t generation,
               bool load = true);

  /// Null if there is none of that name.
  delta::SnapshotPtr Find(const std::string& name) const;
  /// The helper, empty if it is new, from now on with the columns of `schema`, matched by name.
  delta::SnapshotPtr Open(const std::string& name, const Schema& schema,
                          const std::string& description = "", const Options& properties = {});
  /// An empty table for files that are not kept.
  delta::SnapshotPtr Scratch(const Schema& schema) const;

  delta::SnapshotPtr Apply(const std::string& name, const delta::Actions& actions);
  /// Removes rows of a helper, and adds some that have all its columns.
  void Change(const std::string& name, const RowsByFile& removed, std::vector<kernel::Batch> added,
              const std::stop_token& stop);

  /// Whether a file still holds rows that were removed; and the rewrite of each such file.
  bool HasDeletedRows() const;
  void Purge(const std::stop_token& stop);

  /// For a helper of one value; NULL if there is none of that name.
  Value ValueOf(const std::string& name) const;
  void SetValue(const std::string& name, const Field& field, const Value& value);

  /// Writes the list, and makes `transaction` the commit that puts it in force.
  void Save(delta::Transaction& transaction, const std::stop_token& stop, bool compacts = true);

  /// Saves them in a commit that changes no row of `target`, and tidies.
  void CommitAlone(delta::Log& log, const delta::SnapshotPtr& target, const std::stop_token& stop);
  /// Of the `txn` in each commit that puts a list in force.
  const std::string& app_id() const { return app_id_; }

  /// Removes all files but those of these tables.
  void CollectGarbage() const;

 private:
  std::string ListPath(int64_t number) const;

  const kernel::Engine& engine_;
  std::string folder_;
  std::string app_id_;
  int64_t number_;
  std::map<std::string, delta::SnapshotPtr> tables_;
};

/// Removes all under `folder` but the files of `needed`. Returns whether that leaves it empty.
bool RemoveOthers(storage::FileSystem& files, const std::string& folder,
                  const std::set<std::string>& needed);

/// Whether a helper table can hold values of `type`.
bool IsStorable(const DataType& type);

}  // namespace headrace::incremental
