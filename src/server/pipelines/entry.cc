#include "server/pipelines/entry.h"

#include "features/queries.h"
#include "kernel/query.h"

namespace headrace::server {
namespace {

/// For each of these, so that the many figures of a continuous update do not push out its start.
constexpr const char* kClasses[] = {"level = 'METRICS'", "event_type = 'schema_change'",
                                    "level <> 'METRICS' AND event_type <> 'schema_change'"};
constexpr int kEntriesMax = 20'000;

/// The figures of an epoch, from Spark's StreamingQueryProgress.
Json EpochOf(const Json& report) {
  int64_t state_rows = 0, state_bytes = 0;
  const Json operators = report.value("stateOperators", Json::array());
  for (const Json& op : operators) {
    state_rows += op.at("numRowsTotal").get<int64_t>();
    state_bytes += op.at("memoryUsedBytes").get<int64_t>();
  }
  std::map<std::string, int64_t> backlog;
  for (const Json& source : report.value("sources", Json::array())) {
    for (const auto& [metric, unit] : {std::pair{"numRecordsOutstanding", "records"},
                                       {"numFilesOutstanding", "files"},
                                       {"numBytesOutstanding", "bytes"},
                                       {"numVersionsOutstanding", "versions"}}) {
      if (!source.contains("metrics") || !source["metrics"].contains(metric)) continue;
      backlog[unit] += ParseInt(source["metrics"][metric].get<std::string>()).value_or(0);
    }
  }
  Json epoch = {{"input_rows", report.value("numInputRows", int64_t{0})},
                {"duration_ms", report.value("batchDuration", int64_t{0})},
                {"backlog", backlog}};
  if (!operators.empty()) epoch["state"] = {{"rows", state_rows}, {"bytes", state_bytes}};
  if (report.contains("latencies") && !report["latencies"].at("e2eLatencyMs").empty())
    epoch["latency_ms"] = report["latencies"]["e2eLatencyMs"];
  return epoch;
}

Json DetailsOf(const std::string& type, Json details) {
  if (type != "stream_progress") return details;
  return EpochOf(Json::parse(details.at("progress_json").get<std::string>()));
}

/// The reverse of Error::ToString.
Error ErrorOf(const std::string& error_class, std::string text) {
  const size_t start = text.find(error_class + ": ");
  if (start == std::string::npos) return Error(error_class, "{}", text);
  constexpr std::string_view kHint = "\n  hint: ";
  const size_t first = start + error_class.size() + 2;
  const size_t end = std::min(text.find(kHint, first), text.size());
  Error error(error_class, "{}", text.substr(first, end - first));
  if (end < text.size()) error.Hint(text.substr(end + kHint.size()));
  // "file:line:column: " splits into the file's parts, the two numbers and a space.
  const std::vector<std::string> parts = SplitText(text.substr(0, start), ':');
  if (parts.size() < 4) return error;
  const auto number = [&](size_t back) {
    return static_cast<int>(ParseInt(parts[parts.size() - back]).value_or(0));
  };
  const std::string file = JoinText(std::span(parts).first(parts.size() - 3), ":");
  return error.At({std::make_shared<std::string>(file), number(3), number(2)});
}

}  // namespace

Entry Entry::Of(const pipeline::Event& event) {
  return {event.time_micros,
          event.type,
          event.update_id,
          event.flow,
          event.dataset,
          DetailsOf(event.type, Json::parse(event.details)),
          event.error ? FaultOf(*event.error) : Json()};
}

Json FaultOf(const Error& error) {
  Json fault = {{"error_class", error.error_class()}, {"message", error.message()}};
  if (!error.hint().empty()) fault["hint"] = error.hint();
  if (const Place& place = error.place(); place.known()) {
    if (place.file) fault["file"] = *place.file;
    fault["line"] = place.line;
    fault["column"] = place.column;
  }
  return fault;
}

std::vector<Entry> ReadEntries(warehouse::Warehouse& warehouse, const std::string& pipeline,
                               int64_t after_micros) {
  std::vector<std::string> selects;
  for (const char* condition : kClasses) {
    selects.push_back(fmt::format(
        R"((SELECT unix_micros(timestamp) AS micros, event_type, origin.update_id, origin.flow_name,
                   origin.dataset_name, details, error.exceptions[0].error_class,
                   error.exceptions[0].message
            FROM event_log(:pipeline) WHERE timestamp > timestamp_micros({}) AND {}
            ORDER BY micros DESC LIMIT {}))",
        after_micros, condition, kEntriesMax));
  }
  const plan::ResolvedQuery query =
      features::Resolve(warehouse, {.parameters = {{"pipeline", pipeline}}},
                        JoinText(selects, " UNION ALL ") + " ORDER BY micros");
  std::vector<Entry> entries;
  for (const Value::Items& row : kernel::Collect(warehouse.engine(), query.rel)) {
    const auto text = [&](size_t i) { return row[i].is_null() ? "" : row[i].text(); };
    entries.push_back({row[0].integer(), text(1), text(2), text(3), text(4),
                       DetailsOf(text(1), Json::parse(text(5)).at(text(1))),
                       row[6].is_null() ? Json() : FaultOf(ErrorOf(text(6), text(7)))});
  }
  return entries;
}

}  // namespace headrace::server
