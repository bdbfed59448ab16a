#include "connect/server/streaming_queries.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/cancel.h"
#include "base/clock.h"
#include "base/log.h"
#include "pipeline/update/event.h"
#include "pipeline/update/update.h"

namespace headrace::connect {
namespace {

using Json = nlohmann::json;

constexpr size_t kReportsMax = 100;
constexpr size_t kRunsMax = 1000;
/// Past this, a listener that is behind misses the oldest.
constexpr size_t kEventsMax = 10'000;
constexpr int64_t kIdleEventMicros = 10'000'000;

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// What every event says of its query.
Json About(const QueryState& query) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  return {{"id", query.id},
          {"runId", query.run_id},
          {"name", query.name.empty() ? Json() : Json(query.name)},
          {"timestamp", fmt::format("{:%FT%T}Z", now)}};
}

Error FailureOf(const QueryState& query) {
  return Error("STREAM_FAILED", "Query [id = {}, runId = {}] terminated with exception: {}",
               query.id, query.run_id, query.error->ToString());
}

}  // namespace

StreamingQueries::~StreamingQueries() {
  for (Run& run : runs_) run.thread.request_stop();
  for (Run& run : runs_) run.thread.join();
}

std::string StreamingQueries::Start(warehouse::Warehouse& warehouse, QueryState state,
                                    pipeline::Definition definition) {
  const std::lock_guard lock(mutex_);
  for (const Run& other : runs_) {
    const bool same_name = !state.name.empty() && other.state.name == state.name;
    if (!other.state.active || (!same_name && other.state.id != state.id)) continue;
    throw Error("STREAMING_QUERY_ALREADY_ACTIVE", "a query with this {} is running",
                same_name ? "name" : "checkpoint")
        .Hint("stop it first");
  }
  if (const auto ended =
          std::ranges::find(runs_, false, [](const Run& run) { return run.state.active; });
      runs_.size() >= kRunsMax && ended != runs_.end()) {
    runs_.erase(ended);
  }
  Run& run = runs_.emplace_back(std::move(state), NowMicros(), !definition.project.continuous);
  definition.hooks.emplace_back(
      [this, &run](const pipeline::Event& event) { OnEvent(run, event); });
  run.thread = std::jthread([this, &run, &warehouse, definition = std::move(definition)](
                                const std::stop_token& stop) mutable {
    pipeline::Progress progress;
    const std::vector<Error> errors = RunUpdate(warehouse, definition, {}, progress, stop);
    definition = {};  // Ends the sink's processes.
    End(run, errors.empty() || stop.stop_requested() ? std::nullopt : std::optional(errors[0]));
  });
  return Dump(About(run.state));
}

void StreamingQueries::OnEvent(Run& run, const pipeline::Event& event) {
  if (event.type != "stream_progress" && event.type != "stream_idle") return;
  const Json details = Json::parse(event.details);
  const std::lock_guard lock(mutex_);
  QueryState& query = run.state;
  if (event.type == "stream_progress") {
    Json report = About(query);
    report.update(Json::parse(details.at("progress_json").get<std::string>()));
    query.has_data = report.value("numInputRows", int64_t{0}) > 0;
    query.progress.push_back(Dump(report));
    if (query.progress.size() > kReportsMax) query.progress.pop_front();
    Post({QueryEvent::Kind::kProgress, Dump({{"progress", report}})});
    run.told_micros = NowMicros();
  } else {
    query.has_data = false;
    query.drained_micros = details.at("checkedAtMicros");
    if (NowMicros() - run.told_micros >= kIdleEventMicros) {
      Post({QueryEvent::Kind::kIdle, Dump(About(query))});
      run.told_micros = NowMicros();
    }
  }
  changed_.notify_all();
}

void StreamingQueries::End(Run& run, std::optional<Error> error) {
  const std::lock_guard lock(mutex_);
  Json event = About(run.state);
  event["exception"] = error ? Json(error->ToString()) : Json();
  event["errorClassOnException"] = error ? Json(error->error_class()) : Json();
  Post({QueryEvent::Kind::kTerminated, Dump(event)});
  run.state.active = false;
  run.state.has_data = false;
  run.state.error = std::move(error);
  if (!terminated_ || run.state.error) terminated_ = run.state;
  changed_.notify_all();
}

