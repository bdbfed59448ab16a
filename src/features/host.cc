#include "features/host.h"

#include <thread>

#include "base/backoff.h"
#include "base/log.h"
#include "features/backfill.h"
#include "features/materialization.h"
#include "features/privileges.h"
#include "features/queries.h"
#include "features/records.h"
#include "features/supervisor.h"
#include "features/usage.h"
#include "pipeline/update/update.h"

namespace headrace::features {
using namespace std::chrono_literals;

namespace {

constexpr std::string_view kLockName = "@host";
constexpr int kTicksPerSave = 5;
/// A Stream takes its registry's latest schemas again this often.
constexpr std::chrono::microseconds kRegistryPeriod = 3h;

}  // namespace

class Host::Impl {
 public:
  Impl(warehouse::Warehouse& warehouse, std::chrono::seconds shift)
      : warehouse_(warehouse), usage_(warehouse), supervisor_(warehouse, kLockName, shift) {
    supervisor_.TryLock();
    supervisor_.Poll("the host of Streams", [this] { FollowCatalog(); });
  }

  ~Impl() {
    supervisor_.Stop();
    try {
      usage_.Save();
    } catch (const Error& error) {
      Warn(error.ToString());
    }
  }

  int64_t Now() const { return supervisor_.NowMicros(); }

  std::shared_ptr<OnlineFeature> Online(const std::string& id) {
    const std::lock_guard lock(mutex_);
    const auto found = online_.find(id);
    return found == online_.end() ? nullptr : found->second;
  }

 private:
  using Tasks = Supervisor::Tasks;

  void FollowCatalog() {
    if (!supervisor_.TryLock()) return;
    auto records = std::pair{Records::Streams(warehouse_).AllTexts(),
                             Records::Materialized(warehouse_).AllTexts()};
    if (records != followed_) Adopt(Wanted(records.first, records.second));
    followed_ = std::move(records);
    if (++ticks_ % kTicksPerSave == 0) usage_.Save();
  }

  Tasks Wanted(const std::vector<std::string>& streams,
               const std::vector<std::string>& materialized) {
    Tasks wanted;
    for (const std::string& text : streams) {
      const Stream stream(Json::parse(text));
      wanted["the stream " + stream.name.ToString()] = {
          text, std::bind_front(&Impl::Ingest, this, stream)};
    }
    for (const std::string& text : materialized) {
      const Json json = Json::parse(text);
      const auto stream = wanted.find("the stream " + json.at("headrace").value("stream", ""));
      const std::string id = json.at("materialized_feature_id");
      const auto publish = [this, id](std::shared_ptr<OnlineFeature> feature) {
        const std::lock_guard lock(mutex_);
        online_[id].swap(feature);
      };
      wanted[id] = {
          text + (stream == wanted.end() ? "" : stream->second.version),
          [this, json, publish](const std::stop_token& stop) {
            Materialization(warehouse_, json).Follow([this] { return Now(); }, publish, stop);
          }};
    }
    return wanted;
  }

  void Adopt(const Tasks& wanted) {
    supervisor_.Keep(wanted);
    const std::lock_guard lock(mutex_);
    std::erase_if(online_, [&](const auto& entry) { return !wanted.contains(entry.first); });
  }

  void Ingest(const Stream& stream, const std::stop_token& stop) {
    try {
      std::optional<Backfill> backfill;
      if (stream.AwaitsBackfill()) backfill.emplace(warehouse_, stream);
      if (!IngestUntilDue(stream, backfill ? &*backfill : nullptr, stop)) return;
      backfill->Merge(stop);
      Json done = stream.json();
      done["headrace"]["backfilled"] = true;
      Records::Streams(warehouse_).Replace(stream.name.ToString(), stream.json(), done);
      while (SleepFor(1h, stop)) continue;  // The new definition takes over.
    } catch (const Error& error) {
      if (!stop.stop_requested()) usage_.Fail(stream.PipelineName(), error);
      throw;
    }
  }

  /// Runs the pipeline until the stop, or until it is time for new schemas or for the backfill.
  /// Says whether it is the backfill's.
  bool IngestUntilDue(const Stream& stream, Backfill* backfill, const std::stop_token& stop) {
    pipeline::Definition definition = stream.Ingestion(warehouse_, /*reads=*/true);
    definition.hooks.emplace_back(std::bind_front(&Usage::OnEvent, &usage_, stream.PipelineName()));
    std::stop_source pause;
    const std::stop_callback forward(stop, [&] { pause.request_stop(); });
    const bool has_registry = !!stream.fields()["schema_config"]["schema_registry_config"];
    const int64_t until = has_registry ? Now() + kRegistryPeriod.count() : INT64_MAX;
    bool is_due = false;
    const auto watch = [&](const std::stop_token& done) {
      while (SleepFor(1s, done)) {
        if (Now() >= until) pause.request_stop();
        if (is_due || !backfill || !backfill->IsDue(Now())) continue;
        // A refusal holds up the backfill alone.
        RequireBackfill(OwnerOf(warehouse_, stream), stream);
        is_due = true;
        pause.request_stop();
      }
    };
    std::jthread watcher;
    if (backfill || has_registry) {
      watcher = std::jthread([&](const std::stop_token& done) {
        KeepRunning("the backfill of " + stream.name.ToString(), watch, done);
      });
    }
    pipeline::Progress progress;
    const std::vector<Error> errors =
        RunUpdate(warehouse_, definition, {}, progress, pause.get_token());
    watcher = {};
    if (!errors.empty()) throw Error(errors[0]);
    return is_due && !stop.stop_requested();
  }

  warehouse::Warehouse& warehouse_;
  Usage usage_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<OnlineFeature>> online_;
  /// Only the supervisor's polling uses these two.
  std::pair<std::vector<std::string>, std::vector<std::string>> followed_;
  int64_t ticks_ = 0;
  Supervisor supervisor_;
};

Host::Host(warehouse::Warehouse& warehouse, std::chrono::seconds shift)
    : impl_(std::make_unique<Impl>(warehouse, shift)) {}

Host::~Host() = default;

bool Host::IsRunning(warehouse::Warehouse& warehouse) {
  return Supervisor::IsLocked(warehouse, kLockName);
}

int64_t Host::NowMicros() const { return impl_->Now(); }

std::shared_ptr<OnlineFeature> Host::Online(const std::string& id) const {
  return impl_->Online(id);
}

}  // namespace headrace::features
