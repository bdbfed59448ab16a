#include "features/online_feature.h"

#include "features/queries.h"
#include "state/cells.h"

namespace headrace::features {
namespace {

Json ValueIn(const Value& object) { return Json::parse(object.text()).value("v", Json()); }

}  // namespace

OnlineFeature::OnlineFeature(warehouse::Warehouse& warehouse, Feature feature,
                             std::unique_ptr<EventStore> store, const warehouse::Scope& scope,
                             const std::string& table, int64_t now_micros,
                             const std::stop_token& stop)
    : engine_(warehouse.engine()), feature_(std::move(feature)), store_(std::move(store)) {
  const int64_t start = feature_.window.At(now_micros).first;
  const plan::ResolvedQuery events =
      Resolve(warehouse, scope,
              fmt::format("FROM ({}) SELECT * WHERE t >= {}L", QueryOver(table),
                          std::max(start, -INT64_MAX)));
  const Schema columns = {
      {"record", TypeId::kLong}, {"t", TypeId::kLong}, {"v", events.schema.back().type}};
  chosen_ = kernel::FixedSource(columns, kernel::MemoryTable({}), "events");
  const warehouse::Scope lookup =
      Offering({}, "chosen", [&] { return plan::ResolvedQuery{MakeScan(chosen_), columns}; });
  const std::string value = fmt::format("to_json(named_struct('v', {}))", feature_.ValueSql());
  values_ = Resolve(warehouse, lookup,
                    fmt::format("SELECT record, {} FROM chosen GROUP BY record", value))
                .rel;
  without_events_ = ValueIn(Collect(
      engine_, Resolve(warehouse, lookup, fmt::format("SELECT {} FROM chosen", value)).rel)[0][0]);
  RunParallel(engine_, events.rel, kernel::RunContext::For(*events.rel, stop),
              [&](size_t) { return Adding(); });
  Forget(now_micros);
}

std::string OnlineFeature::QueryOver(const std::string& rows) const {
  std::string keys;
  for (size_t i = 0; i < feature_.entities.size(); ++i) keys += fmt::format("string(e{}), ", i);
  return fmt::format("SELECT {}t, v FROM ({})", keys, feature_.EventsSql(rows));
}

dataflow::SinkPtr OnlineFeature::Adding() {
  return kernel::CallbackSinks([this](kernel::Batch& batch) {
    const size_t keys = feature_.entities.size();
    state::RowEncoder entity(batch, 0, keys), cells(batch, keys, 2);
    const kernel::ColumnView times = batch.View(keys);
    std::vector<EventStore::Event> events;
    for (size_t row = 0; row < batch.rows(); ++row)
      events.push_back(
          {std::string(entity.Of(row)), times.Get<int64_t>(row), std::string(cells.Of(row))});
    store_->Add(events);
  })(0);
}

void OnlineFeature::Forget(int64_t now_micros) {
  const auto [start, end] = feature_.window.At(now_micros);
  store_->DropBefore(IsLatestValue() ? end : start, IsLatestValue());
}

std::string OnlineFeature::KeyOf(const Fields& record) const {
  std::string key;
  for (const auto& entity : feature_.entities) {
    const Fields given = record[entity.back()];
    if (!given || given.json().is_structured())
      throw given.Invalid("must be a string, a number or a boolean");
    key += '\0';
    state::AppendSized(
        given.json().is_string() ? given.json().get<std::string>() : given.json().dump(), key);
  }
  return key;
}

std::vector<Json> OnlineFeature::Look(const std::vector<Fields>& records, int64_t micros) const {
  const auto [start, end] = feature_.window.At(micros);
  std::vector<kernel::Batch> batches;
  state::RowBuilder builder(kernel::FieldTypes(chosen_->schema()));
  for (size_t i = 0; i < records.size(); ++i) {
    for (const std::string& row : store_->Between(KeyOf(records[i]), start, end, IsLatestValue())) {
      const size_t at = builder.AddRow();
      builder.column(0).Set(at, static_cast<int64_t>(i));
      std::string_view cells = row;
      builder.Take(cells, 1, 2);
      if (builder.full()) batches.push_back(builder.Finish().Clone());
    }
  }
  if (!builder.empty()) batches.push_back(builder.Finish().Clone());
  std::vector<Json> values(records.size(), without_events_);
  if (batches.empty()) return values;
  kernel::RunContext context = kernel::RunContext::For(*values_);
  context.tables[chosen_.get()] = kernel::MemoryTable(std::move(batches));
  std::vector<Value::Items> rows;
  RunOrdered(engine_, values_, context, [&](kernel::Batch& batch) { AppendRows(batch, rows); });
  for (const Value::Items& row : rows) values[row[0].integer()] = ValueIn(row[1]);
  return values;
}

}  // namespace headrace::features
