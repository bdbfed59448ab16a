#include "features/materialization.h"

#include "base/backoff.h"
#include "connectors/kafka/offsets.h"
#include "dataflow/checkpoint/matching.h"
#include "dataflow/runtime/live_run.h"
#include "features/bus.h"
#include "features/columns.h"
#include "features/privileges.h"
#include "features/queries.h"
#include "features/records.h"
#include "features/stream.h"
#include "sql/parser.h"
#include "types/calendar.h"
#include "warehouse/access_checks.h"

namespace headrace::features {
namespace {

constexpr std::chrono::milliseconds kTick{500};
constexpr std::chrono::minutes kForgetPeriod{1};

/// Just past the live rows of the table as it is in `scope`.
dataflow::Position PositionOf(warehouse::Warehouse& warehouse, const warehouse::Scope& scope,
                              const Stream& stream) {
  namespace kafka = connectors::kafka;
  kafka::TopicOffsets position = kafka::ParsePosition(stream.Start().json);
  const auto ends =
      Resolve(warehouse, scope,
              "SELECT kafka_topic, kafka_partition, max(kafka_offset) + 1 FROM ingested "
              "WHERE record_source = 'stream' GROUP BY ALL");
  for (const Value::Items& row : Collect(warehouse.engine(), ends.rel))
    position.offsets[{row[0].text(), static_cast<int32_t>(row[1].integer())}] = row[2].integer();
  return {FormatPosition(position)};
}

}  // namespace

Materialization::Materialization(warehouse::Warehouse& warehouse, Json definition)
    : warehouse_(warehouse),
      json_(std::move(definition)),
      feature_(Records::Features(warehouse).Get(Fields(json_)["feature_name"].Name().ToString())) {
  const Fields all(json_);
  const Fields schedule = all["cron_schedule_trigger"];
  if (!!all["streaming_mode"] + !!all["table_trigger"] + !!schedule != 1)
    throw all.Invalid("needs one trigger: streaming_mode, table_trigger or cron_schedule_trigger");
  if (!all["online_store_config"] == !all["offline_store_config"])
    throw all.Invalid("needs one of online_store_config and offline_store_config");
  if (feature_.stream && !all["streaming_mode"])
    throw all["streaming_mode"].Invalid("is required for a feature over a Stream");
  if (feature_.stream && !is_online() && feature_.window.kind != "sawtooth")
    throw all["offline_store_config"].Invalid(
        "is not for a feature over a Stream, unless its window is a sawtooth");
  if (is_online()) {
    const Fields store = all["online_store_config"]["online_store_name"];
    store.Checked([&] { Records::Stores(warehouse).Get(store.Text()); });
  }
  if (!schedule) return;
  const std::string text = schedule["cron_expression"].Text(),
                    zone = schedule["timezone_id"].TextOr("UTC");
  schedule.Checked([&] { cron_.emplace(text, TimeZone::Named(zone)); });
}

warehouse::Scope Materialization::MakersScope() const {
  return {.principal = json_.at("headrace").value("principal", "")};
}

void Materialization::WriteTable(const std::stop_token& stop) const {
  const std::string rows = feature_.TableIn(warehouse_).ToString();
  std::string keys;
  for (size_t i = 0; i < feature_.entities.size(); ++i)
    keys += fmt::format("k{} AS {}, ", i, QuoteName(feature_.entities[i].back()));
  const std::string query =
      fmt::format("SELECT {}at AS {}, value AS {} FROM ({})", keys, QuoteName(feature_.time.back()),
                  QuoteName(Fields(json_)["feature_name"].Name().name),
                  feature_.PointInTimeSql(rows, feature_.ChangesSql(rows)));
  const sql::CreateTable create{.name = Fields(json_)["table_name"].Name().Parts(),
                                .or_replace = true,
                                .query = sql::ParseQuery(query)};
  Execute(warehouse_, MakersScope(), {create}, stop);
}

std::unique_ptr<EventStore> Materialization::NewStore() const {
  const Json store =
      Records::Stores(warehouse_).Get(json_.at("online_store_config").at("online_store_name"));
  if (!store.contains("connection")) return EventsInMemory();
  const catalog::Connection connection = warehouse_.catalog().Look(
      [&](const auto& names) { return names.GetConnection(store.at("connection")); });
  return EventsInPostgres(connection.Reveal(warehouse_.secrets()),
                          Fields(json_)["table_name"].Name().name);
}

void Materialization::FollowStream(const Clock& now, const Publish& publish,
                                   const std::stop_token& stop) const {
  const Stream stream(Records::Streams(warehouse_).Get(feature_.stream->ToString()));
  // The stored events and the position after them come from one version.
  // It is read by its path, as no row filter or mask applies to the live records either.
  const delta::SnapshotPtr table = warehouse_.LogOf(warehouse_.Get(stream.table))->Latest();
  const std::string stored = fmt::format("SELECT * FROM {} VERSION AS OF {}",
                                         sql::FormatName({"delta", table->root}), table->version);
  const warehouse::Scope scope =
      Offering(MakersScope(), "ingested", [&] { return Resolve(warehouse_, {}, stored); });
  const auto online = std::make_shared<OnlineFeature>(warehouse_, feature_, NewStore(), scope,
                                                      "ingested", now(), stop);

  // Records that the Stream's filter left out may have expired since.
  const kernel::SourcePtr topics =
      StartingAt(OpenTopics(warehouse_, stream.fields(), {{"failOnDataLoss", "false"}}),
                 PositionOf(warehouse_, scope, stream));
  const plan::ResolvedQuery rows =
      Resolve(warehouse_, stream.RowsScope(warehouse_, topics), stream.RowsSql());
  const Schema columns = Resolve(warehouse_, scope, "SELECT * FROM ingested").schema;
  std::vector<kernel::ExprPtr> as_stored;
  for (size_t i = 0; i < columns.size(); ++i)
    as_stored.push_back(Conformed(rows.rel->output.at(i).Ref(), columns[i].type));
  const warehouse::Scope live = Offering(MakersScope(), "live", [&] {
    return plan::ResolvedQuery{MakeProject(rows.rel, as_stored), columns};
  });
  constexpr auto kMode = dataflow::OutputMode::kAppend;
  const auto [query, inputs] = dataflow::MatchStreams(
      Resolve(warehouse_, live, online->QueryOver("STREAM(live)")).rel, kMode, {}, "");
  const dataflow::StreamSetup setup{warehouse_.engine(),       query, inputs, kMode, "",
                                    warehouse_.state_budget(), false, stop};
  publish(online);
  RunLive(setup, {},
          {kForgetPeriod, [&](int64_t, int64_t) { return online->Adding(); },
           [&](const auto&, const auto*) { online->Forget(now()); }});
}

void Materialization::Follow(const Clock& now, const Publish& publish,
                             const std::stop_token& stop) const {
  const bool is_live = feature_.stream && is_online();
  try {
    warehouse::AccessChecks checks;
    {
      const warehouse::AccessChecks::Recording recording(checks);
      const warehouse::Access maker(warehouse_, MakersScope().principal);
      RequireUpkeep(warehouse_, maker, feature_, Fields(json_));
    }
    WhileAllowed(checks, stop, [&](const std::stop_token& until) {
      is_live ? FollowStream(now, publish, until) : FollowTable(now, publish, until);
    });
  } catch (const Error& error) {
    // Its values would be served as current, and grow ever older.
    if (error.Is("PERMISSION_DENIED")) publish(nullptr);
    throw;
  }
}

void Materialization::FollowTable(const Clock& now, const Publish& publish,
                                  const std::stop_token& stop) const {
  const catalog::TableName table = feature_.TableIn(warehouse_);
  const delta::LogPtr log = warehouse_.LogOf(warehouse_.Get(table));
  std::optional<int64_t> done;
  int64_t second = now() / kMicrosPerSecond, firings = 0;
  do {
    for (; cron_ && second < now() / kMicrosPerSecond; ++second)
      firings += cron_->Fires(second + 1);
    const int64_t mark = cron_             ? firings
                         : feature_.stream ? now() / kMicrosPerDay
                                           : log->Latest()->version;
    if (std::exchange(done, mark) == mark) continue;
    is_online()
        ? publish(std::make_shared<OnlineFeature>(warehouse_, feature_, NewStore(), MakersScope(),
                                                  table.ToString(), now(), stop))
        : WriteTable(stop);
  } while (SleepFor(kTick, stop));
}

}  // namespace headrace::features
