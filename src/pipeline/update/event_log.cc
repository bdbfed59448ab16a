#include "pipeline/update/event_log.h"

#include "base/clock.h"
#include "base/json_text.h"
#include "base/uuid.h"
#include "base/warning_scope.h"
#include "delta/definition.h"
#include "delta/new_files.h"
#include "delta/transaction.h"
#include "delta/upkeep.h"
#include "sql/parser.h"

namespace headrace::pipeline {
namespace {

using warehouse::Warehouse;

constexpr auto kFlushInterval = std::chrono::seconds(5);
/// Its version is the time of the last event written.
constexpr const char* kWriterApp = "headrace/events";

Schema EventSchema() {
  return sql::ParseSchema(R"(
      id STRING,
      sequence STRUCT<data_plane_id: STRUCT<instance: STRING, seq_no: BIGINT>,
                      control_plane_seq_no: BIGINT>,
      origin STRUCT<pipeline_id: STRING, pipeline_name: STRING, update_id: STRING,
                    flow_id: STRING, flow_name: STRING, dataset_name: STRING, batch_id: BIGINT>,
      timestamp TIMESTAMP, message STRING, level STRING, maturity_level STRING,
      error STRUCT<fatal: BOOLEAN, exceptions: ARRAY<STRUCT<class_name: STRING, message: STRING,
                                                            error_class: STRING>>>,
      details STRING, event_type STRING)");
}

/// A message may quote bytes of a file that are not UTF-8.
Value Text(const std::string& text) {
  return text.empty() ? Value() : ParseJsonString(JsonString(text));
}

Value::Items RowOf(const Event& event, int64_t number) {
  using Items = Value::Items;
  Value error;
  if (event.error) {
    const Value error_class = event.error->error_class();
    const Value exception = Items{error_class, Text(event.error->ToString()), error_class};
    error = Items{event.flow.empty(), Items(1, exception)};
  }
  const Value flow_id = event.flow.empty() ? Value() : Text(event.pipeline_id + "/" + event.flow);
  return {event.id,
          Items{Items{event.update_id, number}, event.time_micros},
          Items{event.pipeline_id, Text(event.pipeline_name), event.update_id, flow_id,
                Text(event.flow), Text(event.dataset),
                event.batch_id ? Value(*event.batch_id) : Value()},
          event.time_micros,
          Text(event.message),
          event.level,
          "STABLE",
          error,
          fmt::format("{{\"{}\":{}}}", event.type, event.details),
          event.type};
}

}  // namespace

EventLog::EventLog(Warehouse& warehouse, const Definition& definition, std::string pipeline_id)
    : definition_(definition),
      log_(definition.project.standalone_folder.empty()
               ? warehouse.EventLogOf(definition.project.name)
               : nullptr),
      pipeline_id_(std::move(pipeline_id)),
      update_id_(definition.project.scope.configuration.Text("pipelines.updateId", NewUuid())) {}

void EventLog::Stamp(Event& event) {
  const std::lock_guard lock(mutex_);
  event.pipeline_id = pipeline_id_;
  event.pipeline_name = definition_.project.name;
  if (!event.id.empty()) return;
  event.id = NewUuid();
  event.update_id = update_id_;
  // No two events have one time, so that ordering by time is enough.
  event.time_micros = last_micros_ = std::max(NowMicros(), last_micros_ + 1);
}

void EventLog::Add(Event event) {
  const std::lock_guard lock(mutex_);
  Stamp(event);
  for (const auto& hook : definition_.hooks) hook(event);
  if (log_) waiting_.push_back(std::move(event));
}

void EventLog::AddWarning(Event event) {
  const std::lock_guard lock(mutex_);
  if (log_ && warning_hashes_.insert(std::hash<std::string>()(event.flow + event.message)).second)
    Add(std::move(event));
}

void EventLog::AddCommitted(Event event, const std::string& key, int64_t number) {
  const std::lock_guard lock(mutex_);
  Add(std::move(event));
  waiting_numbers_[key] = {number};
}

int64_t EventLog::LastAdded(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = waiting_numbers_.find(key);
  return found == waiting_numbers_.end() ? LastWritten(key) : found->second.version;
}

int64_t EventLog::LastWritten(const std::string& key) {
  if (!log_) return INT64_MAX;
  const delta::SnapshotPtr table = log_->Find();
  return table ? table->VersionOf(key).value_or(-1) : -1;
}

void EventLog::Flush() {
  const std::lock_guard writing(write_mutex_);
  std::unique_lock lock(mutex_);
  flushed_ = std::chrono::steady_clock::now();
  if (waiting_.empty()) return;
  const std::vector<Event> events = waiting_;
  const std::map<std::string, delta::AppVersion> numbers = waiting_numbers_;
  lock.unlock();
  Write(events, numbers);
  written_count_ += std::ssize(events);
  lock.lock();
  waiting_.erase(waiting_.begin(), waiting_.begin() + std::ssize(events));
  for (const auto& [key, written] : numbers) {
    if (waiting_numbers_.at(key).version == written.version) waiting_numbers_.erase(key);
  }
}

void EventLog::Write(std::span<const Event> events,
                     std::map<std::string, delta::AppVersion> numbers) {
  delta::Transaction transaction{log_->Find(), "WRITE"};
  // An earlier flush may have landed though it failed.
  const int64_t written =
      transaction.base ? transaction.base->VersionOf(kWriterApp).value_or(0) : 0;
  const auto last = std::ranges::find(events, written, &Event::time_micros);
  const int64_t landed = last == events.end() ? 0 : last + 1 - events.begin();
  if (landed == std::ssize(events)) return;

  const Schema schema = EventSchema();
  if (!transaction.base) transaction.actions = delta::Define(nullptr, {schema});
  std::vector<Value::Items> rows;
  for (const Event& event : events.subspan(landed))
    rows.push_back(RowOf(event, written_count_ + landed + std::ssize(rows)));
  delta::NewFiles files(
      log_->engine(), delta::Redefined(transaction.base.get(), log_->root(), transaction.actions));
  const auto sink = files.Sinks()(0);
  for (kernel::Batch& batch : kernel::BatchesOf(kernel::FieldTypes(schema), rows))
    sink->Push(batch);
  sink->Finish();
  transaction.actions.adds = files.Take();
  transaction.actions.apps = std::move(numbers);
  transaction.actions.apps[kWriterApp] = {events.back().time_micros};
  delta::Commit(*log_, std::move(transaction));
}

void EventLog::Compact(const std::stop_token& stop) {
  if (log_ && log_->Find()) delta::OptimizeIfDue(*log_, stop);
}

void EventLog::FlushIfDue() {
  const std::lock_guard lock(mutex_);
  if (waiting_.empty() || std::chrono::steady_clock::now() - flushed_ < kFlushInterval ||
      (flushing_ && !flushing_->IsDone()))
    return;
  const auto flush = [this] {
    const WarningScope outlives_its_caller(nullptr);
    Flush();
  };
  // A task's failure is dropped with it. Its events stay, for the next flush.
  flushing_.emplace(flush, BackgroundTask::Kind::kWaits);
}

}  // namespace headrace::pipeline
