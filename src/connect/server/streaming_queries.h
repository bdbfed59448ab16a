#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "pipeline/definition.h"

namespace headrace::connect {

/// A run of a Structured Streaming query, at one moment.
struct QueryState {
  /// The same for each run from one checkpoint.
  std::string id;
  std::string run_id;
  std::string name;
  std::string plan;
  bool active = true;
  std::optional<Error> error;
  /// The latest reports, as JSON, oldest first.
  std::deque<std::string> progress;
  /// It has committed all that its sources had at this time.
  int64_t drained_micros = 0;
  /// Whether it has had input since it was last found idle.
  bool has_data = false;
};

/// For a listener.
struct QueryEvent {
  /// As the protocol numbers them.
  enum class Kind { kProgress = 1, kTerminated, kIdle };
  Kind kind;
  std::string json;
};

/// A session's streaming queries, each on a thread of its own. Safe to share among threads.
class StreamingQueries {
 public:
  /// Stops the queries, and waits for them.
  ~StreamingQueries();

  /// Runs `definition`, which is standalone, and returns the JSON of the event for that.
  std::string Start(warehouse::Warehouse& warehouse, QueryState state,
                    pipeline::Definition definition);

  /// Throws if there is no such run.
  QueryState Find(const std::string& run_id);
  std::vector<QueryState> Active();
  void Stop(const std::string& run_id);

  using Timeout = std::optional<std::chrono::milliseconds>;
  /// Waits until the run has ended or `done` holds for it, and gives its state then.
  QueryState Await(const std::string& run_id, const std::function<bool(const QueryState&)>& done,
                   Timeout timeout, const std::stop_token& stop);
  /// A run that has ended since ResetTerminated; one that failed, if there is such.
  std::optional<QueryState> AwaitAny(Timeout timeout, const std::stop_token& stop);
  void ResetTerminated();
  /// The failure of a run, for its client, who then knows of it.
  Error TakeFailure(const QueryState& query);
  /// Waits for the runs that end by themselves, and warns of the others. Throws the failure of such
  /// a run if the client does not know of it.
  void AwaitFinite(const std::stop_token& stop);

  /// Calls `ready`, and then `tell` with each event until EndListening. One listens at a time.
  void Listen(const std::function<void()>& ready,
              const std::function<void(const QueryEvent&)>& tell, const std::stop_token& stop);
  void EndListening();

 private:
  struct Run {
    QueryState state;
    /// When listeners last heard of it.
    int64_t told_micros = 0;
    /// Whether its trigger is `availableNow` or `once`.
    bool is_finite = false;
    bool is_failure_taken = false;
    std::jthread thread;
  };

  Run& RunOf(const std::string& run_id);
  void OnEvent(Run& run, const pipeline::Event& event);
  void End(Run& run, std::optional<Error> error);
  void Post(QueryEvent event);
  void Wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& done, Timeout timeout,
            const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<QueryState> terminated_;
  bool listening_ = false;
  std::deque<QueryEvent> events_;
  std::list<Run> runs_;
};

}  // namespace headrace::connect
