#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <thread>

#include "warehouse/warehouse.h"

namespace headrace::features {

using Work = std::function<void(const std::stop_token&)>;

/// Calls `work` until the stop. After a failure it warns, and rests longer for each in a row.
void KeepRunning(const std::string& name, const Work& work, const std::stop_token& stop);

/// The threads, the lock and the clock with which a server hosts one kind of thing: the Streams,
/// or the pipelines. One process holds a warehouse's lock of a name at a time, until its supervisor
/// is destroyed. Once Poll is called, only its `tick` calls TryLock and Keep.
class Supervisor {
 public:
  /// It starts again when its `version` changes.
  struct Task {
    std::string version;
    Work work;
  };
  /// By the names that warnings give them.
  using Tasks = std::map<std::string, Task>;

  /// `shift` is added to the clock.
  Supervisor(warehouse::Warehouse& warehouse, std::string_view lock_name,
             std::chrono::seconds shift);
  ~Supervisor() { Stop(); }

  /// Whether any process holds the lock.
  static bool IsLocked(warehouse::Warehouse& warehouse, std::string_view lock_name);
  /// Takes the lock if it is free. Returns whether this supervisor holds it.
  bool TryLock();
  bool has_lock() const { return lock_ != nullptr; }

  /// Any thread may call it.
  int64_t NowMicros() const;

  /// Calls `tick` at once and then five times a second, on a thread that is kept running.
  void Poll(const std::string& name, const std::function<void()>& tick);
  /// Keeps just these tasks running, each on a thread. Waits for those that end.
  void Keep(const Tasks& wanted);
  /// Ends the polling and then the tasks, and waits for them.
  void Stop();

 private:
  struct Running {
    std::string version;
    std::jthread thread;
  };

  warehouse::Warehouse& warehouse_;
  std::string lock_name_;
  std::chrono::microseconds shift_;
  std::unique_ptr<storage::Lock> lock_;
  std::map<std::string, Running> tasks_;
  std::jthread poller_;
};

}  // namespace headrace::features
