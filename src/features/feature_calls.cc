#include <algorithm>

#include "base/uuid.h"
#include "features/calls.h"
#include "features/materialization.h"
#include "features/privileges.h"
#include "features/records.h"

namespace headrace::features {
namespace {

std::vector<Json> MaterializationsOf(const Call& call, const std::string& feature) {
  std::vector<Json> all = Records::Materialized(call.warehouse).All();
  std::erase_if(
      all, [&](const Json& one) { return !feature.empty() && one.at("feature_name") != feature; });
  for (Json& one : all) one.erase("headrace");
  return all;
}

Json Completed(const Call& call, const Fields& given) {
  Json json =
      given
          .Allow({"feature_name", "online_store_config", "offline_store_config", "streaming_mode",
                  "table_trigger", "cron_schedule_trigger", "tags", "budget_policy_id"})
          .json();
  const bool is_online = !!given["online_store_config"];
  const Fields store = given[is_online ? "online_store_config" : "offline_store_config"];
  store.Allow({"catalog_name", "schema_name", "table_name_prefix",
               is_online ? "online_store_name" : "schema_name"});
  const std::string id = NewUuid(), name = given["feature_name"].Name().ToString();
  const auto table =
      catalog::TableName::Of({store["catalog_name"].Text(), store["schema_name"].Text(),
                              store["table_name_prefix"].Text() + "_" + id.substr(0, 8)},
                             {});
  const Feature feature(
      given["feature_name"].Checked([&] { return Records::Features(call.warehouse).Get(name); }));
  feature.Check(call.warehouse, call.scope);
  RequireUpkeep(call.warehouse, call.access(), feature, given);
  call.access().Require("CREATE TABLE", catalog::Securable::Of(table.parent));
  for (const Json& other : MaterializationsOf(call, name)) {
    if (other.at("is_online") == is_online)
      throw Error("RESOURCE_ALREADY_EXISTS", "{} is materialized {} already", name,
                  is_online ? "online" : "offline");
  }
  json.update({{"feature_name", name},
               {"materialized_feature_id", id},
               {"is_online", is_online},
               {"table_name", table.ToString()},
               {"created_by", UserOf(call)},
               {"headrace", {{"principal", call.scope.principal}}}});
  if (feature.stream) json["headrace"]["stream"] = feature.stream->ToString();
  return json;
}

void CheckSawteeth(const Call& call, const std::vector<Json>& wanted) {
  for (const Json& one : wanted) {
    const std::string name = one.at("feature_name");
    if (Feature(Records::Features(call.warehouse).Get(name)).window.kind != "sawtooth") continue;
    if (std::ranges::count(wanted, name, [](const Json& other) {
          return other.at("feature_name").get<std::string>();
        }) != 2)
      throw Error(kInvalid,
                  "{} has a sawtooth window, and needs both online_config and offline_config",
                  name);
  }
}

}  // namespace

Json CreateFeature(const Call& call) {
  const Fields given(call.body);
  given.Allow({"full_name", "source", "function", "entities", "timeseries_column", "description"});
  const catalog::TableName name = given["full_name"].Name();
  call.access().Require("CREATE FUNCTION", catalog::Securable::Of(name.parent));
  Feature(call.body).Check(call.warehouse, call.scope);
  Json json = call.body;
  json.update({{"created_at", TimeText()}, {"created_by", UserOf(call)}});
  Records::Features(call.warehouse).Add(name.ToString(), json);
  return json;
}

Json GetFeature(const Call& call) {
  Json json = Records::Features(call.warehouse).Get(call.FullName());
  if (!MayRead(call, Feature(json))) RequireValues(call, Feature(json));
  return json;
}

Json ListFeatures(const Call& call) {
  std::vector<Json> all = Records::Features(call.warehouse).All(PrefixOf(call));
  std::erase_if(all, [&](const Json& json) { return !MayRead(call, Feature(json)); });
  return Page(call, "features", std::move(all));
}

Json DeleteFeature(const Call& call) {
  const Json json = Records::Features(call.warehouse).Get(call.FullName());
  RequireMaker(call, json, Fields(json)["full_name"].Name().parent);
  if (!MaterializationsOf(call, call.FullName()).empty())
    throw Error(kInvalid, "{} is materialized", call.FullName())
        .Hint("call delete_materialized_feature first");
  Records::Features(call.warehouse).Remove(call.FullName());
  return Json::object();
}

Json WriteTrainingSql(const Call& call) {
  const Fields given = Fields(call.body).Allow({"feature", "labels"});
  const Feature feature(given["feature"].json());
  const std::vector<std::string> columns = feature.Check(call.warehouse, call.scope);
  const std::string rows = feature.TableIn(call.warehouse).ToString();
  const std::string labels =
      given["labels"] ? QuoteName(given["labels"].Text()) : feature.ChangesSql(rows);
  return {{"sql", feature.PointInTimeSql(rows, labels)}, {"source_columns", columns}};
}

Json Materialize(const Call& call) {
  std::vector<Json> wanted;
  for (const Fields& request : Fields(call.body).Allow({"requests"})["requests"].Items())
    wanted.push_back(Completed(call, request["materialized_feature"]));
  CheckSawteeth(call, wanted);
  std::vector<Materialization> checked;
  for (const Json& one : wanted) checked.emplace_back(call.warehouse, one);
  for (const Materialization& one : checked) {
    if (!one.is_online()) one.WriteTable({});
  }
  for (Json& one : wanted) {
    Records::Materialized(call.warehouse).Add(one.at("materialized_feature_id"), one);
    one.erase("headrace");
  }
  return {{"materialized_features", wanted}, {"has_server", Host::IsRunning(call.warehouse)}};
}

Json ListMaterialized(const Call& call) {
  const std::string given = call.query.Text("feature_name", "");
  const std::string feature =
      given.empty() ? "" : Fields(Json(given), "feature_name").Name().ToString();
  std::vector<Json> all = MaterializationsOf(call, feature);
  std::erase_if(all, [&](const Json& one) {
    return !MayRead(call, Feature(Records::Features(call.warehouse).Get(one.at("feature_name"))));
  });
  return Page(call, "materialized_features", std::move(all));
}

Json DeleteMaterialized(const Call& call) {
  const Json one = Records::Materialized(call.warehouse).Get(call.name);
  RequireMaker(call, one, Fields(one)["table_name"].Name().parent);
  Records::Materialized(call.warehouse).Remove(call.name);
  const auto table = call.warehouse.Find(Fields(one)["table_name"].Name());
  if (table && one.at("is_online") == false) call.warehouse.Drop(*table);
  return Json::object();
}

}  // namespace headrace::features