void StreamingQueries::Post(QueryEvent event) {
  if (!listening_) return;
  events_.push_back(std::move(event));
  if (events_.size() > kEventsMax) events_.pop_front();
}

StreamingQueries::Run& StreamingQueries::RunOf(const std::string& run_id) {
  const auto found =
      std::ranges::find(runs_, run_id, [](const Run& run) { return run.state.run_id; });
  if (found != runs_.end()) return *found;
  throw Error("CONNECT_INVALID_PLAN.STREAMING_QUERY_NOT_FOUND", "this session has no query run {}",
              Excerpt(run_id));
}

QueryState StreamingQueries::Find(const std::string& run_id) {
  const std::lock_guard lock(mutex_);
  return RunOf(run_id).state;
}

std::vector<QueryState> StreamingQueries::Active() {
  const std::lock_guard lock(mutex_);
  std::vector<QueryState> active;
  for (const Run& run : runs_) {
    if (run.state.active) active.push_back(run.state);
  }
  return active;
}

void StreamingQueries::Stop(const std::string& run_id) {
  std::unique_lock lock(mutex_);
  std::stop_source source = RunOf(run_id).thread.get_stop_source();
  lock.unlock();
  source.request_stop();
}

void StreamingQueries::Wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done,
                            Timeout timeout, const std::stop_token& stop) {
  timeout ? changed_.wait_for(lock, stop, *timeout, done) : changed_.wait(lock, stop, done);
  ThrowIfCanceled(stop);
}

QueryState StreamingQueries::Await(const std::string& run_id,
                                   const std::function<bool(const QueryState&)>& done,
                                   Timeout timeout, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Wait(
      lock, [&] { return !RunOf(run_id).state.active || (done && done(RunOf(run_id).state)); },
      timeout, stop);
  return RunOf(run_id).state;
}

std::optional<QueryState> StreamingQueries::AwaitAny(Timeout timeout, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Wait(lock, [&] { return terminated_.has_value(); }, timeout, stop);
  return terminated_;
}

void StreamingQueries::ResetTerminated() {
  const std::lock_guard lock(mutex_);
  terminated_.reset();
}

Error StreamingQueries::TakeFailure(const QueryState& query) {
  const std::lock_guard lock(mutex_);
  for (Run& run : runs_) run.is_failure_taken |= run.state.run_id == query.run_id;
  return FailureOf(query);
}

void StreamingQueries::AwaitFinite(const std::stop_token& stop) {
  const auto is_awaited = [](const Run& run) { return run.is_finite && run.state.active; };
  std::unique_lock lock(mutex_);
  Wait(lock, [&] { return std::ranges::none_of(runs_, is_awaited); }, std::nullopt, stop);
  for (const Run& run : runs_) {
    const QueryState& query = run.state;
    if (query.error && run.is_finite && !run.is_failure_taken) throw FailureOf(query);
    if (!query.active) continue;
    Warn(fmt::format(
        "the streaming query {} stops with the script; awaitTermination() keeps it going",
        query.name.empty() ? query.id : query.name));
  }
}

void StreamingQueries::Listen(const std::function<void()>& ready,
                              const std::function<void(const QueryEvent&)>& tell,
                              const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  listening_ = true;
  events_.clear();
  lock.unlock();
  ready();
  while (true) {
    lock.lock();
    Wait(lock, [&] { return !listening_ || !events_.empty(); }, std::nullopt, stop);
    if (!listening_) return;
    const std::deque<QueryEvent> events = std::exchange(events_, {});
    lock.unlock();
    for (const QueryEvent& event : events) tell(event);
  }
}

void StreamingQueries::EndListening() {
  const std::lock_guard lock(mutex_);
  listening_ = false;
  changed_.notify_all();
}

}  // namespace headrace::connect
