#include "connectors/delta/delta_stream.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/counts.h"
#include "base/error.h"
#include "base/key_table.h"
#include "connectors/delta/full_refresh.h"
#include "connectors/delta/schema_tracking.h"
#include "dataflow/backlog.h"
#include "dataflow/kinship.h"
#include "dataflow/survey.h"
#include "delta/change_feed.h"
#include "delta/column_mapping.h"
#include "delta/row_difference.h"
#include "delta/stored_rows.h"

namespace headrace::connectors {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeltaOffset, table_id, version, file, whole_snapshot)

namespace {

constexpr const char* kByEventTime = "spark.databricks.delta.withEventTimeOrder.enabled";

/// In a position: the version of the snapshot that the stream began with. Format 1 lacks it.
constexpr const char* kFirstSnapshot = "first_snapshot";

int64_t FirstSnapshotOf(const dataflow::Position& position) {
  return nlohmann::json::parse(position.json).value(kFirstSnapshot, int64_t{-1});
}

void CheckStreamOptions(const Options& options) {
  static constexpr KeyRule kRules[] = {
      Honoured("allowSourceColumnDrop"),
      Honoured("allowSourceColumnRename"),
      Honoured("allowSourceColumnTypeChange"),
      Honoured("ignoreChanges"),
      Honoured("ignoreDeletes"),
      Honoured("maxBytesPerTrigger"),
      Honoured("maxFilesPerTrigger"),
      Honoured("readChangeData"),
      Honoured("readChangeFeed"),
      Honoured("schemaTrackingLocation"),
      Honoured("skipChangeCommits"),
      Honoured("startingTimestamp"),
      Honoured("startingVersion"),
      Honoured("withEventTimeOrder"),
      Harmless("header"),
      Harmless("inferSchema"),
      Harmless("mergeSchema"),
      Harmless("path"),
      Harmless("streamingSourceTrackingId"),
      Refused("endingTimestamp").Note("a stream has no end; read the changes as a batch"),
      Refused("endingVersion").Note("a stream has no end; read the changes as a batch"),
      Refused("excludeRegex"),
      Harmless("failOnDataLoss"),  // A loss fails the flow by name, whatever it says.
      Refused("ignoreFileDeletion", "false").Note("use ignoreDeletes or skipChangeCommits"),
      Refused("*RebaseMode", "CORRECTED"),
      Refused("ignoreCorruptFiles", "false"),
      Refused("ignoreMissingFiles", "false")};
  static const KeyTable table("Delta stream option", {kRules}, UnknownKey::kWarn);
  table.Check(options);
}

struct StreamOptions {
  StreamOptions(const Options& options, const Options& configuration)
      : skip_change_commits(options.Bool("skipChangeCommits", false)),
        ignore_changes(options.Bool("ignoreChanges", false)),
        ignore_deletes(options.Bool("ignoreDeletes", false)),
        by_event_time(options.Bool("withEventTimeOrder", configuration.Bool(kByEventTime, false))),
        files_max(options.Int("maxFilesPerTrigger", 1000)),
        bytes_max(options.ByteSize("maxBytesPerTrigger", INT64_MAX)) {
    if (files_max < 1) throw Error("INVALID_OPTION_VALUE", "maxFilesPerTrigger must be at least 1");
  }

  bool skip_change_commits;
  bool ignore_changes;
  bool ignore_deletes;
  /// The first snapshot is then one epoch, in which no row is late.
  bool by_event_time;
  int64_t files_max;
  int64_t bytes_max;
};

bool ChangesData(const delta::FilePtr& file) { return file->data_change; }

bool IsFullRefresh(const delta::Actions& commit) {
  return commit.info && commit.info->operation == kFullRefreshOperation;
}

class Cursor final : public dataflow::StreamCursor, public dataflow::ReportsOutstanding {
 public:
  Cursor(const DeltaSourceSpec& spec, const std::optional<dataflow::Position>& position)
      : spec_(spec),
        options_(spec.options, spec.configuration),
        tracking_(spec),
        end_(spec.log->Latest()) {
    if (position) {
      told_ = next_ = DeltaOffset::Of(*position).value();
      first_snapshot_ = FirstSnapshotOf(*position);
    } else {
      const std::optional<int64_t> start = spec.StartingVersion();
      next_ = {end_->metadata.id, start.value_or(end_->version), 0, !start};
      if (!start) first_snapshot_ = end_->version;
    }
    if (next_.table_id != end_->metadata.id || (position && next_.version > end_->version + 1)) {
      throw Error("DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE",
                  "{} is not the table that this flow has been reading", spec.name)
          .Hint("it was dropped and made again; a full refresh reads the new one");
    }
    if (next_.version > end_->version + 1) {
      throw Error(delta::kVersionMissing, "startingVersion is {}, and the last version of {} is {}",
                  next_.version, spec.name, end_->version);
    }
    end_ = tracking_.Start(end_, position.has_value());
  }

