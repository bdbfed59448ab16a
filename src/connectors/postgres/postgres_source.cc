#include "connectors/postgres/postgres_source.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/log.h"
#include "connectors/postgres/layout.h"
#include "connectors/postgres/rows.h"
#include "connectors/restarts.h"
#include "dataflow/stream_source.h"
#include "types/schema_change.h"

namespace headrace::connectors::postgres {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout::Part, file, version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout, parts, columns, last_column, labels, horizon)

namespace {

using Clock = std::chrono::steady_clock;

/// How often a table without changes commits its position, which lets the slot move on.
constexpr auto kIdleCommitPeriod = std::chrono::seconds(30);

// A rewrite or a truncation makes a table look empty to an earlier snapshot.
constexpr std::string_view kRewrittenQuery = R"(
SELECT FROM pg_catalog.pg_class
WHERE (oid = {0} OR oid IN (SELECT relid FROM pg_partition_tree({0})))
  AND relfilenode <> 0 AND relfilenode IS DISTINCT FROM pg_relation_filenode(oid))";

struct Offset {
  /// All that commits before it is read, and `taken` changes of a commit that lies there.
  Lsn lsn = 0;
  int64_t taken = 0;
  /// Of the last event.
  int64_t sequence = 0;
  /// The one under which the log has told of every row. Without columns if it is not known.
  Layout layout;

  bool operator==(const Offset&) const = default;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE_WITH_DEFAULT(Offset, lsn, taken, sequence, layout)

  void MoveTo(Lsn next) {
    lsn = next;
    taken = 0;
  }
};

Table TableNow(const SourceSpec& spec) {
  auto table = spec.slot->WithClient([&](Client& client) { return FindTable(client, spec.table); });
  if (table) return *std::move(table);
  throw Error("POSTGRES_TABLE_NOT_FOUND", "there is no table {} any more", spec.Name())
      .Hint("the next run leaves it out; its target stays");
}

/// A partition does not inherit its table's replica identity.
void CheckPartitions(Client& client, const SourceSpec& spec, const Table& table) {
  for (const Table& partition : PartitionsOf(client, table)) CheckIdentity(spec, partition);
}

/// Sees to it that the log has the ingested generated columns from now on.
void PublishGenerated(const SourceSpec& spec, const Table& table) {
  CheckPublishable(spec, table);
  const auto first =
      std::ranges::find_if(table.generated, std::bind_front(&SourceSpec::Selects, &spec));
  if (first == table.generated.end() || spec.slot->PublishGenerated()) return;
  throw Error(kNotIngestible,
              "`{}` of {} is generated, and the publication leaves such columns out", *first,
              spec.Name())
      .Hint(
          "ALTER PUBLICATION ... SET (publish_generated_columns = stored), or leave it out with "
          "exclude_columns");
}

class Cursor final : public dataflow::StreamCursor {
 public:
  Cursor(storage::FileSystem& files, const SourceSpec& spec, Schema planned,
         const std::optional<dataflow::Position>& position)
      : files_(files), spec_(spec), slot_(*spec.slot), planned_(std::move(planned)) {
    if (!position) return;
    read_ = *(told_ = nlohmann::json::parse(position->json).get<Offset>());
    const std::optional<Shape> shape = Shape::Load(files_, spec_.schema_folder);
    if (!shape) throw Error(kFullRefreshNeeded, "the record of {} is missing", spec_.Name());
    shape_ = *shape;
    Look();
    CheckPlan();
  }

  std::optional<dataflow::Slice> Next() override {
    if (!told_) return ReadFirst();
    slot_.Confirm(spec_.reader, told_->lsn);
    if (auto slice = ReadLog()) return slice;
    if (!is_stale_ || read_.lsn < end_) return std::nullopt;
    // The log is read up to a new snapshot, whose rows then follow it.
    if (!snapshot_) {
      snapshot_ = slot_.TakeSnapshot();
      end_ = snapshot_->lsn;
      if (auto slice = ReadLog()) return slice;
      if (read_.lsn < end_) return std::nullopt;
    }
    return ReadAgain();
  }

  bool Refresh() override {
    Look();
    return true;
  }

 private:
  std::optional<dataflow::Slice> ReadLog() {
    ChangeRows rows(spec_, shape_, table_);
    std::optional<std::vector<Column>> other;
    while (read_.lsn < end_ && rows.empty() && !other)
      other = Take(*slot_.Read(read_.lsn, end_), rows);
    if (!rows.empty() || (read_ != told_ && Clock::now() >= idle_commit_due_))
      return Tell(rows.Take());
    if (!other && !snapshot_ && read_.lsn >= catalog_lsn_) other = catalog_columns_;
    if (other) FollowColumns(*std::move(other));
    return std::nullopt;
  }

