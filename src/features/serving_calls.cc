#include <algorithm>
#include <set>

#include "features/calls.h"
#include "features/online_feature.h"
#include "features/privileges.h"
#include "features/records.h"
#include "types/datetime_text.h"

namespace headrace::features {
namespace {

constexpr size_t kRecordsMax = 10'000;

std::string PlainName(const Fields& name, std::string_view marks) {
  const std::string text = name.Text();
  const auto is_plain = [&](unsigned char c) {
    return std::isalnum(c) || marks.find(c) != marks.npos;
  };
  if (text.size() <= 63 && std::ranges::all_of(text, is_plain) && std::isalnum(text[0]) &&
      std::isalnum(text.back()))
    return text;
  throw name.Invalid(
      fmt::format("may have up to 63 letters and digits, with `{}` between them", marks));
}

/// The id of each online materialization, by its feature's name.
std::map<std::string, std::string> OnlineIds(const Call& call) {
  std::map<std::string, std::string> ids;
  for (const Json& one : Records::Materialized(call.warehouse).All()) {
    if (one.at("is_online")) ids[one.at("feature_name")] = one.at("materialized_feature_id");
  }
  return ids;
}

void RequireValuesOf(const Call& call, const std::string& feature) {
  if (!call.access().IsAdmin())
    RequireValues(call, Feature(Records::Features(call.warehouse).Get(feature)));
}

Error NotOnline(const std::string& feature) {
  return Error(kInvalid, "{} is not materialized online", feature)
      .Hint("call materialize_features with an online_config");
}

}  // namespace

Json CreateStore(const Call& call) {
  const Fields given = Fields(call.body).Allow(
      {"name", "capacity", "read_replica_count", "usage_policy_id", "connection"});
  const std::string name = PlainName(given["name"], "-"), capacity = given["capacity"].Text();
  if (capacity != "CU_1" && capacity != "CU_2" && capacity != "CU_4" && capacity != "CU_8")
    throw given["capacity"].Invalid("must be CU_1, CU_2, CU_4 or CU_8");
  if (const Fields field = given["connection"]) {
    const std::string text = field.Text();
    call.access().Require("USE CONNECTION", catalog::Securable::Connection(text));
    const auto connection = call.warehouse.catalog().Look(
        [&](const auto& names) { return names.FindConnection(text); });
    if (!connection || connection->type != "POSTGRESQL")
      throw field.Invalid("must name a connection of the type POSTGRESQL");
  }
  Json json = call.body;
  json.update({{"state", "AVAILABLE"}, {"creation_time", TimeText()}, {"creator", UserOf(call)}});
  Records::Stores(call.warehouse).Add(name, json);
  return json;
}

Json DeleteStore(const Call& call) {
  RequireMaker(call, Records::Stores(call.warehouse).Get(call.name));
  for (const Json& one : Records::Materialized(call.warehouse).All()) {
    if (Fields(one)["online_store_config"]["online_store_name"].json() == call.name)
      throw Error(kInvalid, "the store holds {}", one.at("feature_name").get<std::string>());
  }
  Records::Stores(call.warehouse).Remove(call.name);
  return Json::object();
}

Json CreateSpec(const Call& call) {
  const Fields given = Fields(call.body).Allow({"name", "features", "exclude_columns"});
  Json json = {{"name", given["name"].Name().ToString()},
               {"exclude_columns", given["exclude_columns"].Texts()},
               {"creator", UserOf(call)},
               {"creation_time", TimeText()}};
  call.access().Require("CREATE FUNCTION", catalog::Securable::Of(given["name"].Name().parent));
  std::set<std::string> leaves;
  for (const Fields& feature : given["features"].Items()) {
    const catalog::TableName name = feature.Name();
    feature.Checked([&] { Records::Features(call.warehouse).Get(name.ToString()); });
    if (!leaves.insert(name.name).second) throw feature.Invalid("has the name of an earlier one");
    json["features"].push_back(name.ToString());
  }
  if (leaves.empty()) throw given["features"].Invalid("is required");
  Records::Specs(call.warehouse).Add(json["name"], json);
  return json;
}

Json CreateEndpoint(const Call& call) {
  const Fields given = Fields(call.body).Allow({"name", "config"});
  const std::string name = PlainName(given["name"], "-_");
  const Fields served = given["config"].Allow({"served_entities"})["served_entities"];
  if (served.Items().size() != 1) throw served.Invalid("must have one entity");
  const Fields spec = served.Items()[0]["entity_name"];
  const std::string spec_name = spec.Name().ToString();
  const auto ids = OnlineIds(call);
  const Json found = spec.Checked([&] { return Records::Specs(call.warehouse).Get(spec_name); });
  for (const std::string feature : found.at("features")) {
    RequireValuesOf(call, feature);
    if (!ids.contains(feature)) throw NotOnline(feature);
  }
  Json json = call.body;
  json.update({{"feature_spec_name", spec_name},
               {"creator", UserOf(call)},
               {"creation_time", TimeText()},
               {"state", "READY"}});
  Records::Endpoints(call.warehouse).Add(name, json);
  return json;
}

Json Invoke(const Call& call) {
  if (!call.host)
    throw Error("SERVING_UNAVAILABLE", "features are served over HTTP, by `headrace serve`");
  const Json spec =
      Records::Specs(call.warehouse)
          .Get(Records::Endpoints(call.warehouse).Get(call.name).at("feature_spec_name"));
  const Fields given = Fields(call.body).Allow({"dataframe_records", "as_of"});
  const Fields listed = given["dataframe_records"];
  const std::vector<Fields> records = listed.Items();
  if (records.empty() || records.size() > kRecordsMax)
    throw listed.Invalid("must have from 1 to 10,000 records");
  const int64_t now = call.host->NowMicros();
  const int64_t micros =
      given["as_of"] ? ParseTimestamp(given["as_of"].Text(), {}).value_or(INT64_MIN) : now;
  if (micros < now) throw given["as_of"].Invalid("must be a time that is not past");

  Json outputs = listed.json();
  const auto ids = OnlineIds(call);
  for (const Fields& feature : Fields(spec)["features"].Items()) {
    RequireValuesOf(call, feature.Text());
    if (!ids.contains(feature.Text())) throw NotOnline(feature.Text());
    const std::shared_ptr<OnlineFeature> online = call.host->Online(ids.at(feature.Text()));
    if (!online) throw Error("SERVING_UNAVAILABLE", "{} is not loaded yet", feature.Text());
    const std::string name = feature.Name().name;
    for (size_t i = 0; Json& value : online->Look(records, micros))
      outputs[i++][name] = std::move(value);
  }
  for (Json& output : outputs) {
    for (const std::string column : spec.at("exclude_columns")) output.erase(column);
  }
  return {{"outputs", std::move(outputs)}};
}

}  // namespace headrace::features
