#include "pipeline/update/manifest.h"
#include "kernel/fingerprint.h"

#include <nlohmann/json.hpp>

namespace headrace::pipeline {
namespace {

using Json = nlohmann::json;

constexpr int kFormat = 2;

Json Encode(const dataflow::StreamState& state) {
  Json sources = Json::object(), operators = Json::array(), marks = Json::array();
  for (const auto& [key, reads, branch, is_read] : state.marks)
    marks.push_back({{"key", key}, {"reads", reads}, {"branch", branch}, {"is_read", is_read}});
  for (const auto& [key, position] : state.positions)
    sources[key] = {{"position", Json::parse(position.json)}, {"files", position.files}};
  for (const auto& [traits, files, first_timer, parts, filters, streams] : state.operators) {
    operators.push_back({{"traits", traits},
                         {"files", files},
                         {"first_timer_ms", first_timer},
                         {"filters", filters},
                         {"streams", streams}});
    if (!parts) continue;
    Json& list = operators.back()["parts"] = Json::array();
    for (const dataflow::StatePart& part : *parts) {
      list.push_back({{"input", part.input},
                      {"name", part.name},
                      {"formula", part.formula},
                      {"layout", part.layout}});
    }
  }
  return {{"sources", sources},
          {"streams", marks},
          {"epochs", state.epoch},
          {"last_watermark_ms", state.last_watermark_millis},
          {"watermark_ms", state.watermark_millis},
          {"operators", operators}};
}

dataflow::StreamState DecodeStream(const Json& json) {
  dataflow::StreamState state{
      {}, json.at("epochs"), json.at("last_watermark_ms"), json.at("watermark_ms")};
  for (const auto& [key, source] : json.at("sources").items())
    state.positions[key] = {source.at("position").dump(), source.at("files")};
  for (const Json& mark : json.value("streams", Json::array()))
    state.marks.push_back(
        {mark.at("key"), mark.at("reads"), mark.at("branch"), mark.at("is_read")});
  for (const Json& op : json.at("operators")) {
    state.operators.push_back({op.at("traits"), op.at("files"), op.at("first_timer_ms")});
    op.value("streams", Json::array()).get_to(state.operators.back().streams);
    if (!op.contains("parts")) continue;
    state.operators.back().filters = op.at("filters");
    auto& parts = state.operators.back().parts.emplace();
    for (const Json& part : op.at("parts"))
      parts.push_back({part.at("input"), part.at("name"), part.at("formula"), part.at("layout")});
  }
  return state;
}

}  // namespace

std::string Manifest::ToJson() const {
  Json json = Encode(stream);
  json.update({{"format", kFormat},
               {"fingerprint", kernel::kFingerprintVersion},
               {"previous", previous},
               {"query", query},
               {"sequence", {{"columns", sequence.columns}, {"formula", sequence.formula}}},
               {"keys", {{"columns", keys.columns}, {"formula", keys.formula}}},
               {"time_zone", time_zone},
               {"tables", tables},
               {"unfinished", is_unfinished},
               {"plan", plan},
               {"inputs", inputs},
               {"event",
                {{"id", event.id},
                 {"time_micros", event.time_micros},
                 {"update_id", event.update_id},
                 {"message", event.message},
                 {"details", Json::parse(event.details)}}}});
  if (!parts.empty()) json["parts"] = parts;
  if (is_table_edited) json["edited"] = *is_table_edited;
  return json.dump(1) + "\n";
}

Manifest Manifest::Read(storage::FileSystem& files, const std::string& path) {
  try {
    const Json json = Json::parse(files.ReadAll(path));
    if (json.at("format") > kFormat || json.value("fingerprint", 1) > kernel::kFingerprintVersion)
      throw Error(kCheckpointUnreadable, "{} is from a later version of Headrace", path);
    const Json& event = json.at("event");
    return {DecodeStream(json),
            json.at("plan"),
            json.at("inputs"),
            {.type = "flow_progress",
             .message = event.at("message"),
             .details = event.at("details").dump(),
             .level = "METRICS",
             .id = event.at("id"),
             .time_micros = event.at("time_micros"),
             .update_id = event.at("update_id")},
            json.at("previous"),
            json.value("query", ""),
            {json.value("/sequence/columns"_json_pointer, ""),
             json.value("/sequence/formula"_json_pointer, "")},
            json.value("tables", std::map<std::string, int64_t>()),
            json.value("unfinished", false),
            json.contains("edited") ? std::optional(json.at("edited").get<bool>()) : std::nullopt,
            json.value("parts", std::set<std::string>()),
            json.value("time_zone", ""),
            {json.value("/keys/columns"_json_pointer, ""),
             json.value("/keys/formula"_json_pointer, "")}};
  } catch (const Json::exception& error) {
    throw Error(kCheckpointUnreadable, "{} is damaged: {}", path, error.what());
  } catch (const Error& error) {
    if (!error.Is(storage::kPathNotFound)) throw;
    throw Error(kCheckpointUnreadable, "{} is missing", path);
  }
}

}  // namespace headrace::pipeline