  void FollowColumns(std::vector<Column> columns) {
    if (columns == shape_.columns) return;
    shape_.MoveTo(std::move(columns), spec_.Name());
    shape_.Store(files_, spec_.schema_folder);
    CheckPlan();
  }

  void CheckPlan() const {
    const Schema schema = SchemaOf(shape_.columns);
    if (schema == planned_) return;
    const std::vector<SchemaChange> changes = CompareSchemas(planned_, schema);
    throw Error(kSourceSchemaChanged, "{} has {}", spec_.Name(),
                changes.empty() ? "renamed columns" : ChangesText(changes));
  }

  void CheckSameTable() const {
    const auto changed = [&](std::string_view what) {
      return Error(kFullRefreshNeeded, "{} {}", spec_.Name(), what);
    };
    if (table_.id != shape_.table_id) throw changed("was dropped and made again");
    if (slot_.Membership(table_) != shape_.membership) throw changed("has left the publication");
    if ((spec_.has_own_keys ? spec_.keys : table_.keys) != shape_.keys)
      throw changed("has other keys");
    for (const Column& old : shape_.columns) {
      const auto now = std::ranges::find(table_.columns, old.name, &Column::name);
      if (now != table_.columns.end() && old.number != 0 && now->number != old.number)
        throw changed(fmt::format("has a new column in place of `{}`", old.name));
    }
  }

  /// Throws if a rename would bring in a column that the settings still exclude by its old name.
  void FollowLeftOut() {
    std::vector<Column> left_out = table_.columns;
    std::erase_if(left_out, [&](const Column& column) { return spec_.Selects(column.name); });
    for (const Column& old : shape_.left_out) {
      const auto now = std::ranges::find(table_.columns, old.number, &Column::number);
      if (now == table_.columns.end() || !spec_.Selects(now->name) || spec_.Selects(old.name) ||
          !spec_.excludes)
        continue;
      throw Error("POSTGRES_COLUMN_NOT_FOUND", "the excluded column `{}` of {} is now called `{}`",
                  old.name, spec_.Name(), now->name)
          .Hint("give exclude_columns the new name");
    }
    if (std::exchange(shape_.left_out, left_out) != left_out)
      shape_.Store(files_, spec_.schema_folder);
  }

  void LookAtColumns() {
    table_ = TableNow(spec_);
    CheckSameTable();
    FollowLeftOut();
    PublishGenerated(spec_, table_);
  }

  bool IsIngested(const Column& column) const {
    return std::ranges::any_of(shape_.columns, [&](const Column& known) {
      return known.name == column.name || known.number == column.number;
    });
  }

  /// A generated column joins only with a snapshot. Changes before that have it or lack it by when
  /// they were written, which is not the order of their commits.
  std::vector<Column> WithoutNewGenerated(std::vector<Column> columns) const {
    for (const Column& column : table_.columns) {
      if (!table_.generated.contains(column.name) || IsIngested(column)) continue;
      std::erase_if(columns, [&](const Column& other) { return other.name == column.name; });
    }
    return columns;
  }

  /// Throws if history cannot record the change.
  std::optional<UnloggedChange> ChangeBefore(Client& client, const Table& table,
                                             const Layout& layout) const {
    if (read_.layout.columns.empty()) return std::nullopt;
    auto change = FindUnloggedChange(client, table, shape_.keys, read_.layout, layout);
    if (change && change->removes_rows && spec_.keeps_history) {
      throw Error(kFullRefreshNeeded, "{} {}, which SCD type 2 cannot record", spec_.Name(),
                  change->cause);
    }
    return change;
  }

  void Look() {
    if (snapshot_) return;
    LookAtColumns();
    slot_.WithClient([&](Client& client) {
      Layout layout = Layout::Of(client, table_, spec_.Selected(table_.columns));
      if (layout.parts != read_.layout.parts) CheckPartitions(client, spec_, table_);
      if (read_.layout.columns.empty()) {
        // With none stored, the columns that the target lacks are still news.
        std::vector<Column> ingested = table_.columns;
        std::erase_if(ingested, [&](const Column& column) { return !IsIngested(column); });
        read_.layout = Layout::Of(client, table_, ingested);
      }
      is_stale_ = ChangeBefore(client, table_, layout).has_value();
      if (!is_stale_) read_.layout = std::move(layout);
    });
    LookAtEnd();
  }

