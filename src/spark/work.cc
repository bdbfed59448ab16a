#include "spark/work.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/cancel.h"
#include "base/scheduler.h"
#include "base/uuid.h"
#include "delta/footer_statistics.h"
#include "incremental/changes/plans.h"
#include "spark/sql/text.h"

namespace headrace::spark {
namespace {

/// What the SQL and the files depend on, whatever the cluster's own defaults are.
const Options kFixedSettings = {
    {"spark.sql.caseSensitive", "false"},
    {"spark.sql.csv.parser.columnPruning.enabled", "false"},
    {"spark.sql.files.ignoreCorruptFiles", "false"},
    {"spark.sql.files.ignoreMissingFiles", "false"},
    {"spark.sql.json.enablePartialResults", "true"},
    {"spark.sql.optimizer.enableJsonExpressionOptimization", "false"},
    {"spark.sql.parquet.datetimeRebaseModeInRead", "CORRECTED"},
    {"spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED"},
    {"spark.sql.parquet.fieldId.read.enabled", "true"},
    {"spark.sql.parquet.fieldId.read.ignoreMissing", "true"},
    {"spark.sql.parquet.fieldId.write.enabled", "true"},
    {"spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS"},
    {"spark.sql.parser.escapedStringLiterals", "false"},
    {"spark.sql.storeAssignmentPolicy", "ANSI"},
    {"spark.sql.timestampType", "TIMESTAMP_LTZ"},
    {"spark.sql.variable.substitute", "false"},
    {"spark.sql.variant.allowDuplicateKeys", "true"},
    {"spark.sql.variant.inferShreddingSchema", "false"},
    {"spark.sql.variant.writeShredding.enabled", "false"},
};

/// Those of a pipeline's settings that only say how Spark is to share out the work.
constexpr std::string_view kTuning[] = {
    "spark.sql.adaptive.", "spark.sql.autobroadcastjointhreshold", "spark.sql.files.max",
    "spark.sql.files.min", "spark.sql.shuffle.partitions"};

Options SessionSettings(const Options& configuration) {
  const Settings settings = Settings::From(configuration);
  if (settings.dialect.timestamp_type == TypeId::kTimestampNtz)
    throw NotOnSpark("spark.sql.timestampType = TIMESTAMP_NTZ");
  Options all = settings.ToConfiguration();
  all.SetAll(kFixedSettings);
  for (const auto& [key, value] : configuration) {
    const auto covers = [name = Lower(key)](auto prefix) { return name.starts_with(prefix); };
    if (std::ranges::any_of(kTuning, covers) && value != "auto") all.Set(key, value);
  }
  return all;
}

/// Also removes Hadoop's marks and checksums, which no commit would name.
void ListData(storage::FileSystem& files, const std::string& folder, const std::string& relative,
              std::vector<WrittenFile>& found) {
  for (const storage::FileInfo& entry : files.List(folder)) {
    const std::string name = storage::JoinPath(relative, storage::BaseName(entry.path));
    if (entry.is_directory) {
      ListData(files, entry.path, name, found);
    } else if (entry.path.ends_with(".parquet")) {
      found.push_back({entry, name});
    } else {
      files.Remove(entry.path);
    }
  }
}

constexpr std::string_view kLocal = "file://";

/// Spark leaves its files on a local disk unflushed, and a commit must not outlive them.
void Flush(const std::string& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  const std::error_code failure(descriptor < 0 || ::syncfs(descriptor) != 0 ? errno : 0,
                                std::system_category());
  if (descriptor >= 0) ::close(descriptor);
  if (failure)
    throw Error(storage::kStorageError, "cannot flush {}: {}", folder, failure.message());
}

/// The columns of a Save that its files hold. Parquet has no VOID, and needs a column.
Schema StoredOf(const Schema& columns, Texts& names) {
  Schema stored;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].type.Is(TypeId::kVoid)) continue;
    stored.push_back({fmt::format("c{}", i), incremental::Positional(columns[i].type)});
    names.push_back(columns[i].name);
  }
  if (stored.empty()) stored.push_back({"nothing", TypeId::kInt});
  return stored;
}

}  // namespace

std::string Cluster::Locate(const std::string& path) const {
  std::string url = storage::Mounted(path, mounts).value_or(path);
  if (url.starts_with("dbfs:")) return Locate(url.substr(url.find_first_not_of('/', 5) - 1));
  if (url.starts_with("file:")) url.erase(0, url.find_first_not_of('/', 5) - 1);
  if (url.starts_with("s3://")) return url.insert(2, "a");
  if (url.find("://") != url.npos && !url.starts_with('/')) return url;
  return "file://" + std::filesystem::absolute(url).lexically_normal().string();
}

