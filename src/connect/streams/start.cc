#include <nlohmann/json.hpp>

#include "base/key_table.h"
#include "base/uuid.h"
#include "connect/server/calls.h"
#include "connect/streams/sinks.h"
#include "pipeline/update/update.h"
#include "storage/private_folder.h"

// writeStream.start, as a pipeline of one flow into one sink.
namespace headrace::connect {
namespace {

constexpr int kIdentityVersion = 1;

/// The id of the query that the checkpoint belongs to; a new one if the folder is new.
std::string QueryId(storage::FileSystem& files, const std::string& folder) {
  const std::string path = folder + "/query.json";
  if (!files.Stat(path) && files.Stat(folder + "/metadata")) {
    throw Unsupported(fmt::format("going on from Spark's checkpoint in {}", folder))
        .Hint("give a new checkpointLocation, and tell the source where to start");
  }
  files.PutIfAbsent(path, nlohmann::json{{"version", kIdentityVersion}, {"id", NewUuid()}}.dump());
  const auto stored =
      nlohmann::json::parse(files.ReadAll(path), nullptr, /*allow_exceptions=*/false);
  if (stored.is_object() && stored.value("version", 0) == kIdentityVersion) return stored.at("id");
  throw Error("CHECKPOINT_UNREADABLE", "{} is damaged, or of a later version of Headrace", path);
}

PickledFunction FunctionOf(const Message& foreach) {
  if (!foreach.Has("python_function")) throw foreach.Refusal("function", "kind of function");
  return {foreach["python_function"].Text("command"),
          foreach["python_function"].Text("python_ver")};
}

void SetTrigger(const Message& start, pipeline::Project& project) {
  Options& settings = project.scope.configuration;
  const std::string_view trigger = start.Which("trigger");
  project.continuous = trigger != "available_now" && trigger != "once";
  settings.Erase("pipelines.trigger");
  if (trigger == "once") settings.Set("pipelines.trigger", "Once");
  if (!project.continuous) return;
  settings.Set("pipelines.trigger.interval", trigger.empty() ? "0 seconds" : start.Text(trigger));
  if (trigger.empty() || trigger == "processing_time_interval") return;
  settings.Set("pipelines.trigger", "RealTime");
  settings.Set("spark.databricks.streaming.realTimeMode.enabled", "true");
}

class Starter {
 public:
  Starter(Request& request, const Message& start)
      : request_(request),
        start_(start),
        fork_(request.session().Fork()),
        options_(start.TextMap("options")),
        format_(start.Has("foreach_writer")    ? "foreach"
                : start.Has("foreach_batch")   ? "foreachbatch"
                : start.Text("format").empty() ? "delta"
                                               : Lower(start.Text("format"))),
        mode_(start.Text("output_mode").empty() ? "append" : Lower(start.Text("output_mode"))),
        state_{.run_id = NewUuid(), .name = options_.Text("queryName", start.Text("query_name"))} {}

  void Start(const Draft& result) {
    if (mode_ != "append" && mode_ != "update" && mode_ != "complete") {
      throw Error("STREAMING_OUTPUT_MODE.INVALID", "'{}' is no output mode", mode_)
          .Hint("use append, update or complete");
    }
    const sql::QueryPtr query = request_.Translate(start_["input"]);
    if (!request_.observations().empty()) throw Unsupported("`observe` on a stream");
    const plan::ResolvedQuery resolved = request_.Resolve(query);
    if (!resolved.rel->is_stream) {
      throw Error("WRITE_STREAM_NOT_ALLOWED", "writeStream needs a streaming DataFrame");
    }
    state_.plan = Explain(*resolved.rel);

    // What the checkpoint and the sink take has to hold for as long as the query runs.
    const auto checks = std::make_shared<warehouse::AccessChecks>();
    std::optional<warehouse::AccessChecks::Recording> recording(std::in_place, *checks);
    pipeline::Definition definition{ProjectOf()};
    const warehouse::Scope& scope = definition.project.scope;
    definition.datasets.push_back({.kind = pipeline::DatasetDefinition::Kind::kSink,
                                   .name = {"sink"},
                                   .scope = scope,
                                   .sink = Sink(resolved.schema)});
    recording.reset();
    // The definition keeps a temporary checkpoint for as long as the query runs.
    const auto supply = [query, checks, kept = temporary_](plan::Environment&) {
      checks->Recheck();
      checks->RecordAll();
      return query;
    };
    definition.flows.push_back({{"query"}, {"sink"}, scope, {}, supply});
    warehouse::Warehouse& warehouse = fork_->warehouse();
    pipeline::Progress progress;
    if (const auto errors = DryRun(warehouse, definition, {}, progress); !errors.empty()) {
      throw Error(errors[0]);
    }
    result["query_id"].Set("id", state_.id).Set("run_id", state_.run_id);
    result.Set("name", state_.name);
    result.Set("query_started_event_json",
               request_.session().streams().Start(warehouse, state_, std::move(definition)));
    if (!memory_) return;
    const sql::QueryPtr rows = request_.session().Offer("memory " + state_.name, memory_);
    request_.Execute({sql::CreateView{
        .name = {state_.name}, .temporary = true, .or_replace = true, .query = rows}});
  }

