#include "pipeline/update/continuous.h"

#include <algorithm>

#include "base/backoff.h"
#include "base/cancel.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/scheduler.h"
#include "connectors/notifier.h"
#include "pipeline/update/kept_events.h"
#include "pipeline/update/scheduler.h"
#include "pipeline/update/schema_changes.h"
#include "pipeline/update/sink_flow.h"
#include "pipeline/update/table_flow.h"

namespace headrace::pipeline {
namespace {

using warehouse::WhileAllowed;
using namespace std::chrono_literals;
using std::chrono::microseconds;

/// Between the starts of a flow's steps, unless its settings or a commit upstream say otherwise.
constexpr microseconds kPeriod = 1s;
constexpr microseconds kRealTimePeriod = 250ms;
/// For a query whose result may change though no input shows a new version.
constexpr microseconds kBlindPeriod = 1min;
constexpr microseconds kCleanUpPeriod = 10s;
/// A flow that finds nothing to do rests this many times as long as it looked, within limits.
constexpr int kRestPerLook = 200;
constexpr microseconds kRestMin = 20ms;
constexpr microseconds kRestMax = 5s;

/// Whether compaction, which removes files, cannot conflict with the table's flows.
bool OnlyGrows(const Dataset& table) {
  return std::ranges::all_of(
      table.flows, [](const Flow* flow) { return flow->As<AppendFlow>() || flow->As<SinkFlow>(); });
}

/// One for each source; empty where it has none.
std::vector<std::string> InputVersions(const kernel::Rel& query) {
  std::vector<std::string> versions;
  ForEachRel(query, [&](const kernel::Rel& rel) {
    if (const auto* scan = rel.As<kernel::Scan>())
      versions.push_back(scan->source->Snapshot()->Version());
  });
  return versions;
}

/// Listens, while it lives, to the sources of a query that tell of arrivals.
class Listening {
 public:
  Listening(const kernel::Rel& query, const std::function<void()>& listener) {
    ForEachRel(query, [&](const kernel::Rel& rel) {
      const auto* scan = rel.As<kernel::Scan>();
      const auto* notifying =
          scan ? dynamic_cast<const connectors::NotifyingSource*>(scan->source.get()) : nullptr;
      if (notifying) notifiers_.emplace_back(notifying->notifier)->SetListener(listener);
    });
  }
  ~Listening() {
    for (const auto& notifier : notifiers_) notifier->SetListener(nullptr);
  }
  Listening(const Listening&) = delete;

 private:
  std::vector<std::shared_ptr<connectors::Notifier>> notifiers_;
};

}  // namespace

Continuous::Continuous(const Shared& shared, AutoVacuum& vacuum,
                       const std::shared_ptr<Graph>& graph, const std::vector<Flow*>& flows)
    : shared_(shared), vacuum_(vacuum) {
  for (const Flow* flow : flows) {
    tables_[flow->target.name].dataset = {graph, &flow->target};
    states_[flow->name];
  }
}

void Continuous::Run(const Visit& visit, const Replan& replan, const std::stop_token& stop) {
  const std::stop_callback forward(stop, [&] { Stop(); });
  std::vector<BackgroundTask> tasks;
  for (auto& [name, table] : tables_)
    tasks.emplace_back([&] { FollowTable(table, visit, replan); }, BackgroundTask::Kind::kWaits);
  RunMaintenance();
}

// A join with a table that is still empty would lose rows for good.
void Continuous::AwaitUpstream(const Flow& flow) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, token(flow), [&] {
    return std::ranges::all_of(UpstreamOf(flow), [&](const Flow* upstream) {
      return !states_.contains(upstream->name) || states_.at(upstream->name).steps > 0;
    });
  });
}

void Continuous::FollowTable(Table& table, const Visit& visit, const Replan& replan) {
  while (true) {
    {
      const std::stop_callback forward(stop_.get_token(), [&] { table.stop.request_stop(); });
      const std::vector<Flow*>& flows = table.dataset->flows;
      ConcurrentFor(flows.size(), flows.size(), [&](size_t i) {
        AwaitUpstream(*flows[i]);
        visit(*flows[i]);
      });
    }
    if (stop_.stop_requested() || !table.stop.stop_requested()) return;
    const std::shared_ptr<Dataset> old = table.dataset;
    const std::lock_guard no_compaction(*old->run.write_mutex);
    std::shared_ptr<Dataset> replanned = replan(*old);
    if (!replanned) return Stop();
    const std::lock_guard lock(mutex_);
    table = {std::move(replanned)};
  }
}

void Continuous::RunMaintenance() {
  std::map<catalog::TableName, int64_t> compacted_at;
  const std::stop_token stop = stop_.get_token();
  while (SleepFor(2500ms, stop)) {
    std::unique_lock lock(mutex_);
    std::vector<Table> grown;
    for (const auto& [name, table] : tables_) {
      int64_t commits = 0;
      for (const Flow* flow : table.dataset->flows) commits += states_.at(flow->name).commits;
      if (std::exchange(compacted_at[name], commits) != commits) grown.push_back(table);
    }
    lock.unlock();
    try {
      shared_.events.FlushIfDue();
      if (!grown.empty()) shared_.events.Compact(stop);
      if (!grown.empty() && shared_.project.standalone_folder.empty())
        vacuum_.RunIfDue(*shared_.warehouse.EventLogOf(shared_.project.name), stop);
      for (const Table& table : grown) {
        if (OnlyGrows(*table.dataset) && !shared_.project.remote)
          KeepCompact(*table.dataset, table.stop.get_token());
      }
    } catch (...) {
      if (Error error = CurrentError(); !error.Is(kCanceled))
        Warn(error.Within("upkeep").ToString());
    }
  }
}

