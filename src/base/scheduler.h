#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <memory>

// The process's one pool of threads. A task that computes holds one of ThreadCount() slots, which
// are given out in the order in which tasks ask for them. The tasks of a loop take over their
// caller's WarningScope and StopScope.
namespace headrace {

/// The latest call holds for the whole process.
void SetThreadCount(size_t threads);
size_t ThreadCount();

/// Calls `task(0)` to `task(count - 1)`, started in order, and waits. After a throw no more tasks
/// start, and the exception of the lowest-numbered task is rethrown. Tasks may nest. A lone task
/// runs on the calling thread without a slot, so that small work never queues behind large work.
void ParallelFor(size_t count, const std::function<void(size_t)>& task);

/// The same for tasks that mostly wait, such as requests: `at_once` of them run, without slots.
void ConcurrentFor(size_t count, size_t at_once, const std::function<void(size_t)>& task);

/// While it lives, the loops of this thread, and those within them, take no slots. Real time thus
/// never queues behind other work.
class RealTimeScope {
 public:
  explicit RealTimeScope(bool applies = true);
  ~RealTimeScope();
  RealTimeScope(const RealTimeScope&) = delete;
  RealTimeScope& operator=(const RealTimeScope&) = delete;

 private:
  bool was_real_time_;
};

/// While it lives, the calling task's slot serves others. It does nothing on a thread without one.
class BlockingScope {
 public:
  BlockingScope();
  ~BlockingScope();
  BlockingScope(const BlockingScope&) = delete;
  BlockingScope& operator=(const BlockingScope&) = delete;

 private:
  bool had_slot_;
};

/// Work that runs beside its caller. The destructor waits for it, and drops its exception.
class BackgroundTask {
 public:
  enum class Kind { kComputes, kWaits };

  explicit BackgroundTask(std::function<void()> work, Kind kind = Kind::kComputes);
  BackgroundTask(BackgroundTask&&) = default;
  ~BackgroundTask();

  bool IsDone() const;
  /// The first call rethrows what the work threw.
  void Wait();

 private:
  std::future<void> done_;
};

/// A request, or other work that mostly waits, that runs beside its caller and has a result.
template <class Result>
class BackgroundCall {
 public:
  template <class Work>
  explicit BackgroundCall(Work work) : BackgroundCall(std::make_shared<Task>(std::move(work))) {}

  /// Waits for it. Threads may call it at once.
  const Result& Get() const {
    const BlockingScope waits;
    return result_.get();
  }

 private:
  using Task = std::packaged_task<Result()>;

  explicit BackgroundCall(const std::shared_ptr<Task>& task)
      : result_(task->get_future()), task_([task] { (*task)(); }, BackgroundTask::Kind::kWaits) {}

  std::shared_future<Result> result_;
  BackgroundTask task_;
};

}  // namespace headrace