  void LookAtEnd() {
    const Slot::LogEnd end = slot_.End();
    if (end.inserted < read_.lsn) {
      throw Error(kFullRefreshNeeded, "the log of {} ends before what has been read of it",
                  spec_.Name());
    }
    end_ = end.flushed;
    if (read_.lsn < catalog_lsn_) return;
    catalog_columns_ = WithoutNewGenerated(spec_.Selected(table_.columns));
    catalog_lsn_ = end.inserted;
  }

  dataflow::Slice Tell(kernel::TablePtr rows) {
    told_ = read_;
    idle_commit_due_ = Clock::now() + kIdleCommitPeriod;
    return {std::move(rows), {nlohmann::json(read_).dump()}};
  }

  /// Keeps `table_` as it is while the snapshot is read. From here on nothing may use the slot's
  /// session: that may wait behind an ALTER TABLE which waits for this lock, and so would the
  /// application's statements, for good.
  void Lock(Slot::Snapshot& snapshot) const {
    snapshot.client.Run(fmt::format("LOCK TABLE {} IN ACCESS SHARE MODE", spec_.table.ToSql()));
    Client later = slot_.NewClient();
    const auto is_same = [&](const std::optional<Table>& seen) {
      return seen && seen->id == table_.id && seen->columns == table_.columns;
    };
    if (!is_same(FindTable(snapshot.client, spec_.table)) ||
        !is_same(FindTable(later, spec_.table)) ||
        snapshot.client.Run(fmt::format(kRewrittenQuery, table_.id)).rows() > 0) {
      throw Error(kSourceSchemaChanged, "{} has changed just as it was to be read", spec_.Name());
    }
  }

  /// Of the table as of the snapshot, which the log has been read up to.
  dataflow::Slice TellRowsOf(Slot::Snapshot snapshot) {
    LookAtEnd();
    Lock(snapshot);
    Layout layout = Layout::Of(snapshot.client, table_, shape_.columns);
    const auto change = ChangeBefore(snapshot.client, table_, layout);
    if (change) Warn(fmt::format("{} {}, so its rows are read again", spec_.Name(), change->cause));
    const Result now = snapshot.client.Run("SELECT (extract(epoch FROM now()) * 1000000)::bigint");
    // A truncation takes the microsecond before.
    const int64_t sequence = std::max(ParseInt(now.At(0, 0)).value(), read_.sequence + 2);
    read_ = {snapshot.lsn, 0, sequence, std::move(layout)};
    is_stale_ = false;
    return Tell(SnapshotRows(std::move(snapshot.client), table_, shape_.columns, sequence,
                             change && change->removes_rows));
  }

  dataflow::Slice ReadFirst() {
    table_ = TableNow(spec_);
    slot_.WithClient([&](Client& client) { CheckPartitions(client, spec_, table_); });
    slot_.Publish(table_);
    PublishGenerated(spec_, table_);
    Slot::Snapshot snapshot = slot_.TakeSnapshot();
    table_ = TableNow(spec_);
    if (!spec_.has_own_keys && table_.keys != spec_.keys) {
      throw Error("POSTGRES_KEYS_CHANGED", "{} has other keys than when the run began",
                  spec_.Name())
          .Hint("run again");
    }
    shape_ = {table_.id, slot_.Membership(table_), spec_.keys, spec_.Selected(table_.columns)};
    for (const Column& column : shape_.columns) shape_.complete.insert(column.name);
    shape_.Store(files_, spec_.schema_folder);
    FollowLeftOut();
    CheckPlan();
    return TellRowsOf(std::move(snapshot));
  }

  dataflow::Slice ReadAgain() {
    Slot::Snapshot snapshot = *std::exchange(snapshot_, std::nullopt);
    LookAtColumns();
    FollowColumns(catalog_columns_ = spec_.Selected(table_.columns));
    return TellRowsOf(std::move(snapshot));
  }

  /// Those of a change's columns that are ingested. Beside exclusions, a name that neither the
  /// table nor the target has may be an earlier one of an excluded column.
  std::vector<Column> Selected(const Change& change) {
    std::vector<Column> columns = WithoutNewGenerated(spec_.Selected(*change.columns));
    if (!spec_.excludes || spec_.listed.empty()) return columns;
    const auto is_unknown = [&](const Column& column) {
      return std::ranges::count(table_.columns, column.name, &Column::name) == 0 &&
             std::ranges::count(shape_.columns, column.name, &Column::name) == 0;
    };
    if (std::ranges::any_of(columns, is_unknown)) LookAtColumns();
    std::erase_if(columns, is_unknown);
    return columns;
  }

