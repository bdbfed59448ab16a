#include "server/pipelines/supervisor.h"

#include "base/backoff.h"
#include "base/clock.h"
#include "base/log.h"
#include "features/queries.h"
#include "server/pipelines/snapshot.h"

namespace headrace::server {
namespace {

constexpr std::chrono::milliseconds kTick(200);
/// After a pause of the machine or a step of its clock, schedules are made up for this far back.
constexpr int64_t kCatchUpSecondsMax = 86400;

}  // namespace

Supervisor::Supervisor(warehouse::Warehouse& warehouse, const std::vector<PipelineSpec>& given,
                       std::chrono::seconds shift, int64_t start_second)
    : warehouse_(warehouse), shift_(shift), notifier_(warehouse.secrets(), metrics_) {
  std::set<std::string> names;
  for (const PipelineSpec& spec : given) {
    if (names.insert(spec.project.name).second) continue;
    throw Error("PIPELINE_SPEC_INVALID", "two pipelines are called '{}'", spec.project.name)
        .Hint("give one of them a spark-pipeline.yml with another name");
  }
  for (const PipelineSpec& spec : given) {
    Host({std::make_shared<PipelineSpec>(spec)});
    for (const Error& error : spec.refused_tasks) fmt::print(stderr, "{}\n", error.ToString());
    if (spec.schedules.empty() && !spec.is_held_back)
      RunnerOf(spec.project.name)->Start({"USER_ACTION"});
  }
  FollowDeployments();
  thread_ = std::jthread(std::bind_front(&Supervisor::Watch, this, start_second));
}

Supervisor::~Supervisor() {
  thread_ = {};
  for (const auto& [name, runner] : runners_) runner->Stop();
}

std::shared_ptr<Runner> Supervisor::RunnerOf(const std::string& pipeline) const {
  const std::lock_guard lock(mutex_);
  const auto found = runners_.find(pipeline);
  return found == runners_.end() ? nullptr : found->second;
}

Journal& Supervisor::JournalOf(const std::string& pipeline) {
  const std::lock_guard lock(mutex_);
  return journals_.try_emplace(pipeline, warehouse_, pipeline).first->second;
}

void Supervisor::Watch(int64_t start_second, const std::stop_token& stop) {
  for (int64_t fired = start_second; SleepFor(kTick, stop);) {
    try {
      FollowDeployments();
    } catch (...) {
      Complain(CurrentError().Within("looking for deployments"));
    }
    const int64_t second = NowMillis() / 1000 + shift_.count();
    for (fired = std::max(fired, second - kCatchUpSecondsMax); fired < second;) Fire(++fired);
    for (auto& [name, timing] : timings_) StartDue(name, timing.due);
  }
}

void Supervisor::FollowDeployments() {
  const std::vector<Deployment> deployments = Deployments(warehouse_);
  if (!lock_ && !deployments.empty())
    lock_ = warehouse_.files().TryLock(warehouse_.PipelineFolder("@deployments") + "/lock");
  if (!lock_) return;
  for (const Deployment& deployment : deployments) {
    const auto known = timings_.find(deployment.pipeline);
    if (known != timings_.end() && known->second.deployment.value_or(deployment) == deployment)
      continue;
    try {
      const std::string folder = deployment.Folder(warehouse_);
      Host({Snapshot::Read(warehouse_, folder).Open(warehouse_, folder), deployment});
    } catch (...) {
      Complain(CurrentError().Within("the deployment of " + deployment.pipeline));
    }
  }
  std::vector<std::shared_ptr<Runner>> retired;  // They end once the mutex is free.
  const std::lock_guard lock(mutex_);
  std::erase_if(timings_, [&](const auto& entry) {
    const auto& [name, timing] = entry;
    if (!timing.deployment || std::ranges::count(deployments, name, &Deployment::pipeline) > 0)
      return false;
    retired.emplace_back(std::move(runners_.extract(name).mapped()))->Stop();
    return true;
  });
}

void Supervisor::Host(const Hosted& hosted) {
  const std::string& name = hosted.spec->project.name;
  Timing timing{hosted.deployment};
  for (const Schedule& schedule : hosted.spec->schedules) {
    if (hosted.spec->project.continuous) break;
    auto& cron = timing.schedules.emplace_back(schedule, std::nullopt).second;
    if (!schedule.cron.empty()) cron.emplace(schedule.cron, TimeZone::Named(schedule.zone));
  }
  warehouse_.catalog().Update([&](catalog::NamesEditor& names) { names.AddPipeline(name); });
  Journal& journal = JournalOf(name);
  timings_[name] = std::move(timing);
  if (const auto runner = RunnerOf(name)) return runner->Adopt(hosted);
  const auto runner = std::make_shared<Runner>(
      Runner::Surroundings{warehouse_, journal, metrics_, notifier_}, hosted);
  const std::lock_guard lock(mutex_);
  runners_[name] = runner;
}

void Supervisor::Fire(int64_t second) {
  for (auto& [name, timing] : timings_) {
    for (const auto& [schedule, cron] : timing.schedules) {
      if (cron ? !cron->Fires(second) : second % schedule.period_seconds != 0) continue;
      if (!timing.due) timing.due = Due{schedule, second};
      timing.due->schedule.full_refresh |= schedule.full_refresh;
      timing.due->last_second = second;
    }
  }
}

void Supervisor::StartDue(const std::string& pipeline, std::optional<Due>& due) {
  if (!due) return;
  const std::shared_ptr<Runner> runner = RunnerOf(pipeline);
  for (const std::string& name : due->schedule.after) {
    const auto timing = timings_.find(name);
    if (timing == timings_.end() || timing->second.schedules.empty()) continue;
    const Runner::Status earlier = RunnerOf(name)->status();
    if (earlier.settled_second < due->first_second) {
      if (timing->second.due || earlier.state != "IDLE") return;
    } else if (earlier.has_succeeded) {
      continue;
    }
    Warn(fmt::format("the job {} skips {}, as {} did not complete", due->schedule.job, pipeline,
                     name));
    runner->Skip(due->last_second);
    return due.reset();
  }
  if (runner->Start(
          {"JOB_TASK", {.full_refresh_all = due->schedule.full_refresh}, due->last_second}))
    due.reset();
}

void Supervisor::Complain(const Error& error) {
  constexpr size_t kComplaintsMax = 1000;
  if (complaints_.size() > kComplaintsMax) complaints_.clear();
  if (complaints_.insert(error.ToString()).second) Warn(error.ToString());
}

}  // namespace headrace::server