Work::Work(Cluster& cluster, pipeline::FlowRun& of, kernel::RunContext fixed,
           Inputs::Checked& checked)
    : run(of),
      context(std::move(fixed)),
      inputs(
          run.engine(), std::bind_front(&Cluster::Locate, &cluster),
          [this] { return NewFolder(FolderOf(run)); }, checked),
      sql(Settings::From(run.flow.definition.scope.configuration), context.query_time_micros,
          [this](const kernel::Source& source, const Wanted& wanted) {
            const auto found = context.tables.find(&source);
            return inputs.Scan(found == context.tables.end() ? source.Snapshot() : found->second,
                               source, wanted);
          }),
      cluster_(cluster),
      settings_(SessionSettings(run.flow.definition.scope.configuration)) {}

Work::~Work() {
  for (const std::string& folder : doomed_) {
    try {
      run.engine().files().RemoveTree(folder);
    } catch (const Error&) {  // No commit names it, so it does no harm.
    }
  }
}

std::string Work::FolderOf(const pipeline::FlowRun& run) {
  return run.checkpoint.folder() + "/spark";
}

std::string Work::NewFolder(const std::string& parent) {
  return *doomed_.insert(storage::JoinPath(parent, "spark-" + NewUuid())).first;
}

Rows Work::Of(const kernel::RelPtr& rel, bool arrival) {
  Rows rows{sql.Plan(*rel, arrival), SchemaOf(rel->output)};
  if (arrival) rows.columns.push_back({kArrival, DataType::Array(TypeId::kLong)});
  return rows;
}

Answer Work::Run(const Job& job) {
  try {
    return cluster_.client.Run(job, inputs.all(), settings_, run.stop);
  } catch (const Error& error) {
    throw Error(error.error_class(), "{}", inputs.Redact(error.message())).Hint(error.hint());
  }
}

Answer Work::Ask(std::string rows, Texts metrics) {
  return Run({std::move(rows), std::move(metrics)});
}

Written Work::Write(Job job, const std::string& parent, size_t indexed) {
  const kernel::Engine& engine = run.engine();
  const std::string folder = NewFolder(parent);
  job.output->folder = cluster_.Locate(folder);
  Written written{Run(job)};
  ListData(engine.files(), folder, std::string(storage::BaseName(folder)), written.files);
  Schema columns = job.output->columns;
  columns.resize(std::min(indexed, columns.size() - job.output->partition_by.size()));
  ParallelFor(written.files.size(), [&](size_t i) {
    WrittenFile& file = written.files[i];
    const kernel::ParquetFile footer(engine, file.info.path);
    for (const auto& group : footer.row_groups()) file.rows += group.rows;
    file.statistics = delta::FooterStatistics(footer, columns);
    if (file.rows == 0) engine.files().Remove(file.info.path);
  });
  std::erase_if(written.files, [](const WrittenFile& file) { return file.rows == 0; });
  int64_t rows = 0;
  for (const WrittenFile& file : written.files) rows += file.rows;
  if (rows == 0) engine.files().RemoveTree(folder);
  if (rows > 0 && job.output->folder.starts_with(kLocal))
    Flush(job.output->folder.substr(kLocal.size()));
  if (rows == written.written_rows) return written;
  throw Error("SPARK_STORAGE_NOT_SHARED", "Spark wrote {} rows to {}, and {} are there",
              written.written_rows, job.output->folder, rows)
      .Hint(
          "keep the warehouse in an object store, or on a disk that every machine has at that "
          "path");
}

Saved Work::Save(Job job, Schema columns) {
  Texts names;
  job.output = {"", StoredOf(columns, names)};
  job.Select(names);
  Saved saved{Write(std::move(job), FolderOf(run))};
  Texts paths;
  for (const WrittenFile& file : saved.files) paths.push_back(file.info.path);
  saved.rows = Restore(std::move(paths), std::move(columns));
  return saved;
}

Rows Work::Restore(Texts paths, Schema columns) {
  Texts names, values;
  const Schema stored = StoredOf(columns, names);
  for (const Field& field : columns) {
    const bool is_stored = !paths.empty() && !field.type.Is(TypeId::kVoid);
    values.push_back(is_stored ? CastSql(fmt::format("c{}", values.size()), field.type)
                               : ValueSql({}, field.type));
  }
  Texts items = Aliased(values, FieldNames(columns));
  if (paths.empty()) return {Select(items, "SELECT 0", "WHERE false"), std::move(columns)};
  if (items.empty()) items = {"nothing"};
  return {inputs.Add({"parquet", std::move(paths), stored, {}, std::move(items)}),
          std::move(columns)};
}

void Work::Keep(const Saved& saved) {
  for (const WrittenFile& file : saved.files)
    doomed_.erase(file.info.path.substr(0, file.info.path.rfind('/')));
}

void Work::Commit(pipeline::Manifest manifest, delta::Transaction transaction) {
  ThrowIfCanceled(run.stop);
  // A commit that throws may have landed.
  std::erase_if(doomed_, [own = FolderOf(run) + "/"](const auto& folder) {
    return !folder.starts_with(own);
  });
  run.Commit(std::move(manifest), std::move(transaction));
}

}  // namespace headrace::spark