  std::optional<dataflow::Slice> Next() override {
    Pieces taken;
    for (int64_t bytes = 0; next_.version <= end_->version;) {
      if (!files_ && !next_.whole_snapshot && tracking_.StopsAt(next_.version)) {
        if (next_ == told_) tracking_.MoveTo(next_.version);
        break;
      }
      if (!files_) files_ = FilesAtNext();
      if (!files_->empty() && std::exchange(is_unchecked_, false)) CheckLayout();
      if (next_.file >= std::ssize(*files_)) {
        next_ = {next_.table_id, next_.version + 1};
        files_.reset();
        continue;
      }
      const delta::ChangedRows& piece = (*files_)[next_.file];
      const int64_t size = piece.rows.file->size;
      const bool is_full =
          std::ssize(taken) >= options_.files_max || size > options_.bytes_max - bytes;
      // The changes of one commit stay together.
      const bool may_cut =
          next_.whole_snapshot ? !options_.by_event_time : !spec_.ReadsChanges() || next_.file == 0;
      if (!taken.empty() && is_full && may_cut) break;
      bytes += size;
      taken.push_back(piece);
      ++next_.file;
    }
    if (next_ == told_) return std::nullopt;
    told_ = next_;
    nlohmann::json end = next_;
    if (first_snapshot_ >= 0) end[kFirstSnapshot] = first_snapshot_;
    return dataflow::Slice{Scan(taken), {end.dump()}};
  }

  std::map<std::string, int64_t> Outstanding() const override {
    return {{"numVersionsOutstanding", end_->version + 1 - next_.version}};
  }

 private:
  using Pieces = std::vector<delta::ChangedRows>;

  kernel::TablePtr Scan(const Pieces& pieces) const {
    const delta::ScanOptions options{spec_.schema, spec_.zone};
    if (spec_.ReadsChanges()) return ScanChanges(*spec_.log, end_, pieces, options);
    std::vector<delta::FileRows> parts;
    for (const delta::ChangedRows& piece : pieces) parts.push_back(piece.rows);
    return ScanFiles(spec_.log->engine(), end_, std::move(parts), options);
  }

  Pieces FilesAtNext() {
    try {
      if (spec_.ReadsChanges() && !next_.whole_snapshot) {
        return ChangesOf(*spec_.log, *end_, next_.version, std::exchange(is_first_, false));
      }
      Pieces pieces;
      for (const delta::FilePtr& file : next_.whole_snapshot ? SnapshotFiles() : AddedFiles()) {
        pieces.push_back({{file}, "insert", next_.version});
      }
      return pieces;
    } catch (Error& error) {
      if (error.Is(delta::kVersionMissing)) {
        error.Hint("a flow that is behind the start of the log needs a full refresh");
      }
      throw;
    }
  }

  /// The files at hand may be from before the table was replaced with one of another layout.
  void CheckLayout() const {
    bool is_redefined = false;
    for (int64_t version = next_.version + 1; !is_redefined && version <= end_->version; ++version)
      is_redefined = spec_.log->ReadCommit(version).metadata.has_value();
    if (!is_redefined) return;
    const std::string change = LayoutBreak(spec_.log->At(next_.version)->metadata, end_->metadata);
    if (change.empty()) return;
    throw Error("DELTA_STREAMING_INCOMPATIBLE_SCHEMA_CHANGE",
                "since version {}, whose rows are unread, {} has {}", next_.version, spec_.name,
                change)
        .Hint("read it afresh, with a full refresh or a new checkpoint");
  }

