#pragma once

#include "connectors/postgres/postgres_source.h"
#include "connectors/postgres/shape.h"

// From PostgreSQL's text to the batches of a source.
namespace headrace::connectors::postgres {

/// The table's columns, and then those of an event.
Schema EventSchema(const std::vector<Column>& columns);

/// An event for each row that `client` sees; with `truncates`, after one that removes all earlier
/// rows. It is read once.
kernel::TablePtr SnapshotRows(Client client, const Table& table, std::vector<Column> columns,
                              int64_t sequence, bool truncates);

/// Gathers the events of changes whose columns are those of `shape`.
class ChangeRows {
 public:
  /// `table` is as it is now.
  ChangeRows(const SourceSpec& spec, const Shape& shape, const Table& table);

  bool empty() const { return batches_.empty(); }
  /// `sequence` is that of the last event, before and after. Adds nothing, and returns false, if
  /// the change needs the target to have the events so far.
  bool Add(const Change& change, int64_t& sequence);
  kernel::TablePtr Take() { return kernel::MemoryTable(std::move(batches_)); }

 private:
  void Select(const Change& change, Cells& cells) const;
  std::vector<std::string> KeyOf(const Cells& row) const;
  /// Takes from the target, which has them as they were then, the unchanged values that it holds
  /// under another key or name. False if it does not have the row's last event yet.
  bool Recall(bool has_new_key);
  /// Reads from the table the unchanged values that the target does not hold under the row's key.
  std::optional<Result> Fetch(Cells& row, bool has_new_key) const;
  /// `SELECT columns` of the table's row with the key of `row`.
  Result Query(const std::vector<std::string>& columns, const Cells& row) const;
  /// Whether the table's row still has the value that `row` has at `column`.
  bool StillHolds(const Cells& row, size_t column) const;
  void Write(const Cells& row, Change::Kind kind, int64_t sequence);

  const SourceSpec& spec_;
  const Shape& shape_;
  const Table& table_;
  Schema schema_;
  std::vector<size_t> keys_;
  Cells before_;
  Cells after_;
  std::deque<std::string> recalled_;  // The texts of some of `after_`.
  /// With history, the keys that have an event here.
  std::set<std::vector<std::string>> touched_;
  std::vector<kernel::Batch> batches_;
  std::vector<kernel::ColumnWriter> writers_;  // Of the last batch.
};

}  // namespace headrace::connectors::postgres
