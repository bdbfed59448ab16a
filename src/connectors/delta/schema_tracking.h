#pragma once

#include "connectors/delta/delta_source.h"
#include "types/schema_change.h"

namespace headrace::connectors {

/// The columns that a stream has reached in its table.
///
/// A stream takes added and widened columns at once, since earlier rows read well with them. Before
/// a rename or a drop it keeps the earlier columns until it has read up to that commit.
class SchemaTracking {
 public:
  explicit SchemaTracking(const DeltaSourceSpec& spec) : spec_(spec) {}

  /// The columns to plan with, if they are not the table's own.
  std::optional<Schema> EarlierColumns();

  /// `latest`, with the columns to read it with. Throws unless they are the planned ones.
  delta::SnapshotPtr Start(const delta::SnapshotPtr& latest, bool resumes);

  /// The changes since the columns reached for which Start would refuse to resume; else empty.
  std::string Obstacle(const delta::Snapshot& latest);

  /// Whether the stream must end before it reads the commit of that version.
  bool StopsAt(int64_t version) const;
  /// Moves on to the columns of that version, once all before it is committed, and throws.
  [[noreturn]] void MoveTo(int64_t version) const;

 private:
  struct Reached {
    int64_t version = 0;
    delta::Metadata metadata;
  };

  void LoadFile(const std::string& path, const delta::Snapshot& table);
  void Load(const delta::Snapshot& table);
  void Store(const Reached& reached) const;
  /// The renames, drops and changes of type between the columns reached and those of `table`.
  std::vector<SchemaChange> BreaksUpTo(const delta::Snapshot& table) const;
  bool CanFollow(const delta::Snapshot& table, const std::vector<SchemaChange>& breaks) const;
  /// The values of the options and the settings that allow this kind of change.
  std::vector<std::string> Switches(SchemaChange::Kind kind) const;
  bool Allows(const std::vector<SchemaChange>& changes, int64_t version) const;
  std::string StreamSuffix() const;

  const DeltaSourceSpec& spec_;
  std::optional<Reached> reached_;
  std::string path_;  // Of the file that has `reached_`.
  bool is_behind_ = false;
};

}  // namespace headrace::connectors