int64_t Continuous::StepsOf(const Flow& flow) {
  const std::lock_guard lock(mutex_);
  return states_.at(flow.name).steps;
}

void Continuous::Stepped(const Flow& flow, bool committed) {
  const std::lock_guard lock(mutex_);
  State& state = states_.at(flow.name);
  state.commits += committed;
  if (++state.steps == 1 || committed) changed_.notify_all();
}

void Continuous::CleanUpIfDue(FlowRun& run) {
  Clock::time_point& cleaned_up = states_.at(run.flow.name).cleaned_up;
  if (Clock::now() - cleaned_up < kCleanUpPeriod) return;
  if (!OnlyGrows(run.flow.target) && !run.remote) KeepCompact(run.flow.target, run.stop);
  run.checkpoint.CollectGarbage();
  cleaned_up = Clock::now();
}

void Continuous::Repeat(const Flow& flow, const std::function<bool()>& step) {
  const Trigger& trigger = flow.trigger;
  const microseconds period =
      trigger.real_time ? std::min(trigger.interval.value_or(kRealTimePeriod), kRealTimePeriod)
                        : trigger.interval.value_or(kPeriod);
  const bool is_timed = trigger.interval && !trigger.real_time;
  const microseconds rest_max = trigger.real_time ? kRealTimePeriod : is_timed ? kPeriod : kRestMax;
  const std::vector<Flow*> upstream = UpstreamOf(flow);
  const auto commits_upstream = [&] {
    int64_t commits = 0;
    for (const Flow* other : upstream)
      commits += states_.contains(other->name) ? states_.at(other->name).commits : 0;
    return commits;
  };
  bool is_notified = false;
  const Listening listening(*flow.query.rel, [&] {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(is_notified, true)) changed_.notify_all();
  });
  std::unique_lock lock(mutex_);
  while (!token(flow).stop_requested()) {
    const int64_t seen = commits_upstream();
    is_notified = false;
    lock.unlock();
    const Clock::time_point start = Clock::now();
    flow.access.Recheck();
    const bool worked = step();
    const Clock::time_point end = Clock::now();
    Stepped(flow, worked);
    vacuum_.RunIfDue(flow.target, token(flow));
    const auto rest = std::clamp<Clock::duration>((end - start) * kRestPerLook, kRestMin, rest_max);
    lock.lock();
    changed_.wait_until(lock, token(flow), std::max(start + period, worked ? end : end + rest),
                        [&] { return !is_timed && (is_notified || commits_upstream() != seen); });
  }
}

bool Continuous::FollowInRealTime(Flow& flow) {
  bool has_run = false;
  WhileAllowed(flow.access, token(flow), [&](const std::stop_token& stop) {
    FlowRun run(flow, shared_, stop);
    has_run = RunInRealTime(run, [&] {
      CleanUpIfDue(run);
      Stepped(flow, true);
    });
  });
  return has_run;
}

void Continuous::FollowStream(Flow& flow) {
  const auto* sink = flow.As<SinkFlow>();
  if (flow.trigger.real_time && sink && sink->open && FollowInRealTime(flow)) return;
  FlowRun run(flow, shared_, token(flow));
  const bool is_standalone = !shared_.project.standalone_folder.empty();
  Repeat(flow, [&] {
    const int64_t micros = NowMicros();
    if (!is_standalone) CheckTablesUnchanged(flow);
    const bool drains = !is_standalone && (!flow.trigger.interval || StepsOf(flow) == 0);
    if (!RunNextEpoch(run, /*look=*/true)) {
      if (is_standalone) shared_.events.Add(StreamIdleEvent(flow, micros));
      return false;
    }
    CleanUpIfDue(run);
    while (drains && RunNextEpoch(run, /*look=*/false)) CleanUpIfDue(run);
    return true;
  });
}

void Continuous::FollowBatch(Flow& flow) {
  const bool is_repeatable =
      IsRepeatable(*flow.query.rel) && !(flow.As<CdcFlow>() && flow.As<CdcFlow>()->snapshots);
  std::optional<std::vector<std::string>> last;
  Clock::time_point ran;
  Repeat(flow, [&] {
    if (flow.As<CdcFlow>()) FollowStatements(flow, token(flow));
    std::vector<std::string> versions = InputVersions(*flow.query.rel);
    const bool is_blind = !is_repeatable || std::ranges::count(versions, "") > 0;
    const bool is_due = flow.trigger.interval || Clock::now() - ran >= kBlindPeriod;
    if (versions == last && !(is_blind && is_due)) return false;
    CheckTablesUnchanged(flow);
    FlowRun run(flow, shared_, token(flow));
    CatchUp(run);
    CleanUpIfDue(run);
    last = std::move(versions);
    ran = Clock::now();
    return true;
  });
}

void Continuous::Follow(Flow& flow) {
  if (flow.definition.once) {
    FlowRun run(flow, shared_, token(flow));
    CatchUp(run);
    return Stepped(flow, true);
  }
  flow.query.rel->is_stream ? FollowStream(flow) : FollowBatch(flow);
  ThrowIfCanceled(token(flow));
}

}  // namespace headrace::pipeline
