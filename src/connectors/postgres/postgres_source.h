#pragma once

#include "connectors/postgres/slot.h"
#include "kernel/table.h"
#include "storage/file_system.h"

namespace headrace::connectors::postgres {

// The columns that follow a table's own.
/// A TIMESTAMP: that of the commit, moved on by microseconds so that each event has its own.
inline constexpr const char* kSequenceColumn = "__headrace_sequence";
inline constexpr const char* kDeletesColumn = "__headrace_deletes";
inline constexpr const char* kTruncatesColumn = "__headrace_truncates";
/// The columns that the event sets; NULL for all.
inline constexpr const char* kListedColumn = "__headrace_listed";

struct SourceSpec {
  std::string Name() const { return slot->database() + "." + table.ToString(); }
  bool Selects(const std::string& column) const { return listed.contains(column) != excludes; }
  /// Those of `all` that are ingested.
  std::vector<Column> Selected(std::vector<Column> all) const;

  std::shared_ptr<Slot> slot;
  /// Its name to the slot.
  std::string reader;
  TableName table;
  std::vector<std::string> keys;
  /// Whether `keys` are the user's choice, and not the table's own.
  bool has_own_keys = false;
  /// The columns to take, or with `excludes` to leave out.
  std::set<std::string> listed;
  bool excludes = true;
  bool keeps_history = false;
  /// With history: the first that is not NULL of the target's `columns`, in the current version of
  /// the row whose `keys` have these texts; else NULL.
  std::function<Value(const Schema& keys, const std::vector<std::string>& texts,
                      const std::vector<std::string>& columns)>
      find_stored;
  /// Where it keeps the columns that it has reached.
  std::string schema_folder;
};

/// Throws unless the log names the keys of the rows that `table` loses.
void CheckIdentity(const SourceSpec& spec, const Table& table);

/// Throws if an ingested column of `table` is one that no publication can have.
void CheckPublishable(const SourceSpec& spec, const Table& table);

/// A stream of change events: one for each row of a snapshot, and then those of the log.
kernel::SourcePtr OpenTable(storage::FileSystem& files, SourceSpec spec);

}  // namespace headrace::connectors::postgres