  /// The columns of `change` with their numbers, if they are not the planned ones.
  std::optional<std::vector<Column>> OtherColumns(const Change& change) {
    if (change.columns == fitting_) return std::nullopt;
    std::vector<Column> columns = Selected(change);
    if (SchemaOf(columns) == planned_) {
      fitting_ = change.columns;
      return std::nullopt;
    }
    for (Column& column : columns) {
      for (const std::vector<Column>* known : {&table_.columns, &shape_.columns}) {
        const auto same = std::ranges::find(*known, column.name, &Column::name);
        if (same != known->end()) column.number = same->number;
      }
    }
    return columns;
  }

  /// Reads to the end of `window` or the snapshot, or up to a change that has to wait for the next
  /// slice. If that has other columns, it returns them.
  std::optional<std::vector<Column>> Take(const Window& window, ChangeRows& rows) {
    const auto own = window.by_table.find(shape_.table_id);
    int64_t seen = 0;
    for (const Change& change :
         own == window.by_table.end() ? std::span<const Change>() : std::span(own->second)) {
      if (snapshot_ && change.commit >= snapshot_->lsn) break;
      if (change.commit > read_.lsn) {
        read_.MoveTo(change.commit);
        seen = 0;
      }
      if (change.commit < read_.lsn || seen++ < read_.taken) continue;
      if (change.kind == Change::Kind::kTruncate && spec_.keeps_history) {
        throw Error(kFullRefreshNeeded, "{} was truncated, which SCD type 2 cannot record",
                    spec_.Name());
      }
      if (auto other = OtherColumns(change)) return other;
      if (!rows.Add(change, read_.sequence)) return std::nullopt;
      ++read_.taken;
    }
    read_.MoveTo(snapshot_ ? std::min(window.to, snapshot_->lsn) : window.to);
    return std::nullopt;
  }

  storage::FileSystem& files_;
  const SourceSpec& spec_;
  Slot& slot_;
  Schema planned_;
  Shape shape_;
  Table table_;  // At the last look.
  Lsn end_ = 0;
  Offset read_;
  std::optional<Offset> told_;
  Clock::time_point idle_commit_due_;
  std::shared_ptr<const std::vector<Column>> fitting_;
  // The log tells of other columns only with a row. Those of the catalog count once all rows that
  // were written before they were seen have been read.
  std::vector<Column> catalog_columns_;
  Lsn catalog_lsn_ = 0;
  /// Whether rows have changed outside the log, so that the table is to be read again.
  bool is_stale_ = false;
  std::optional<Slot::Snapshot> snapshot_;
};

class Source final : public dataflow::StreamSource {
 public:
  Source(storage::FileSystem& files, SourceSpec spec) : files_(files), spec_(std::move(spec)) {
    const std::optional<Shape> shape = Shape::Load(files_, spec_.schema_folder);
    columns_ = shape && shape->keys == spec_.keys ? shape->columns
                                                  : spec_.Selected(TableNow(spec_).columns);
    schema_ = EventSchema(columns_);
  }

  const Schema& schema() const override { return schema_; }
  std::string Describe() const override { return "PostgreSQL " + spec_.Name(); }
  std::string Key() const override { return "postgres"; }

  std::unique_ptr<dataflow::StreamCursor> Open(const std::optional<dataflow::Position>& position,
                                               const std::string&) const override {
    return std::make_unique<Cursor>(files_, spec_, SchemaOf(columns_), position);
  }

 private:
  storage::FileSystem& files_;
  SourceSpec spec_;
  std::vector<Column> columns_;
  Schema schema_;
};

}  // namespace

std::vector<Column> SourceSpec::Selected(std::vector<Column> all) const {
  std::erase_if(all, [&](const Column& column) { return !Selects(column.name); });
  return all;
}

void CheckIdentity(const SourceSpec& spec, const Table& table) {
  for (const std::string& key : spec.keys) {
    // To publish a table without an identity would also make its updates fail.
    if (table.identity.contains(key)) continue;
    throw Error(kNotIngestible, "the log does not name the `{}` of a row that {}.{} loses", key,
                spec.slot->database(), table.name.ToString())
        .Hint(fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL", table.name.ToSql()));
  }
}

void CheckPublishable(const SourceSpec& spec, const Table& table) {
  for (const std::string& name : table.unpublishable) {
    if (!spec.Selects(name)) continue;
    throw Error(kNotIngestible,
                "`{}` of {} is generated, and PostgreSQL replicates only stored generated columns, "
                "from version 18 on",
                name, spec.Name())
        .Hint("leave it out with exclude_columns, and compute it in a view of the target");
  }
}

kernel::SourcePtr OpenTable(storage::FileSystem& files, SourceSpec spec) {
  return std::make_shared<Source>(files, std::move(spec));
}

}  // namespace headrace::connectors::postgres