  /// In an order that does not depend on which checkpoint was read.
  delta::Files SnapshotFiles() const {
    delta::Files files = spec_.log->At(next_.version)->files;
    std::ranges::sort(files, {}, [](const delta::FilePtr& file) {
      return std::tie(file->time_millis, file->uri);
    });
    return files;
  }

  delta::Files AddedFiles() {
    delta::Actions commit = spec_.log->ReadCommit(next_.version);
    is_unchecked_ |= commit.metadata.has_value();
    std::erase_if(commit.adds, std::not_fn(ChangesData));
    if (std::ranges::none_of(commit.removes, ChangesData) || options_.ignore_changes) {
      return commit.adds;
    }
    if (IsFullRefresh(commit)) {
      throw Error("DELTA_SOURCE_IGNORE_DELETE",
                  "version {} of {} is a full refresh, after which its rows come again",
                  next_.version, spec_.name)
          .Hint(
              "give the reading table a full refresh too, or run once with "
              "STREAM(...) WITH (ignoreChanges = true) to keep its rows and add all of the new "
              "ones");
    }
    if (options_.skip_change_commits || (commit.adds.empty() && options_.ignore_deletes)) return {};
    throw Error(
        commit.adds.empty() ? "DELTA_SOURCE_IGNORE_DELETE" : "DELTA_SOURCE_TABLE_IGNORE_CHANGES",
        "version {} of {}{} {} rows, and a stream reads only appends", next_.version, spec_.name,
        commit.info ? " (" + commit.info->operation + ")" : "",
        commit.adds.empty() ? "deleted" : "changed")
        .Hint(
            "give the reading table a full refresh, which leaves it only the rows that the source "
            "has now, or pass over such commits with "
            "STREAM(...) WITH (skipChangeCommits = true)");
  }

