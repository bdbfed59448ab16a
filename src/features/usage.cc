#include "features/usage.h"

#include "warehouse/stream_listing.h"

namespace headrace::features {
namespace {

constexpr int kFormat = 1;

}  // namespace

Json Usage::Read(warehouse::Warehouse& warehouse, const std::string& pipeline) {
  const std::string path = StreamUsagePath(warehouse, pipeline);
  if (!warehouse.files().Stat(path)) return {{"records", 0}, {"cpu_seconds", 0.0}};
  Json usage = ParseJson(warehouse.files().ReadAll(path), path);
  if (usage["format"] != kFormat)
    throw Error("CHECKPOINT_UNREADABLE", "{} is from a later version of Headrace", path);
  usage.erase("format");
  return usage;
}

void Usage::OnEvent(const std::string& pipeline, const pipeline::Event& event) {
  if (event.error) return Fail(pipeline, *event.error);
  const std::lock_guard lock(mutex_);
  if (event.type == "flow_definition") news_[pipeline].error = "";
  if (event.type != "stream_progress") return;
  const Json report =
      Json::parse(Json::parse(event.details).at("progress_json").get<std::string>());
  News& news = news_[pipeline];
  news = {news.records + report.at("numInputRows").get<int64_t>(),
          news.millis + report.at("batchDuration").get<int64_t>() + 1, ""};
}

void Usage::Fail(const std::string& pipeline, const Error& error) {
  const std::lock_guard lock(mutex_);
  news_[pipeline].error = error.ToString();
}

void Usage::Save() {
  std::unique_lock lock(mutex_);
  const std::map<std::string, News> all = std::exchange(news_, {});
  lock.unlock();
  const std::clock_t before = std::exchange(counted_, std::clock());
  const double seconds = static_cast<double>(counted_ - before) / CLOCKS_PER_SEC;
  int64_t millis = 0;
  for (const auto& [pipeline, news] : all) millis += news.millis;
  for (const auto& [pipeline, news] : all) {
    if (warehouse_.files().List(warehouse_.PipelineFolder(pipeline)).empty())
      continue;  // It was deleted.
    const Json old = Read(warehouse_, pipeline);
    Json usage = old;
    usage["records"] = old.at("records").get<int64_t>() + news.records;
    usage["cpu_seconds"] =
        old.at("cpu_seconds").get<double>() + seconds * news.millis / std::max<int64_t>(millis, 1);
    usage.erase("error");
    if (!news.error.empty()) usage["error"] = news.error;
    if (usage == old) continue;
    usage["format"] = kFormat;
    warehouse_.files().Put(StreamUsagePath(warehouse_, pipeline), JsonText(usage));
  }
}

}  // namespace headrace::features
