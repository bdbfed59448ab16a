#include "server/metrics.h"

#include "base/clock.h"
#include "server/pipelines/entry.h"

namespace headrace::server {
namespace {

struct Description {
  const char* name;
  const char* type;
  const char* help;
};

constexpr Description kFamilies[] = {
    {"pipeline_running", "gauge", "Whether an update is running."},
    {"updates_total", "counter", "Updates that have ended, by their state."},
    {"last_success_timestamp_seconds", "gauge", "When an update last completed."},
    {"flow_rows_total", "counter", "Rows committed."},
    {"flow_dropped_rows_total", "counter", "Rows that expectations dropped."},
    {"flow_failures_total", "counter", "Attempts of a flow that failed."},
    {"flow_last_commit_timestamp_seconds", "gauge", "When the flow last committed."},
    {"expectation_rows_total", "counter", "Rows that passed or failed an expectation."},
    {"flow_epoch_seconds", "histogram", "How long an epoch took."},
    {"flow_latency_seconds", "gauge", "From source to sink, in the last real-time epoch."},
    {"flow_backlog", "gauge", "What the last epoch left unread."},
    {"flow_state_rows", "gauge", "Entries of state."},
    {"flow_state_bytes", "gauge", "State in memory."},
    {"notifications_total", "counter", "Notifications that were sent or given up."},
};

constexpr double kBucketSeconds[] = {0.01, 0.05, 0.1, 0.5, 1, 5, 30, 300};

std::string Escaped(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || c == '"' || c == '\n') escaped += '\\';
    escaped += c == '\n' ? 'n' : c;
  }
  return escaped;
}

template <class Labels>
Labels With(Labels labels, const std::string& name, const std::string& value) {
  labels.emplace_back(name, value);
  return labels;
}

}  // namespace

double& Metrics::Sample(const std::string& family, const Labels& labels, const char* suffix) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : labels)
    pairs.push_back(fmt::format("{}=\"{}\"", name, Escaped(value)));
  const std::string series =
      fmt::format("headrace_{}{}{{{}}}", family, suffix, JoinText(pairs, ","));
  auto& [samples, positions] = families_[family];
  const auto [at, is_new] = positions.try_emplace(series, samples.size());
  if (is_new) samples.push_back({labels.at(0).second, series});
  return samples[at->second].value;
}

void Metrics::Declare(const std::string& pipeline) {
  const std::lock_guard lock(mutex_);
  Sample("pipeline_running", {{"pipeline", pipeline}});
  for (const char* state : {"COMPLETED", "FAILED", "CANCELED"})
    Sample("updates_total", {{"pipeline", pipeline}, {"state", state}});
}

void Metrics::Begin(const std::string& pipeline) {
  const std::lock_guard lock(mutex_);
  Sample("pipeline_running", {{"pipeline", pipeline}}) = 1;
}

void Metrics::End(const std::string& pipeline, const std::string& state) {
  const std::lock_guard lock(mutex_);
  const Labels labels = {{"pipeline", pipeline}};
  Sample("pipeline_running", labels) = 0;
  ++Sample("updates_total", With(labels, "state", state));
  if (state == "COMPLETED") Sample("last_success_timestamp_seconds", labels) = NowMillis() / 1e3;
}

void Metrics::OnEvent(const std::string& pipeline, const Entry& entry) {
  const std::lock_guard lock(mutex_);
  const Labels flow = {{"pipeline", pipeline}, {"flow", entry.flow}};
  if (entry.type == "stream_progress") OnEpoch(flow, entry);
  if (entry.type != "flow_progress") return;
  Sample("flow_failures_total", flow) += !entry.fault.is_null();
  if (entry.details.contains("metrics")) OnCommit(flow, entry);
}

void Metrics::OnCommit(const Labels& flow, const Entry& entry) {
  const Json& rows = entry.details["metrics"];
  const Json quality = entry.details.value("data_quality", Json::object());
  Sample("flow_rows_total", flow) +=
      rows.value("num_output_rows", 0.0) + rows.value("num_upserted_rows", 0.0);
  Sample("flow_dropped_rows_total", flow) += quality.value("dropped_records", 0.0);
  Sample("flow_last_commit_timestamp_seconds", flow) = entry.time_micros / 1e6;
  for (const Json& rule : quality.value("expectations", Json::array())) {
    const Labels labels = With(flow, "expectation", rule.at("name"));
    for (const std::string result : {"passed", "failed"})
      Sample("expectation_rows_total", With(labels, "result", result)) +=
          rule.value(result + "_records", 0.0);
  }
}

void Metrics::OnEpoch(const Labels& flow, const Entry& entry) {
  const Json& epoch = entry.details;
  const double seconds = epoch.at("duration_ms").get<double>() / 1e3;
  for (const double bound : kBucketSeconds) {
    Sample("flow_epoch_seconds", With(flow, "le", fmt::to_string(bound)), "_bucket") +=
        seconds <= bound;
  }
  ++Sample("flow_epoch_seconds", With(flow, "le", "+Inf"), "_bucket");
  ++Sample("flow_epoch_seconds", flow, "_count");
  Sample("flow_epoch_seconds", flow, "_sum") += seconds;
  for (const auto& [unit, count] : epoch.at("backlog").items())
    Sample("flow_backlog", With(flow, "unit", unit)) = count.get<double>();
  if (epoch.contains("state")) {
    Sample("flow_state_rows", flow) = epoch["state"].at("rows").get<double>();
    Sample("flow_state_bytes", flow) = epoch["state"].at("bytes").get<double>();
  }
  if (!epoch.contains("latency_ms")) return;
  for (const auto& [name, millis] : epoch["latency_ms"].items()) {
    Sample("flow_latency_seconds", With(flow, "percentile", name.substr(1))) =
        millis.get<double>() / 1e3;
  }
}

void Metrics::CountNotification(const std::string& pipeline, bool is_webhook, bool was_sent) {
  const std::lock_guard lock(mutex_);
  ++Sample("notifications_total", {{"pipeline", pipeline},
                                   {"channel", is_webhook ? "webhook" : "email"},
                                   {"result", was_sent ? "sent" : "failed"}});
}

std::string Metrics::Text(const std::function<bool(const std::string&)>& shows) const {
  std::unique_lock lock(mutex_);
  const std::map<std::string, Family> families = families_;
  lock.unlock();
  std::map<std::string, bool> shown;
  std::string text;
  for (const auto& [name, type, help] : kFamilies) {
    const auto family = families.find(name);
    if (family == families.end()) continue;
    text += fmt::format("# HELP headrace_{0} {1}\n# TYPE headrace_{0} {2}\n", name, help, type);
    for (const auto& [pipeline, series, value] : family->second.samples) {
      if (!shown.contains(pipeline)) shown[pipeline] = shows(pipeline);
      if (shown[pipeline]) text += fmt::format("{} {}\n", series, value);
    }
  }
  return text;
}

}  // namespace headrace::server