  const DeltaSourceSpec& spec_;
  StreamOptions options_;
  SchemaTracking tracking_;
  delta::SnapshotPtr end_;
  DeltaOffset next_;
  DeltaOffset told_;             // The end of the last slice.
  std::optional<Pieces> files_;  // Of `next_`.
  int64_t first_snapshot_ = -1;
  bool is_first_ = true;
  bool is_unchecked_ = true;
};

/// Whether `commit`, which removes rows, does away with the content of the table as a whole.
bool DiscardsContent(const delta::Actions& commit, int64_t version, delta::Log& log) {
  // Any other full refresh empties a table only until its flows have run.
  if (IsFullRefresh(commit)) return commit.apps.contains(kLossyRefreshApp);
  // Writing a table again is how its columns get other types, and a full refresh is how to follow.
  if (commit.metadata && commit.metadata->schema != log.At(version - 1)->metadata.schema)
    return false;
  const std::string operation = commit.info ? commit.info->operation : "";
  const bool edits_rows = operation == "DELETE" || operation == "UPDATE" || operation == "MERGE";
  return !(edits_rows && !commit.adds.empty()) &&
         log.At(version)->files.size() == commit.adds.size();
}

/// Says what the commits after `first` may have taken from `table`; empty for nothing. Unless it
/// `counts_edits`, only those that discard all rows count.
std::string RemovalsAfter(int64_t first, const delta::Snapshot& table, const DeltaSourceSpec& spec,
                          bool counts_edits) {
  constexpr const char* kEffect = "and only its present rows are read again";
  for (int64_t version = table.version; version > first; --version) {
    try {
      const delta::Actions commit = spec.log->ReadCommit(version);
      if (std::ranges::any_of(commit.removes, ChangesData) &&
          (counts_edits || DiscardsContent(commit, version, *spec.log)))
        return fmt::format("version {} of {} deleted or changed rows, {}", version, spec.name,
                           kEffect);
    } catch (const Error& error) {
      if (!error.Is(delta::kVersionMissing)) throw;
      return fmt::format("the log of {} no longer tells whether it has lost rows, {}", spec.name,
                         kEffect);
    }
  }
  return "";
}

class DeltaStream final : public dataflow::StreamSource,
                          public dataflow::RecognizesPositions,
                          public dataflow::ReportsBacklog,
                          public delta::StoredSource {
 public:
  explicit DeltaStream(DeltaSourceSpec spec) : spec_(std::move(spec)), schema_(spec_.schema) {
    CheckStreamOptions(spec_.options);
    static_cast<void>(StreamOptions(spec_.options, spec_.configuration));
    if (spec_.ReadsChanges())
      std::ranges::copy(delta::ChangeColumns(), std::back_inserter(schema_));
  }

  const Schema& schema() const override { return schema_; }
  std::string Describe() const override { return spec_.name; }
  std::string Key() const override { return spec_.name; }

  std::unique_ptr<dataflow::StreamCursor> Open(const std::optional<dataflow::Position>& position,
                                               const std::string&) const override {
    return std::make_unique<Cursor>(spec_, position);
  }

  dataflow::Kinship KinshipWith(const dataflow::Position& position,
                                const std::string&) const override {
    const std::optional<DeltaOffset> offset = DeltaOffset::Of(position);
    if (!offset) return dataflow::Kinship::kNone;
    const delta::SnapshotPtr table = spec_.log->Find();
    return table && table->metadata.id == offset->table_id ? dataflow::Kinship::kSame
                                                           : dataflow::Kinship::kReplacement;
  }

  dataflow::Backlog Ahead(const std::optional<dataflow::Position>& position,
                          const std::string&) const override {
    const StreamOptions options(spec_.options, spec_.configuration);
    const bool takes_any_commit = options.ignore_changes || spec_.ReadsChanges();
    dataflow::Backlog backlog{.needs_appends = !takes_any_commit && !options.skip_change_commits,
                              .fails_on_full_refresh = !takes_any_commit};
    const delta::SnapshotPtr table = spec_.log->Find();
    if (!table) return backlog;
    if (position) backlog.obstacle = SchemaTracking(spec_).Obstacle(*table);
    // With no folder and the table's own columns, a cursor neither stores nor minds a schema.
    DeltaSourceSpec spec = spec_;
    spec.schema_folder.clear();
    spec.schema = delta::WithoutMapping(table->metadata.schema);
    int64_t rows = 0;
    try {
      Cursor cursor(spec, position);
      while (const std::optional<dataflow::Slice> slice = cursor.Next()) {
        backlog.moves = true;
        rows += slice->rows->EstimateRows();
      }
    } catch (const Error& error) {
      if (!position || error.Is(storage::kStorageError)) throw;
      backlog.obstacle = error.message();
    }
    if (rows > 0) backlog.unread = CountText(backlog.rows.emplace(rows), "row");
    return backlog;
  }

  /// Changes that the stream has failed on are what a full refresh is asked to apply, unless they
  /// have left none of the earlier rows.
  std::string Lost(const dataflow::Position& position, const std::string&) const override {
    const DeltaOffset offset = DeltaOffset::Of(position).value();
    const delta::SnapshotPtr table = spec_.log->Find();
    if (!table || table->metadata.id != offset.table_id) return "";
    const std::optional<int64_t> start = spec_.StartingVersion();
    if (start && *start > table->version)
      return fmt::format("the stream would start after the last version of {}", spec_.name);
    const int64_t first = FirstSnapshotOf(position);
    if (start && *start > 0 && first >= 0)
      return fmt::format("the stream would leave out the rows of {} before version {}", spec_.name,
                         *start);
    const StreamOptions options(spec_.options, spec_.configuration);
    const bool outlasts_changes = options.skip_change_commits || options.ignore_changes ||
                                  options.ignore_deletes || spec_.ReadsChanges();
    if (start) return "";
    // A stream that fails on a change has met none before its position.
    return RemovalsAfter(outlasts_changes ? first : offset.version - !offset.whole_snapshot, *table,
                         spec_, outlasts_changes);
  }

 private:
  DeltaSourceSpec spec_;
  Schema schema_;
};

}  // namespace

std::optional<DeltaOffset> DeltaOffset::Of(const dataflow::Position& position) {
  const auto json = nlohmann::json::parse(position.json);
  if (!json.is_object() || !json.value("whole_snapshot", nlohmann::json()).is_boolean())
    return std::nullopt;
  return json.get<DeltaOffset>();
}

kernel::SourcePtr OpenDeltaStream(DeltaSourceSpec spec) {
  if (auto earlier = SchemaTracking(spec).EarlierColumns()) spec.schema = *std::move(earlier);
  return std::make_shared<DeltaStream>(std::move(spec));
}

}  // namespace headrace::connectors