 private:
  pipeline::Project ProjectOf() {
    pipeline::Project project{.scope = fork_->WithSql([](auto& sql) { return sql.scope(); })};
    project.standalone_folder = CheckpointFolder(project.scope);
    project.name = state_.id = QueryId(fork_->warehouse().files(), project.standalone_folder);
    project.scope.configuration.Set("pipelines.outputMode", mode_);
    SetTrigger(start_, project);
    return project;
  }

  /// Each sink that writes a table or files, or reaches outside, needs a checkpoint at a path.
  std::string CheckpointFolder(const warehouse::Scope& scope) {
    const auto given = options_.Get("checkpointLocation");
    const auto parent = scope.configuration.Get("spark.sql.streaming.checkpointLocation");
    if (given || parent) fork_->access().Require("MODIFY", catalog::Securable::AnyFile());
    if (given) return scope.Locate(*given);
    if (parent) {
      const std::string name = state_.name.empty() ? NewUuid() : state_.name;
      return storage::JoinPath(scope.Locate(*parent), storage::PathSegment(name));
    }
    if (format_ != "foreach" && format_ != "foreachbatch" && format_ != "memory" &&
        format_ != "console" && format_ != "noop") {
      throw Error("STREAMING_CHECKPOINT_MISSING", "a stream into {} needs a checkpoint", format_)
          .Hint("set the option checkpointLocation");
    }
    temporary_ = std::make_shared<storage::PrivateFolder>();
    return temporary_->path;
  }

  pipeline::SinkDefinition Sink(const Schema& schema) {
    Options options = options_;
    options.Erase("checkpointLocation");
    options.Erase("queryName");
    if (start_.Has("path")) options.Set("path", start_.Text("path"));
    if (start_.Has("table_name") && format_ != "delta") {
      throw Unsupported(fmt::format("toTable with the format `{}`", format_));
    }
    if (!start_.Texts("clustering_column_names").empty()) {
      throw Unsupported("clusterBy on a stream").Hint("create the table first, with CLUSTER BY");
    }
    const std::vector<std::string> partitions = start_.Texts("partitioning_column_names");
    if (format_.starts_with("foreach") || format_ == "memory" || format_ == "noop") {
      KeyTable(format_ + " option", {}, UnknownKey::kWarn).Check(options);
    }
    if (format_.starts_with("foreach") && !partitions.empty())
      throw Unsupported("partitionBy with " + format_);
    if (format_.starts_with("foreach")) fork_->RequirePython();
    if (format_ == "foreach") return ForeachSink(*fork_, FunctionOf(start_["foreach_writer"]));
    if (format_ == "foreachbatch")
      return ForeachBatchSink(fork_, FunctionOf(start_["foreach_batch"]));
    if (format_ == "console") return ConsoleSink(fork_, options);
    if (format_ == "noop") return {.take = [](const auto&...) {}};
    if (format_ == "memory") {
      if (state_.name.empty())
        throw Error("INVALID_OPTION_VALUE", "a memory sink needs a queryName");
      const MemorySink memory(schema, mode_ == "complete");
      memory_ = memory.rows;
      return memory.sink;
    }
    if (format_ == "parquet" || format_ == "json" || format_ == "csv" || format_ == "text") {
      if (mode_ != "append") {
        throw Error("STREAMING_OUTPUT_MODE.UNSUPPORTED_DATASOURCE", "{} files can only be added to",
                    format_);
      }
      return FileSink(fork_,
                      {format_, options, partitions, FileWrite::IfExists::kAppend, state_.id});
    }
    if (start_.Has("table_name")) options.Set("tableName", start_.Text("table_name"));
    if (!partitions.empty()) options.Set("partitionBy", JoinText(partitions, ","));
    return {format_, options};
  }

  Request& request_;
  Message start_;
  SessionPtr fork_;
  Options options_;
  std::string format_;
  std::string mode_;
  QueryState state_;
  std::shared_ptr<storage::PrivateFolder> temporary_;
  kernel::SourcePtr memory_;
};

}  // namespace

void StartStream(Request& request, const Message& start, const Reply& reply) {
  if (request.InPipeline()) {
    throw Unsupported("writeStream in a pipeline").Hint("use create_sink and append_flow");
  }
  reply([&](const Draft& out) {
    Starter(request, start).Start(out["write_stream_operation_start_result"]);
  });
}

}  // namespace headrace::connect
