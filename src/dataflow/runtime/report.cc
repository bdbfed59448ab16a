#include "dataflow/runtime/report.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "types/datetime_text.h"

namespace headrace::dataflow {
namespace {

using Json = nlohmann::ordered_json;

std::string TimeText(int64_t millis) {
  std::string text = FormatTimestamp(FloorDiv(millis, 1000) * 1'000'000);
  text[text.find(' ')] = 'T';
  return fmt::format("{}.{:03}Z", text, FloorMod(millis, 1000));
}

Json Percentiles(const Histogram& histogram) {
  int64_t total = 0;
  for (const auto& [millis, rows] : histogram) total += rows;
  Json all = Json::object();
  for (const int percent : {0, 50, 90, 95, 99}) {
    int64_t seen = 0;
    for (const auto& [millis, rows] : histogram) {
      if ((seen += rows) * 100 < total * percent) continue;
      all[fmt::format("P{}", percent)] = millis;
      break;
    }
  }
  return all;
}

}  // namespace

std::string EpochReport::ToJson(const std::string& sink, int64_t output_rows) const {
  const auto with_rates = [&](Json json, int64_t rows) {
    const auto rate = [&](int64_t micros) { return micros > 0 ? rows * 1e6 / micros : 0; };
    json["numInputRows"] = rows;
    json["inputRowsPerSecond"] = latencies         ? rate(written_micros - start_micros)
                                 : previous_micros ? rate(start_micros - previous_micros)
                                                   : 0;
    json["processedRowsPerSecond"] = rate(end_micros - start_micros);
    return json;
  };
  int64_t input_rows = 0;
  for (const Source& source : sources) input_rows += source.rows;
  const int64_t millis = (end_micros - start_micros) / 1000;
  const int64_t work_millis = (written_micros - fixed_micros) / 1000;
  const int64_t commit_millis = (end_micros - written_micros) / 1000;
  Json json = with_rates(
      {{"timestamp", TimeText(start_micros / 1000)}, {"batchId", epoch}, {"batchDuration", millis}},
      input_rows);
  json["durationMs"] = {
      {"addBatch", work_millis}, {"commitOffsets", commit_millis},
      {"getBatch", 0},           {"latestOffset", (fixed_micros - start_micros) / 1000},
      {"queryPlanning", 0},      {"triggerExecution", millis},
      {"walCommit", 0}};
  json["eventTime"] = Json::object();
  if (event_times.count > 0) {
    json["eventTime"] = {
        {"avg", TimeText(static_cast<int64_t>(event_times.sum_millis / event_times.count))},
        {"max", TimeText(event_times.greatest_millis)},
        {"min", TimeText(event_times.least_millis)}};
  }
  if (watermark_millis) json["eventTime"]["watermark"] = TimeText(*watermark_millis);
  json["stateOperators"] = Json::array();
  for (auto op = operators.rbegin(); op != operators.rend(); ++op) {
    json["stateOperators"].push_back({{"operatorName", op->name},
                                      {"numRowsTotal", op->entries},
                                      {"numRowsUpdated", op->counts.updated},
                                      {"allUpdatesTimeMs", work_millis},
                                      {"numRowsRemoved", op->counts.removed},
                                      {"allRemovalsTimeMs", 0},
                                      {"commitTimeMs", commit_millis},
                                      {"memoryUsedBytes", op->memory_bytes},
                                      {"numRowsDroppedByWatermark", op->counts.late},
                                      {"numShufflePartitions", 1},
                                      {"numStateStoreInstances", 1},
                                      {"customMetrics", Json::object()}});
  }
  const auto offset = [](const std::string& text) {
    return text.empty() ? Json() : Json::parse(text);
  };
  for (const Source& source : sources) {
    json["sources"].push_back(with_rates({{"description", source.description},
                                          {"startOffset", offset(source.start)},
                                          {"endOffset", offset(source.end)},
                                          {"latestOffset", nullptr}},
                                         source.rows));
    for (const auto& [name, count] : source.outstanding)
      json["sources"].back()["metrics"][name] = std::to_string(count);
  }
  json["sink"] = {{"description", sink}, {"numOutputRows", output_rows}};
  if (latencies) {
    json["latencies"] = {{"processingLatencyMs", Percentiles(latencies->processing)},
                         {"sourceQueuingLatencyMs", Percentiles(latencies->queuing)},
                         {"e2eLatencyMs", Percentiles(latencies->end_to_end)}};
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace headrace::dataflow
