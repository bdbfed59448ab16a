#include "features/records.h"
#include "pipeline/project/source_files.h"
#include "server/calls/calls.h"
#include "server/pipelines/pipeline_host.h"
#include "storage/local_file_system.h"

// Pipelines and their updates, in the shapes of Databricks' REST API.
namespace headrace::server {
namespace {

using Update = Activity::Update;

constexpr int kLinesAround = 2;
constexpr size_t kLatestUpdates = 5;

Json Brief(const Update& update) {
  int64_t rows = 0, dropped = 0;
  for (const auto& [name, tally] : update.flows) {
    rows += tally.rows;
    dropped += tally.dropped;
  }
  Json json = update.request;
  json.update({{"update_id", update.id},
               {"state", update.state},
               {"creation_time", update.start_millis},
               {"rows", rows},
               {"dropped", dropped}});
  if (update.IsOver()) json["end_time"] = update.end_millis;
  if (!update.faults.empty()) json["error"] = update.faults.back().at("message");
  return json;
}

Json Latest(const Activity& activity, size_t count) {
  Json updates = Json::array();
  for (const Update& update : activity.updates | std::views::reverse | std::views::take(count))
    updates.push_back(Brief(update));
  return updates;
}

Json Describe(const Call& call, const std::string& id, const std::string& name) {
  // The state is read last, so that it is never IDLE beside an update that is not over.
  Json latest = call.pipelines.JournalOf(name).Look(
      [](const Activity& activity) { return Latest(activity, kLatestUpdates); });
  const bool runs = !latest.empty() && !latest[0].contains("end_time");
  const auto runner = call.pipelines.RunnerOf(name);
  Json json = {{"pipeline_id", id},
               {"name", name},
               {"state", runs ? "RUNNING" : "IDLE"},
               {"latest_updates", std::move(latest)},
               {"hosted", runner != nullptr},
               {"can_run", runner && call.access().Has("RUN", Securable::Pipeline(name))}};
  if (!runner) return json;
  const Runner::Status status = runner->status();
  if (status.state != "IDLE") json["state"] = status.state;
  const PipelineSpec& spec = *status.hosted.spec;
  json["spec"] = {{"name", name},
                  {"catalog", spec.project.scope.defaults.catalog},
                  {"schema", spec.project.scope.defaults.schema},
                  {"continuous", spec.project.continuous},
                  {"development", !spec.project.production}};
  for (const Schedule& schedule : spec.schedules) {
    json["schedules"].push_back(
        schedule.cron.empty()
            ? Json{{"job", schedule.job}, {"period_seconds", schedule.period_seconds}}
            : Json{{"job", schedule.job},
                   {"quartz_cron_expression", schedule.cron},
                   {"timezone_id", schedule.zone}});
  }
  if (const auto& deployment = status.hosted.deployment)
    json["deployment"] = {{"number", deployment->number}, {"time", deployment->time_millis}};
  return json;
}

std::shared_ptr<Runner> RunnerOf(const Call& call) {
  const std::string name = PipelineOf(call, "RUN");
  if (auto runner = call.pipelines.RunnerOf(name)) return runner;
  throw Error("RESOURCE_CONFLICT", "this server does not host the pipeline '{}'", name)
      .Hint("deploy it, or give its folder to `headrace serve`");
}

bool FlagOf(const Fields& field) {
  if (field && !field.json().is_boolean()) throw field.Invalid("must be true or false");
  return field && field.json().get<bool>();
}

/// Adds the lines around the fault, unless the file has changed since. A relative path is that of
/// a hosted pipeline, or else from a folder that is not known.
void AddSource(Json& fault, bool is_hosted) {
  const std::string path = fault.value("file", "");
  const bool is_code = Lower(path).ends_with(".sql") || Lower(path).ends_with(".py");
  if (!is_code || !(is_hosted || path.starts_with('/'))) return;
  const auto file = storage::LocalFileSystem()->Stat(path);
  if (!file || file->modified_micros / 1000 > fault.at("time").get<int64_t>()) return;
  const std::vector<std::string> lines = SplitText(pipeline::ReadProjectFile(path), '\n');
  const int64_t line = fault.at("line");
  const int64_t last = std::min(line + kLinesAround, std::ssize(lines) - lines.back().empty());
  for (int64_t number = std::max<int64_t>(line - kLinesAround, 1); number <= last; ++number)
    fault["source"].push_back({{"line", number}, {"text", Excerpt(lines[number - 1], 500)}});
}

}  // namespace

std::string PipelineOf(const Call& call, const char* privilege) {
  const std::string& id = call.parts.at("pipeline");
  const auto name =
      call.warehouse.catalog().Look([&](const auto& names) { return names.PipelineName(id); });
  if (!name) throw Error(features::kNotFound, "there is no pipeline with the id '{}'", Excerpt(id));
  call.access().Require(privilege, Securable::Pipeline(*name));
  return *name;
}

Json ListPipelines(const Call& call) {
  if (call.query.Has("filter")) throw Unsupported("a `filter` of pipelines");
  std::map<std::string, std::string> ids;
  call.warehouse.catalog().Look([&](const catalog::Names& names) {
    for (const std::string& record : names.RecordsOf("pipeline", "")) {
      const std::string id = Json::parse(record).at("id");
      ids[*names.PipelineName(id)] = id;
    }
  });
  Json all = Json::array();
  const warehouse::Access access = call.access();
  for (const auto& [name, id] : ids) {
    if (access.Has("VIEW", Securable::Pipeline(name))) all.push_back(Describe(call, id, name));
  }
  return {{"statuses", all}};
}

Json GetPipeline(const Call& call) {
  return Describe(call, call.parts.at("pipeline"), PipelineOf(call));
}

Json StartUpdate(const Call& call) {
  const auto runner = RunnerOf(call);
  const Json body = call.body.empty() ? Json::object() : ParseJson(call.body, "the request");
  const Fields given = Fields(body).Allow(
      {"full_refresh", "refresh_selection", "full_refresh_selection", "confirmed", "cause"});
  const pipeline::Selection selection{.refresh = given["refresh_selection"].Texts(),
                                      .full_refresh = given["full_refresh_selection"].Texts(),
                                      .full_refresh_all = FlagOf(given["full_refresh"]),
                                      .is_confirmed = FlagOf(given["confirmed"])};
  if (selection.full_refresh_all && !(selection.refresh.empty() && selection.full_refresh.empty()))
    throw given["full_refresh"].Invalid("is of all tables, and goes with no selection");
  if (const auto id = runner->Start({Excerpt(given["cause"].TextOr("API_CALL")), selection}))
    return {{"update_id", *id}};
  throw Error("RESOURCE_CONFLICT", "an update of '{}' is running", PipelineOf(call, "RUN"))
      .Hint("wait for it to end, or stop it");
}

Json StopPipeline(const Call& call) {
  RunnerOf(call)->Stop();
  return Json::object();
}

Json ListUpdates(const Call& call) {
  const int64_t count = call.query.Int("max_results", 100);
  if (count < 1) throw Error(features::kInvalid, "`max_results` must be positive");
  return {
      {"updates", call.pipelines.JournalOf(PipelineOf(call)).Look([&](const Activity& activity) {
         return Latest(activity, count);
       })}};
}

Json GetUpdate(const Call& call) {
  const std::string name = PipelineOf(call);
  const std::string& id = call.parts.at("update");
  Json json = call.pipelines.JournalOf(name).Look([&](const Activity& activity) {
    const auto update = std::ranges::find(activity.updates, id, &Update::id);
    if (update == activity.updates.end()) {
      throw Error(features::kNotFound, "'{}' is not among the latest updates of '{}'", Excerpt(id),
                  name)
          .Hint("event_log() has them all");
    }
    Json whole = Brief(*update);
    whole["errors"] = update->faults;
    whole["flows"] = Json::array();
    for (const auto& [flow, tally] : update->flows) {
      whole["flows"].push_back({{"name", flow},
                                {"status", tally.status},
                                {"rows", tally.rows},
                                {"dropped", tally.dropped}});
    }
    return whole;
  });
  json["pipeline_id"] = call.parts.at("pipeline");
  if (call.access().Has("MANAGE", Securable::Pipeline(name))) {
    for (Json& fault : json["errors"]) AddSource(fault, call.pipelines.RunnerOf(name) != nullptr);
  }
  return {{"update", json}};
}

}  // namespace headrace::server
