#include "server/calls/calls.h"
#include "server/page.h"
#include "server/pipelines/pipeline_host.h"

namespace headrace::server {
namespace {

using Route = Router::Route;

template <Json (*answer)(const Call&)>
std::string AsText(const Call& call) {
  return JsonText(answer(call));
}

template <Json (*answer)(const Call&)>
Route Get(std::string path) {
  return {"GET", std::move(path), {AsText<answer>}};
}

template <Json (*answer)(const Call&)>
Route Post(std::string path) {
  return {"POST", std::move(path), {AsText<answer>}};
}

template <const std::string_view& content>
Route File(std::string path, const char* content_type) {
  return {"GET",
          std::move(path),
          {[](const Call&) { return std::string(content); }, content_type,
           /*is_public=*/true}};
}

std::string AnswerForStreams(const Call& call) { return features::Answer(call, call); }

/// It tells a caller without a token no more than whether the warehouse can be read.
std::string CheckHealth(const Call& call) {
  try {
    call.warehouse.catalog().Look([](const catalog::Names&) {});
  } catch (const Error&) {
    throw Error("WAREHOUSE_UNAVAILABLE", "the catalog cannot be read");
  }
  return R"({"status":"ok"})";
}

std::string ReportMetrics(const Call& call) {
  const warehouse::Access access = call.access();
  return call.pipelines.metrics().Text(
      [&](const std::string& name) { return access.Has("VIEW", Securable::Pipeline(name)); });
}

std::vector<Route> AllRoutes() {
  const std::string pipelines = "/api/2.0/pipelines", unity = "/api/2.1/unity-catalog";
  return {
      File<page::kHtml>("/", "text/html; charset=utf-8"),
      File<page::kScript>("/page.js", "text/javascript; charset=utf-8"),
      File<page::kStyle>("/page.css", "text/css; charset=utf-8"),
      File<page::kIcon>("/icon.svg", "image/svg+xml"),
      File<page::kLicenses>("/licenses.txt", "text/plain; charset=utf-8"),
      {"GET", "/health", {.answer = CheckHealth, .is_public = true}},
      {"GET", "/metrics", {ReportMetrics, "text/plain; version=0.0.4; charset=utf-8"}},
      Get<ListPipelines>(pipelines),
      Get<GetPipeline>(pipelines + "/:pipeline"),
      Post<StartUpdate>(pipelines + "/:pipeline/updates"),
      Get<ListUpdates>(pipelines + "/:pipeline/updates"),
      Get<GetUpdate>(pipelines + "/:pipeline/updates/:update"),
      Post<StopPipeline>(pipelines + "/:pipeline/stop"),
      Get<GetGraph>(pipelines + "/:pipeline/graph"),
      Get<GetDataset>(pipelines + "/:pipeline/dataset"),
      Post<RunSql>("/api/headrace/sql"),
      Post<OpenSqlSession>("/api/headrace/sql/sessions"),
      Get<ListCatalogs>(unity + "/catalogs"),
      Get<GetCatalog>(unity + "/catalogs/:name"),
      Get<ListSchemas>(unity + "/schemas"),
      Get<GetSchema>(unity + "/schemas/:name"),
      Get<ListTables>(unity + "/tables"),
      Get<GetTable>(unity + "/tables/:name"),
      Get<ListVolumes>(unity + "/volumes"),
      Get<GetVolume>(unity + "/volumes/:name"),
      Post<GetTableCredentials>(unity + "/temporary-table-credentials"),
      {features::kWildcard, features::kWildcard, {AnswerForStreams}},
  };
}

}  // namespace

const Router& Routes() {
  static const Router kRouter{AllRoutes()};
  return kRouter;
}

}  // namespace headrace::server
