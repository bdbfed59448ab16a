#include "delta/change_feed.h"

#include <algorithm>

#include "base/error.h"
#include "delta/history.h"
#include "delta/properties.h"
#include "delta/row_difference.h"
#include "delta/stored_rows.h"

namespace headrace::delta {
namespace {

/// Tables in a row, each of which gives some leading columns and has constants for the rest.
class Padded final : public kernel::Table, public StoredRows {
 public:
  struct Part {
    kernel::TablePtr rows;
    Value::Items constants;
  };

  Padded(std::vector<DataType> types, std::vector<Part> parts)
      : types_(std::move(types)), parts_(std::move(parts)) {}

  std::vector<kernel::Split> Splits(const kernel::ScanRequest& request) const override {
    std::vector<kernel::Split> splits;
    for (const Part& part : parts_) {
      const size_t own = types_.size() - part.constants.size();
      kernel::ScanRequest inner = request;
      std::erase_if(inner.columns, [&](size_t column) { return column >= own; });
      std::erase_if(inner.predicates,
                    [&](const auto& predicate) { return predicate.column >= own; });
      for (const kernel::Split& split : part.rows->Splits(inner)) {
        splits.push_back({split.bytes, [this, &part, columns = request.columns, open = split.open] {
                            return std::make_unique<Reader>(types_, part.constants, columns,
                                                            open());
                          }});
      }
    }
    return splits;
  }

  int64_t EstimateRows() const override {
    int64_t rows = 0;
    for (const Part& part : parts_) rows += part.rows->EstimateRows();
    return rows;
  }

  std::vector<Piece> Pieces() const override {
    std::vector<Piece> pieces;
    for (const Part& part : parts_) {
      pieces.push_back(dynamic_cast<const StoredRows&>(*part.rows).Pieces().at(0));
      pieces.back().constants = part.constants;
    }
    return pieces;
  }

 private:
  class Reader final : public kernel::BatchReader {
   public:
    Reader(const std::vector<DataType>& types, const Value::Items& constants,
           const std::vector<size_t>& columns, std::unique_ptr<kernel::BatchReader> inner)
        : inner_(std::move(inner)), out_({}) {
      const size_t own = types.size() - constants.size();
      std::vector<DataType> chosen;
      for (const size_t column : columns) {
        chosen.push_back(types[column]);
        constants_.push_back(column < own ? nullptr : &constants[column - own]);
      }
      out_ = kernel::Batch(std::move(chosen));
    }

    kernel::Batch* Next() override {
      const kernel::Batch* batch = inner_->Next();
      if (!batch) return nullptr;
      out_.Reset();
      out_.SetRows(batch->rows());
      for (size_t i = 0, next = 0; i < constants_.size(); ++i) {
        constants_[i] ? out_.SetConstant(i, *constants_[i]) : out_.Share(i, *batch, next++);
      }
      return &out_;
    }

   private:
    std::unique_ptr<kernel::BatchReader> inner_;
    std::vector<const Value*> constants_;
    kernel::Batch out_;
  };

  std::vector<DataType> types_;
  std::vector<Part> parts_;
};

/// Spark's MERGE rewrites the files that it matched even if no clause fires, and records no
/// changes.
bool IsIdleMerge(const Actions& commit) {
  if (!commit.info || commit.info->operation != "MERGE") return false;
  const TextMap& metrics = commit.info->metrics;
  return std::ranges::all_of(
      std::array{"numTargetRowsInserted", "numTargetRowsUpdated", "numTargetRowsDeleted"},
      [&](const char* key) { return metrics.contains(key) && metrics.at(key) == "0"; });
}

}  // namespace

Schema ChangeColumns() {
  return {{"_change_type", TypeId::kString},
          {"_commit_version", TypeId::kLong},
          {"_commit_timestamp", TypeId::kTimestamp}};
}

std::vector<ChangedRows> ChangesOf(Log& log, const Snapshot& table, int64_t version,
                                   bool is_first) {
  Actions commit = log.ReadCommit(version);
  const std::optional<Metadata> metadata =
      is_first && !commit.metadata ? log.MetadataAt(version) : commit.metadata;
  if (metadata && !metadata->properties.Bool(kChangeFeed, false)) {
    throw Error("DELTA_MISSING_CHANGE_DATA", "{} did not record its changes at version {}",
                table.root, version)
        .Hint(fmt::format("set the table property {} = true, and start from a later version",
                          kChangeFeed));
  }
  const auto check = [&](const Metadata& then) {
    const std::string change = LayoutBreak(then, table.metadata);
    if (change.empty()) return;
    throw Error("DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_SCHEMA_CHANGE",
                "the changes of version {} of {} cannot be read, as it has {} now", version,
                table.root, change)
        .Hint("start from a later version");
  };
  if (metadata) check(*metadata);
  // The files that it removes were written under the definition before it.
  if (commit.metadata && version > 0 && !commit.removes.empty()) check(log.MetadataAt(version - 1));
  std::vector<ChangedRows> changes;
  for (const FilePtr& file : commit.changes) changes.push_back({{file}, nullptr, version});
  if (!changes.empty() || IsIdleMerge(commit)) return changes;
  RowDifference difference;
  difference.Add(log.engine().files(), table, commit);
  for (const FileRows& rows : difference.removed) changes.push_back({rows, "delete", version});
  for (const FileRows& rows : difference.added) changes.push_back({rows, "insert", version});
  return changes;
}

kernel::TablePtr ScanChanges(Log& log, const SnapshotPtr& table,
                             const std::vector<ChangedRows>& changes, const ScanOptions& options) {
  const Schema extra = ChangeColumns();
  auto labelled = std::make_shared<Snapshot>(*table);
  labelled->metadata.schema.push_back(extra[0]);
  ScanOptions with_label = options;
  with_label.schema.push_back(extra[0]);
  std::map<int64_t, int64_t> times;
  if (!changes.empty()) {
    const auto [first, last] = std::ranges::minmax(changes, {}, &ChangedRows::version);
    times = CommitMillis(log, first.version, last.version);
  }
  std::vector<Padded::Part> parts;
  for (const auto& [rows, change_type, version] : changes) {
    Value::Items constants = {version,
                              times.contains(version) ? times.at(version) * 1000 : Value()};
    if (change_type) constants.insert(constants.begin(), change_type);
    parts.push_back({ScanFiles(log.engine(), labelled, {rows}, change_type ? options : with_label),
                     std::move(constants)});
  }
  std::vector<DataType> types = kernel::FieldTypes(options.schema);
  for (const Field& field : extra) types.push_back(field.type);
  return std::make_shared<const Padded>(std::move(types), std::move(parts));
}

}  // namespace headrace::delta
