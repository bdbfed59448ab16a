#include "delta/row_difference.h"

#include <algorithm>

#include "base/error.h"
#include "delta/column_mapping.h"
#include "types/schema_change.h"

namespace headrace::delta {
namespace {

void AddRows(std::vector<FileRows>& parts, const FilePtr& file, const RowNumbers& in,
             const RowNumbers& not_in) {
  auto rows = std::make_shared<RowNumbers>();
  std::ranges::set_difference(in, not_in, std::back_inserter(*rows));
  if (!rows->empty()) parts.push_back({file, rows});
}

std::vector<std::string> PhysicalPartitions(const Metadata& table) {
  std::vector<std::string> names;
  for (const std::string& name : table.partition_columns)
    names.push_back(PhysicalName(table.schema[*FindField(table.schema, name)], MappingOf(table)));
  return names;
}

}  // namespace

void RowDifference::Add(storage::FileSystem& files, const Snapshot& table, const Actions& commit) {
  std::map<std::string, FilePtr> gone;
  for (const FilePtr& file : commit.removes) {
    if (file->data_change) gone[PercentDecode(file->uri)] = file;
  }
  for (const FilePtr& file : commit.adds) {
    if (!file->data_change) continue;
    const auto before = gone.extract(PercentDecode(file->uri));
    if (!before) {
      added.push_back({file});
      continue;
    }
    const RowNumbers was = DeletedRows(files, table.root, *before.mapped());
    const RowNumbers is = DeletedRows(files, table.root, *file);
    AddRows(removed, file, is, was);
    AddRows(added, file, was, is);
  }
  for (const auto& [path, file] : gone) {
    if (!file->complete && !table.metadata.partition_columns.empty()) {
      throw Error(kVersionMissing, "the log of {} does not say which partition {} left", table.root,
                  path);
    }
    removed.push_back({file});
  }
}

RowDifference RowDifference::Since(int64_t version, Log& log, const Snapshot& table) {
  const auto check = [&](const Metadata& earlier) {
    const std::string change = LayoutBreak(earlier, table.metadata);
    if (change.empty()) return;
    throw Error(kVersionMissing, "since version {}, {} has {}", version, table.root, change);
  };
  RowDifference difference;
  bool is_redefined = false;
  for (int64_t next = version + 1; next <= table.version; ++next) {
    const Actions commit = log.ReadCommit(next);
    if (commit.metadata && !std::exchange(is_redefined, true)) check(log.MetadataAt(version));
    if (commit.metadata) check(*commit.metadata);
    difference.Add(log.engine().files(), table, commit);
  }
  return difference;
}

RowDifference RowDifference::SinceCommitOf(const std::string& app_id, Log& log,
                                           const Snapshot& table) {
  bool is_changed = false;
  for (int64_t version = table.version; version >= 0; --version) {
    const Actions commit = log.ReadCommit(version);
    if (commit.apps.contains(app_id))
      return is_changed ? Since(version, log, table) : RowDifference();
    is_changed |= ChangesRows(commit);
  }
  throw Error(kVersionMissing, "{} has no commit of {}", table.root, app_id);
}

bool ChangesRows(const Actions& commit) {
  return std::ranges::any_of(commit.adds, &DataFile::data_change) ||
         std::ranges::any_of(commit.removes, &DataFile::data_change);
}

bool IsChangedSince(const std::string& app_id, const Log& log, const Snapshot& table) {
  try {
    for (int64_t version = table.version; version >= 0; --version) {
      const Actions commit = log.ReadCommit(version);
      if (commit.apps.contains(app_id)) break;
      if (ChangesRows(commit)) return true;
    }
  } catch (const Error& error) {
    if (!error.Is(kVersionMissing)) throw;
  }
  return false;
}

std::string LayoutBreak(const Metadata& earlier, const Metadata& table) {
  using Kind = SchemaChange::Kind;
  if (PhysicalPartitions(earlier) != PhysicalPartitions(table)) return "other partition columns";
  const std::vector<SchemaChange> changes = CompareSchemas(earlier.schema, table.schema);
  for (const SchemaChange& change : changes) {
    if (change.kind == Kind::kRetyped) return change.ToString();
    // A name that has passed to another column, whose values the earlier files lack.
    const bool is_reused = std::ranges::any_of(changes, [&](const SchemaChange& other) {
      const bool is_freed = other.kind == Kind::kDropped || other.kind == Kind::kRenamed;
      return is_freed && (change.kind == Kind::kAdded || change.kind == Kind::kRenamed) &&
             EqualsIgnoreCase(other.before.name, change.after.name);
    });
    if (is_reused) return fmt::format("another column under the name `{}`", change.after.name);
  }
  return "";
}

bool IsPastGone(const Error& error) {
  return error.Is(kVersionMissing) || error.Is(storage::kPathNotFound) ||
         error.Is("FAILED_READ_FILE.FILE_NOT_EXIST");
}

}  // namespace headrace::delta
