#include "base/backoff.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/uuid.h"
#include "features/backfill.h"
#include "features/bus.h"
#include "features/calls.h"
#include "features/columns.h"
#include "features/decoding.h"
#include "features/privileges.h"
#include "features/queries.h"
#include "features/records.h"
#include "features/usage.h"
#include "pipeline/update/update.h"
#include "sql/parser.h"

namespace headrace::features {
namespace {

using warehouse::Warehouse;

Json Shown(Warehouse& warehouse, const Stream& stream) {
  Json shown = stream.json();
  shown.erase("headrace");
  Json& status = shown["status"] = Usage::Read(warehouse, stream.PipelineName());
  status["state"] = !Host::IsRunning(warehouse) ? "NO_SERVER"
                    : status.contains("error")  ? "RETRYING"
                                                : "RUNNING";
  if (stream.fields()["ingestion_config"]["backfill_source"])
    status["backfill"] = stream.AwaitsBackfill() ? "WAITING" : "DONE";
  return shown;
}

void CheckPaths(const Stream& stream, const Schema& columns) {
  const Fields all = stream.fields();
  const auto lacking = [](const Fields& path) {
    return path.Invalid(fmt::format("is '{}', which the schemas lack", path.Text()));
  };
  for (const Fields& path : all["excluded_columns"].Items()) {
    if (path.Checked([&] { return HasField(DataType::Struct(columns), PathOf(path)); })) continue;
    if (all["schema_config"]["direct_schemas"]) throw lacking(path);
    Warn(lacking(path).message() + " so far");  // A registry may gain it later.
  }
  for (const Fields& path : all["ingestion_config"]["deduplication_columns"].Items()) {
    if (!TypeAt(DataType::Struct(columns), PathOf(path))) throw lacking(path);
  }
}

/// Throws unless the Stream's pipeline can run, also over the table that it may have.
void Check(const Call& call, const Stream& stream, const Schema& columns) {
  CheckPaths(stream, columns);
  if (const Fields filter = stream.fields()["record_type_filter"]) {
    ExpressionSql(filter);
    session::Session session(call.warehouse, call.scope);
    const plan::ResolvedQuery row{MakeScan(kernel::FixedSource(columns, nullptr, "a record")),
                                  columns};
    filter.Checked([&] {
      plan::ResolveCondition(*sql::ParseExpression(filter.Text()), row, session,
                             {"a Stream's filter"});
    });
  }
  pipeline::Progress progress;
  const std::vector<Error> errors =
      DryRun(call.warehouse, stream.Ingestion(call.warehouse, /*reads=*/false), {}, progress);
  if (!errors.empty()) throw Error(errors[0]);
}

/// Makes the Stream's table, or gives it its new columns, and reads no record.
void SetUpTable(Warehouse& warehouse, const Stream& stream) {
  pipeline::Progress progress;
  const std::vector<Error> errors =
      RunUpdate(warehouse, stream.Ingestion(warehouse, /*reads=*/false), {}, progress);
  if (!errors.empty()) throw Error(errors[0]);
}

/// Returns when the table has each field of the Stream's rows. A server adds them as it starts the
/// ingestion again.
void AwaitFields(Warehouse& warehouse, const Stream& stream) {
  const warehouse::Scope scope =
      stream.RowsScope(warehouse, OpenTopics(warehouse, stream.fields()));
  const DataType wanted = DataType::Struct(Resolve(warehouse, scope, stream.RowsSql()).schema);
  const delta::LogPtr log = warehouse.LogOf(warehouse.Get(stream.table));
  for (int tries = 0; tries < 3000; ++tries) {
    if (HasAllFields(DataType::Struct(log->Latest()->metadata.schema), wanted)) return;
    if (!Host::IsRunning(warehouse)) return SetUpTable(warehouse, stream);
    SleepFor(std::chrono::milliseconds(20), {});
  }
  Warn(fmt::format("{} lacks its new fields until its ingestion starts again",
                   stream.table.ToString()));
}

/// Waits for its ingestion to stop, which it does once the catalog lacks the Stream.
void RemoveTable(Warehouse& warehouse, const Stream& stream) {
  const std::string folder = warehouse.PipelineFolder(stream.PipelineName());
  std::unique_ptr<storage::Lock> lock;
  for (int tries = 0; !(lock = warehouse.files().TryLock(folder + "/lock")); ++tries) {
    if (tries == 3000)
      throw Error("PIPELINE_ALREADY_RUNNING", "the ingestion into {} does not stop",
                  stream.table.ToString());
    SleepFor(std::chrono::milliseconds(20), {});
  }
  const std::optional<catalog::Relation> table = warehouse.Find(stream.table);
  if (table && table->pipeline == stream.PipelineName()) warehouse.Drop(*table);
  warehouse.catalog().Update([&](catalog::NamesEditor& names) {
    catalog::Protection{catalog::Securable::Pipeline(stream.PipelineName())}.Store(names);
  });
  warehouse.EventLogOf(stream.PipelineName())->AwaitCheckpoints();
  warehouse.files().RemoveTree(folder);
}

Stream Named(const Call& call, std::string_view privilege) {
  Stream stream(Records::Streams(call.warehouse).Get(call.FullName()));
  Require(call, privilege, stream);
  return stream;
}

std::vector<Json> Readable(const Call& call) {
  std::vector<Json> all = Records::Streams(call.warehouse).All(PrefixOf(call));
  std::erase_if(all, [&](const Json& json) { return !Has(call, "SELECT", Stream(json)); });
  return all;
}

Json WithoutNulls(Json json) {
  for (auto at = json.begin(); json.is_object() && at != json.end();)
    at = at->is_null() ? json.erase(at) : (*at = WithoutNulls(std::move(*at)), ++at);
  return json;
}

}  // namespace

Json CreateStream(const Call& call) {
  Warehouse& warehouse = call.warehouse;
  const Fields given(call.body);
  given.Allow({"name", "source_config", "connection_config", "schema_config", "ingestion_config",
               "record_type_filter", "excluded_columns", "description"});
  const Fields ingestion =
      given["ingestion_config"].Allow({"ingestion_destination", "backfill_source",
                                       "deduplication_columns", "tags", "budget_policy_id"});
  ingestion["tags"].TextMap();
  Json json = WithoutNulls(call.body);
  json["headrace"] = {{"pipeline", "stream-" + NewUuid()}, {"created_micros", NowMicros()}};
  const Stream draft(json);
  const Records streams = Records::Streams(warehouse);
  const warehouse::Access access = call.access();
  for (const catalog::TableName& name : {draft.name, draft.table})
    access.Require("CREATE TABLE", catalog::Securable::Of(name.parent));
  RequireLogin(warehouse, access, draft);
  RequireBackfill(access, draft);
  streams.CheckFree(draft.name.ToString());
  if (warehouse.Find(draft.table))
    throw ingestion["ingestion_destination"]["delta_table_name"].Invalid(
        "names a table that exists already");
  const Schema columns = draft.DecodedColumns(warehouse);
  Check(call, draft, columns);
  if (draft.AwaitsBackfill()) Backfill(warehouse, draft).Check(columns);
  const auto topics = OpenTopics(warehouse, given);
  json["headrace"]["start"] = Json::parse(given["source_config"].Checked(
      [&] { return topics->OpenLive(std::nullopt, {})->Tell().json; }));

  try {
    SetUpTable(warehouse, draft);
    // One pipeline does the work of Databricks' jobs too, and so they take their number from it.
    const std::string id = *warehouse.catalog().Look(
        [&](const auto& names) { return names.PipelineId(draft.PipelineName()); });
    const int64_t number = std::stoll(id.substr(0, 8), nullptr, 16);
    json["ingestion_config"].update({{"ingestion_pipeline_id", id}, {"ingestion_job_id", number}});
    if (draft.AwaitsBackfill()) json["ingestion_config"]["backfill_job_id"] = number;
    json["create_time"] = json["update_time"] = TimeText();
    json["created_by"] = json["updated_by"] = UserOf(call);
    warehouse.catalog().Update([&](catalog::NamesEditor& names) {
      access.Own(names, catalog::Securable::Of(draft.table));
      access.Own(names, catalog::Securable::Pipeline(draft.PipelineName()));
    });
    streams.Add(draft.name.ToString(), json);
  } catch (const Error&) {
    RemoveTable(warehouse, draft);
    throw;
  }
  return Shown(warehouse, Stream(json));
}

Json GetStream(const Call& call) { return Shown(call.warehouse, Named(call, "SELECT")); }

Json ListStreams(const Call& call) {
  Json page = Page(call, "streams", Readable(call));
  for (Json& stream : page["streams"]) {
    stream = Shown(call.warehouse, Stream(stream));
    if (!call.query.Bool("include_schemas", false)) stream.erase("schema_config");
  }
  return page;
}

Json UpdateStream(const Call& call) {
  const Records streams = Records::Streams(call.warehouse);
  const Json before = Named(call, "MANAGE").json(), body = WithoutNulls(call.body);
  const Fields given = Fields(body).Allow({"name", "schema_config", "excluded_columns"});
  if (!given["schema_config"] && !given["excluded_columns"])
    throw given.Invalid("needs schema_config or excluded_columns");
  Json after = before;
  if (const Fields config = given["schema_config"]) {
    const Fields stored = Fields(before)["schema_config"]["direct_schemas"];
    if (!stored) throw config.Invalid("cannot change for a Stream that follows a schema registry");
    const Fields schemas =
        config.Allow({"direct_schemas"})["direct_schemas"].Allow({"key_schema", "payload_schema"});
    for (const auto& [side, schema] : schemas.json().items()) {
      CheckCompatible(stored[side], schemas[side]);
      after["schema_config"]["direct_schemas"][side] = schema;
    }
  }
  if (given["excluded_columns"]) after["excluded_columns"] = given["excluded_columns"].Texts();
  after.update({{"update_time", TimeText()}, {"updated_by", UserOf(call)}});
  const Stream stream(after);
  Check(call, stream, stream.DecodedColumns(call.warehouse));
  streams.Replace(call.FullName(), before, after);
  AwaitFields(call.warehouse, stream);
  return Shown(call.warehouse, stream);
}

Json DeleteStream(const Call& call) {
  const Stream stream = Named(call, "MANAGE");
  const Records materialized = Records::Materialized(call.warehouse);
  for (const Json& one : materialized.All()) {
    if (one.at("headrace").value("stream", "") == call.FullName())
      materialized.Remove(one.at("materialized_feature_id"));
  }
  Records::Streams(call.warehouse).Remove(call.FullName());
  RemoveTable(call.warehouse, stream);
  return Json::object();
}

Json ReportUsage(const Call& call) {
  Json report = {{"streams", Json::object()}, {"tags", Json::object()}};
  for (const Json& json : Readable(call)) {
    const Stream stream(json);
    const Json usage = Usage::Read(call.warehouse, stream.PipelineName());
    const auto add_to = [&](Json& total) {
      if (total.is_null()) total = {{"records", 0}, {"cpu_seconds", 0.0}};
      total["records"] = total["records"].get<int64_t>() + usage.at("records").get<int64_t>();
      total["cpu_seconds"] =
          total["cpu_seconds"].get<double>() + usage.at("cpu_seconds").get<double>();
    };
    add_to(report["streams"][stream.name.ToString()]);
    const Fields ingestion = stream.fields()["ingestion_config"];
    for (const auto& [key, value] : ingestion["tags"].TextMap()) add_to(report["tags"][key][value]);
    if (const Fields policy = ingestion["budget_policy_id"])
      add_to(report["budget_policies"][policy.Text()]);
  }
  return report;
}

}  // namespace headrace::features
