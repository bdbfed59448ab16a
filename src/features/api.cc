#include "features/api.h"

#include <fmt/chrono.h>

#include "catalog/principals.h"
#include "features/privileges.h"
#include "features/records.h"
#include "features/router.h"

namespace headrace::features {
namespace {

using Kind = Records (*)(warehouse::Warehouse&);

template <Kind kind, bool has_parts>
Json Get(const Call& call) {
  return kind(call.warehouse).Get(has_parts ? call.FullName() : call.name);
}

template <Kind kind, bool has_parts>
Json Delete(const Call& call) {
  const auto schema =
      has_parts ? std::optional(Fields(Json(call.name), "name").Name().parent) : std::nullopt;
  RequireMaker(call, Get<kind, has_parts>(call), schema);
  kind(call.warehouse).Remove(has_parts ? call.FullName() : call.name);
  return Json::object();
}

using CallRouter = Router<Json (*)(const Call&)>;

std::vector<CallRouter::Route> Routes() {
  const std::string base = "/api/2.0/feature-engineering/";
  const std::string stores = "/api/2.0/feature-store/online-stores",
                    endpoints = "/api/2.0/serving-endpoints";
  return {
      {"POST", "/serving-endpoints/*/invocations", Invoke},
      {"POST", base + "streams", CreateStream},
      {"GET", base + "streams", ListStreams},
      {"GET", base + "streams:usage", ReportUsage},
      {"GET", base + "streams/*", GetStream},
      {"PATCH", base + "streams/*", UpdateStream},
      {"DELETE", base + "streams/*", DeleteStream},
      {"POST", base + "features", CreateFeature},
      {"GET", base + "features", ListFeatures},
      {"POST", base + "features:trainingSql", WriteTrainingSql},
      {"GET", base + "features/*", GetFeature},
      {"DELETE", base + "features/*", DeleteFeature},
      {"POST", base + "materialized-features:batchCreate", Materialize},
      {"GET", base + "materialized-features", ListMaterialized},
      {"DELETE", base + "materialized-features/*", DeleteMaterialized},
      {"POST", base + "feature-specs", CreateSpec},
      {"GET", base + "feature-specs/*", Get<Records::Specs, true>},
      {"DELETE", base + "feature-specs/*", Delete<Records::Specs, true>},
      {"POST", stores, CreateStore},
      {"GET", stores,
       [](const Call& call) {
         return Page(call, "online_stores", Records::Stores(call.warehouse).All());
       }},
      {"GET", stores + "/*", Get<Records::Stores, false>},
      {"DELETE", stores + "/*", DeleteStore},
      {"POST", endpoints, CreateEndpoint},
      {"GET", endpoints + "/*", Get<Records::Endpoints, false>},
      {"DELETE", endpoints + "/*", Delete<Records::Endpoints, false>},
  };
}

}  // namespace

std::string Answer(const Caller& caller, const Request& request) {
  static const CallRouter kRouter{Routes()};
  auto [answer, parts] = kRouter.Find(request.method, request.path);
  Json body = request.body.empty() ? Json() : ParseJson(request.body, "the request");
  return JsonText(answer({caller, std::move(parts[kWildcard]), request.query, std::move(body)}));
}

Json Page(const Call& call, const char* member, std::vector<Json> all) {
  const int64_t first = std::clamp<int64_t>(call.query.Int("page_token", 0), 0, std::ssize(all));
  const int64_t size = call.query.Int("page_size", std::ssize(all) + 1);
  if (size <= 0) throw Error(kInvalid, "`page_size` must be positive");
  const int64_t end = first + std::min(size, std::ssize(all) - first);
  Json page;
  page[member] = std::vector(all.begin() + first, all.begin() + end);
  if (end < std::ssize(all)) page["next_page_token"] = std::to_string(end);
  return page;
}

std::string PrefixOf(const Call& call) {
  std::string prefix;
  std::vector<std::string> parts = SplitText(call.query.Text("parent", ""), '.');
  if (call.query.Has("catalog_name"))
    parts = {*call.query.Get("catalog_name"), call.query.Text("schema_name", "")};
  for (const std::string& part : parts)
    prefix += part.empty() ? "" : sql::FormatName({Lower(part)}) + ".";
  return prefix;
}

std::string TimeText() {
  return fmt::format(
      "{:%FT%T}Z", std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()));
}

std::string UserOf(const Call& call) {
  return call.scope.principal.empty() ? catalog::LocalAccount() : call.scope.principal;
}

}  // namespace headrace::features
