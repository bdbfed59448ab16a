#include "cli/testing/observer.h"

#include <nlohmann/json.hpp>

#include "pipeline/update/event.h"

namespace headrace::cli {

class Observer::Sink final : public dataflow::StreamSink {
 public:
  explicit Sink(std::function<void(kernel::Batch&)> take)
      : writers_(kernel::CallbackSinks(std::move(take))) {}

  std::unique_ptr<kernel::BatchSink> Write(int64_t, size_t part) override { return writers_(part); }

 private:
  kernel::SinkFactory writers_;
};

void Observer::Attach(pipeline::Definition& definition) {
  definition.hooks = {std::bind_front(&Observer::OnEvent, this)};
  for (pipeline::DatasetDefinition& dataset : definition.datasets) {
    if (dataset.kind != pipeline::DatasetDefinition::Kind::kSink) continue;
    const auto name = catalog::TableName::Of(dataset.name, dataset.scope.defaults);
    dataset.sink = {.open = std::bind_front(&Observer::Open, this, name.ToString())};
  }
}

void Observer::Clear() {
  sinks_.clear();
  counts_.clear();
}

dataflow::SinkOpener Observer::Open(const std::string& sink, const Schema& columns) {
  const std::lock_guard lock(mutex_);
  Rows& rows = sinks_[sink];
  std::vector<size_t> positions;
  for (const Field& field : columns) {
    positions.push_back(FindField(rows.columns, field.name).value_or(rows.columns.size()));
    if (positions.back() == rows.columns.size()) rows.columns.push_back(field);
    if (SameShape(rows.columns[positions.back()].type, field.type)) continue;
    throw Unsupported(fmt::format("testing a sink that gets `{}` in two types", field.name));
  }
  for (Value::Items& row : rows.values) row.resize(rows.columns.size());

  const auto take = [this, &rows, positions](kernel::Batch& batch) {
    std::vector<Value::Items> sent;
    AppendRows(batch, sent);
    const std::lock_guard taking(mutex_);
    for (Value::Items& values : sent) {
      Value::Items& row = rows.values.emplace_back(rows.columns.size());
      for (size_t i = 0; i < values.size(); ++i) row[positions[i]] = std::move(values[i]);
    }
  };
  return [take](const std::stop_token&) { return std::make_unique<Sink>(take); };
}

void Observer::OnEvent(const pipeline::Event& event) {
  if (event.type != "flow_progress") return;
  using Json = nlohmann::json;
  const Json details = Json::parse(event.details);
  for (const Json& rule : details.value("/data_quality/expectations"_json_pointer, Json::array())) {
    Count& count = counts_[rule.at("dataset")][rule.at("name")];
    count.passed += rule.at("passed_records").get<int64_t>();
    count.failed += rule.at("failed_records").get<int64_t>();
  }
}

}  // namespace headrace::cli
